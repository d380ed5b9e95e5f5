// Reads an unminified esbuild bundle. esbuild gives no nested variable the name of a top-level one, so a name alone
// identifies a top-level variable. If that changed, a rewritten binding would be a syntax error that fails the build.
import { parseAst } from "vitest/node";

/** The keys at which an identifier is not a variable, unless its parent is computed. */
const NON_VARIABLE_KEYS = new Set(["key", "property", "label"]);
/** esbuild also emits annotations, such as `// @__NO_SIDE_EFFECTS__`. */
const MODULE_COMMENT = /^\/\/ (?!@)(\S+)$/gm;

/** Returns each top-level statement, with the path of its module and the variables that it declares and mentions. */
export function parseStatements(source) {
  let [modulePath, offset] = ["prelude", 0];
  return parseAst(source).body.map((node) => {
    modulePath = [...source.slice(offset, node.start).matchAll(MODULE_COMMENT)].at(-1)?.[1] ?? modulePath;
    offset = node.end;
    const declarations = node.declarations ?? (node.id ? [node] : []);
    const declaredNames = declarations.flatMap(({ id }) => listVariables(id)).map(({ name }) => name);
    return { node, modulePath, declaredNames, variables: listVariables(node) };
  });
}

export function collectAssignedNames(statements) {
  return new Set(
    statements.flatMap(({ variables }) => variables.filter(({ isAssigned }) => isAssigned).map(({ name }) => name)),
  );
}

/** Returns every occurrence of a variable below `node`, in source order. */
function listVariables(root) {
  const variables = [];
  const visitNode = (node, parent) => {
    if (node.type === "Identifier") {
      const isAssigned =
        parent?.type === "UpdateExpression" || (parent?.type === "AssignmentExpression" && parent.left === node);
      variables.push({ ...node, isAssigned, isShorthand: parent?.shorthand === true });
    }
    for (const [key, value] of Object.entries(node)) {
      if (typeof value !== "object" || (NON_VARIABLE_KEYS.has(key) && !node.computed)) continue;
      for (const child of [value].flat()) if (child?.type) visitNode(child, node);
    }
  };
  visitNode(root, undefined);
  return variables.sort((left, right) => left.start - right.start);
}
