// Parses and traverses syntax trees with unbash. The agent chooses the text, so its size and depth are limited.
import type { CommandNode, CompoundList, ParsedScript, SyntaxNode } from "unbash";
import { forEachChild, parse } from "unbash";

/** Twice Linux's limit on one argument, such as the script of `bash -c`. */
const MAX_SCRIPT_LENGTH = 256 * 1024;
/** unbash scans the text of a substitution once for each substitution around it. */
const MAX_OPEN_SUBSTITUTIONS = 32;

/** Returns `undefined` if `script` is too long or too deeply nested to parse quickly. */
export function parseSyntaxTree(script: string): ParsedScript | undefined {
  return script.length > MAX_SCRIPT_LENGTH || hasTooManyOpenSubstitutions(script) ? undefined : parse(script);
}

/** An estimate, because it ignores quoting. */
function hasTooManyOpenSubstitutions(script: string): boolean {
  let openCount = 0;
  for (const [token] of script.matchAll(/[$<>]\(|\)/g)) {
    openCount = token === ")" ? Math.max(openCount - 1, 0) : openCount + 1;
    if (openCount > MAX_OPEN_SUBSTITUTIONS) return true;
  }
  return false;
}

/** Returns the scripts of the outermost substitutions at or below `root`. */
export function listSubstitutions(root: SyntaxNode): ParsedScript[] {
  const scripts: ParsedScript[] = [];
  const pending = [root];
  for (const node of pending) {
    if (node.type === "Script") scripts.push(node);
    else forEachChild(node, (child) => pending.push(child));
  }
  return scripts;
}

/** Whether `script` is one command, without a pipe, a list or control flow. */
export function isSimpleCommand(script: ParsedScript | undefined): boolean {
  return script?.commands.length === 1 && script.commands[0]?.command.type === "Command";
}

export type ControlFlowNode = Extract<
  CommandNode,
  { type: "If" | "While" | "Case" | "For" | "ArithmeticFor" | "Select" | "Function" | "Coproc" }
>;

/** Returns the conditions and bodies of `node`, in source order. */
export function listBlocks(node: ControlFlowNode): (CompoundList | CommandNode)[] {
  if (node.type === "While") return [node.clause, node.body];
  if (node.type === "Case") return node.items.map(({ body }) => body);
  if (node.type !== "If") return [node.body];
  const branches = [node, ...node.elif].flatMap((branch) => [branch.clause, branch.then]);
  return node.else ? [...branches, node.else] : branches;
}
