import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import { describeCause, UserError } from "./errors.ts";

interface ParsedYaml {
  readonly value: unknown;
  /** Returns the line of the key at `path`, or of its nearest ancestor that exists. */
  findLine(path: readonly PropertyKey[]): number;
}

/** Parses YAML, and therefore JSON. `subject` starts the message of the `UserError` that invalid text throws. */
export function parseYaml(text: string, subject: string): ParsedYaml {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, logLevel: "error" });
  const [error] = document.errors;
  if (error) {
    const { line } = lineCounter.linePos(error.pos[0]);
    throw new UserError(`${subject} is not valid YAML at line ${line}: ${error.message}. Correct that line.`);
  }
  const findLine = (path: readonly PropertyKey[]): number =>
    lineCounter.linePos(findOffset(document.contents, path) ?? 0).line;
  try {
    return { value: document.toJS(), findLine };
  } catch (thrown) {
    throw new UserError(`${subject} is not valid YAML: ${describeCause(thrown)}. Check its anchors and aliases.`);
  }
}

function findOffset(node: unknown, [segment, ...rest]: readonly PropertyKey[]): number | undefined {
  if (segment === undefined) return undefined;
  const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === segment) : undefined;
  const element = isSeq(node) ? node.items[Number(segment)] : undefined;
  const startNode = pair?.key ?? element;
  return findOffset(pair?.value ?? element, rest) ?? (isNode(startNode) ? startNode.range?.[0] : undefined);
}
