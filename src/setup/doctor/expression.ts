// Evaluates GitHub expressions in three-valued logic, since most contexts have no value before the workflow runs.
import {
  Binary,
  ContextAccess,
  type Expr,
  FunctionCall,
  Grouping,
  IndexAccess,
  Literal,
  Logical,
  Unary,
} from "@actions/expressions/ast";
import { Lexer, TokenType } from "@actions/expressions/lexer";
import { Parser } from "@actions/expressions/parser";

/** `undefined` if the result depends on an unknown value. */
type TruthValue = boolean | undefined;

/** The keys are expressions in lower case, such as `success()` and `needs.agent.result`. */
type KnownValues = ReadonlyMap<string, string | boolean>;

/** The status functions after a step or job has failed. */
export const VALUES_AFTER_FAILURE: KnownValues = new Map([
  ["success()", false],
  ["failure()", true],
  ["cancelled()", false],
]);

const CONTEXTS = "github env vars job jobs steps runner secrets strategy matrix needs inputs".split(" ");
const FUNCTIONS = "always success failure cancelled hashFiles"
  .split(" ")
  .map((name) => ({ name, minArgs: 0, maxArgs: 255 }));

/** Evaluates the `if` of a step or job. Like Actions, it adds `success()` if `condition` calls no status function. */
export function evaluateIfCondition(condition: string, knownValues: KnownValues): TruthValue {
  const callsStatusFunction = /(?:always|success|failure|cancelled)\s*\(/i.test(condition);
  const expression = callsStatusFunction ? condition : `success() && (${unwrapExpression(condition) || "true"})`;
  return evaluateExpression(expression, knownValues);
}

/** Also returns `undefined` if `expression` does not parse. */
export function evaluateExpression(expression: string, knownValues: KnownValues): TruthValue {
  try {
    const { tokens } = new Lexer(unwrapExpression(expression)).lex();
    return evaluateAsBoolean(new Parser(tokens, CONTEXTS, FUNCTIONS).parse(), knownValues);
  } catch {
    return undefined;
  }
}

/** Removes the `${{ }}` around a condition. Braces elsewhere can belong to a string literal. */
export function unwrapExpression(condition: string): string {
  const text = condition.trim();
  return text.startsWith("${{") && text.endsWith("}}") ? text.slice(3, -2).trim() : text;
}

function evaluateAsBoolean(node: Expr, knownValues: KnownValues): TruthValue {
  const value = evaluateNode(node, knownValues);
  return value === undefined ? undefined : Boolean(value);
}

function evaluateNode(node: Expr, knownValues: KnownValues): string | boolean | undefined {
  if (node instanceof Grouping) return evaluateNode(node.group, knownValues);
  if (node instanceof Literal) {
    const text = node.literal.coerceString().toLowerCase();
    return node.token.type === TokenType.STRING ? text : !["false", "0", ""].includes(text);
  }
  if (node instanceof Unary) {
    const operand = evaluateAsBoolean(node.expr, knownValues);
    return operand === undefined ? undefined : !operand;
  }
  if (node instanceof Logical) {
    const shortCircuitValue = node.operator.type === TokenType.OR;
    const operands = node.args.map((operand) => evaluateAsBoolean(operand, knownValues));
    if (operands.includes(shortCircuitValue)) return shortCircuitValue;
    return operands.includes(undefined) ? undefined : !shortCircuitValue;
  }
  if (node instanceof Binary) {
    const [left, right] = [node.left, node.right].map((operand) => evaluateNode(operand, knownValues));
    const { lexeme } = node.operator;
    if (left === undefined || right === undefined || !["==", "!="].includes(lexeme)) return undefined;
    return lexeme === "==" ? left === right : left !== right;
  }
  const key = formatReference(node).toLowerCase();
  return key === "always()" || knownValues.get(key);
}

function formatReference(node: Expr): string {
  if (node instanceof FunctionCall) return `${node.functionName.lexeme}()`;
  if (node instanceof IndexAccess) return `${formatReference(node.expr)}.${formatReference(node.index)}`;
  if (node instanceof ContextAccess) return node.name.lexeme;
  return node instanceof Literal ? node.literal.coerceString() : "?";
}
