import { collectAssignedNames, parseStatements } from "./statements.mjs";

/**
 * V8 compiles a regular expression to bytecode on its first match and to machine code on its second. A subject of 1,000
 * characters makes it skip the bytecode.
 */
const COMPILE_NATIVELY = `
function $compileNatively(pattern) {
  pattern.test("\\0".repeat(1000));
  pattern.lastIndex = 0;
  return pattern;
}`;

/**
 * Makes each top-level constant outside node_modules initialize on its first use, so that a run pays only for the tables, codecs and
 * regular expressions that it reads. An initializer must therefore have no side effect.
 *
 *     var A = f(); g(A);   becomes   var A; function A$init() { return A = f(); } g(A ?? A$init());
 */
export function deferConstants(source) {
  const statements = parseStatements(source);
  const variables = statements.flatMap((statement) => statement.variables);
  const assignedNames = collectAssignedNames(statements);
  const constants = statements
    .filter(({ modulePath, node }) => !modulePath.includes("node_modules/") && isComputedVariable(node))
    .map(({ node }) => ({ node, ...node.declarations[0] }))
    .filter(({ id }) => !assignedNames.has(id.name));
  const declarationOffsets = new Map(constants.map(({ id }) => [id.name, id.start]));

  const declarationEdits = constants.flatMap(({ node, id, init }) => [
    { start: id.end, end: id.end, text: `; function ${id.name}$init() { ${id.name}` },
    { start: node.end, end: node.end, text: ` return ${isRegExp(init) ? `$compileNatively(${id.name})` : id.name}; }` },
  ]);
  const referenceEdits = variables
    .filter(({ name, start }) => declarationOffsets.has(name) && declarationOffsets.get(name) !== start)
    .map(({ name, start, end, isShorthand }) => ({
      start,
      end,
      text: `${isShorthand ? `${name}: ` : ""}(${name} ?? ${name}$init())`,
    }));
  return applyEdits(source, [...declarationEdits, ...referenceEdits]) + COMPILE_NATIVELY;
}

function isRegExp(node) {
  return Boolean(node.regex) || (node.type === "NewExpression" && node.callee.name === "RegExp");
}

/** A primitive literal is cheaper to assign than to defer. */
function isComputedVariable({ declarations }) {
  if (declarations?.length !== 1) return false;
  const [{ id, init }] = declarations;
  return id.type === "Identifier" && Boolean(init) && (init.type !== "Literal" || Boolean(init.regex));
}

function applyEdits(source, edits) {
  let [result, offset] = ["", 0];
  for (const { start, end, text } of edits.toSorted((left, right) => left.start - right.start)) {
    result += source.slice(offset, start) + text;
    offset = end;
  }
  return result + source.slice(offset);
}
