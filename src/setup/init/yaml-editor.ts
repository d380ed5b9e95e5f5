import type { Node, Pair, Scalar, YAMLMap, YAMLSeq } from "yaml";
import { isCollection, isMap, isNode, isScalar, isSeq, parseDocument, stringify } from "yaml";
import { captureErrorMessage, UserError } from "../../base/errors.ts";
import { asList, asObject } from "../../base/json.ts";
import { parseYaml } from "../../base/yaml.ts";

export type KeyPath = readonly (string | number)[];

/** The deepest node that exists on a key path. */
interface Ancestor {
  readonly node: unknown;
  /** The pair whose value is `node`. The root and a list's elements have none. */
  readonly pair: Pair | undefined;
  readonly depth: number;
  readonly isInsideFlow: boolean;
}

/**
 * Edits YAML by source offsets, so that all other text keeps its bytes. Each edit is verified by parsing the result, and
 * throws a `UserError` if any other value has changed, as happens through an anchor.
 */
export class YamlEditor {
  #text: string;
  #value: unknown;
  readonly #lineEnding: string;

  constructor(text: string, lineEnding = "\n") {
    this.#text = text;
    this.#value = parseValue(text);
    this.#lineEnding = lineEnding;
  }

  get text(): string {
    return this.#text;
  }

  getValue(path: KeyPath): unknown {
    return path.reduce(
      (value, key) => (typeof key === "number" ? asList(value)[key] : asObject(value)[key]),
      this.#value,
    );
  }

  /** Replaces the scalar at `path`, or adds it with the keys of `path` that are missing. */
  setValue(path: KeyPath, value: string | boolean): void {
    if (this.getValue(path) === value) return;
    this.#applyEdit(path, value, (ancestor) => {
      const { node, pair, depth, isInsideFlow } = ancestor;
      if (depth === path.length && pair && isScalar(node)) this.#replaceScalar(pair, node, value, isInsideFlow);
      else this.#addChild(ancestor, nestYaml(path.slice(depth, -1), `${path.at(-1)}: ${formatScalar(value)}\n`));
    });
  }

  /** `elementsYaml` is a block sequence without indentation. */
  appendToList(path: KeyPath, elementsYaml: string): void {
    const elements = [...asList(this.getValue(path)), ...asList(parseValue(elementsYaml))];
    this.#applyEdit(path, elements, (ancestor) => {
      this.#addChild(ancestor, nestYaml(path.slice(ancestor.depth), elementsYaml));
    });
  }

  #applyEdit(path: KeyPath, value: unknown, editText: (ancestor: Ancestor) => void): void {
    const expected = replaceValue(this.#value, path, value);
    const cause = captureErrorMessage(() => {
      editText(this.#findAncestor(path));
      const hasExpectedValue = JSON.stringify(parseValue(this.#text)) === JSON.stringify(expected);
      if (!hasExpectedValue) throw new Error("that would change another value too, such as one that shares its anchor");
    });
    if (cause) throw new UserError(`Cannot edit \`${path.join(".")}\`: ${cause}.`);
    this.#value = expected;
  }

  #findAncestor(path: KeyPath): Ancestor {
    let ancestor: Ancestor = {
      node: parseDocument(this.#text).contents,
      pair: undefined,
      depth: 0,
      isInsideFlow: false,
    };
    for (const segment of path) {
      const { node, depth, isInsideFlow } = ancestor;
      const findPair = (name: unknown): Pair | undefined =>
        isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === name) : undefined;
      const pair = findPair(segment);
      if (!pair && findPair("<<")) throw new Error("its mapping has a merge key, whose values it could override");
      const element = isSeq(node) ? node.items[Number(segment)] : undefined;
      if (!pair && !element) break;
      ancestor = { node: pair?.value ?? element, pair, depth: depth + 1, isInsideFlow: isInsideFlow || isFlow(node) };
    }
    return ancestor;
  }

  /** Adds the entries or elements of `yaml` to the ancestor, in the ancestor's own style. */
  #addChild({ node, pair, depth, isInsideFlow }: Ancestor, yaml: string): void {
    if (isCollection(node) && node.items.length > 0) {
      if (node.flow) this.#addToFlowCollection(node, yaml);
      else this.#insertLines(depth === 0 ? this.#text.length : this.#getLineEnd(node), this.#getColumn(node), yaml);
    } else if (!isNode(node)) {
      this.#insertLines(this.#text.length, 0, yaml);
    } else if (!isCollection(node) && !(isScalar(node) && node.value === null)) {
      throw new Error("it is an alias, or has an unexpected type");
    } else if (isInsideFlow || !pair) {
      this.#replaceRange(getStart(node), getEnd(node), JSON.stringify(parseValue(yaml)));
    } else {
      this.#insertLines(this.#getLineEnd(pair), this.#getColumn(pair.key) + 2, yaml);
      // Remove `[]`, `{}` or `null`, and the spaces before it.
      const start = this.#text.slice(0, getStart(node)).replace(/ +$/, "").length;
      if (getEnd(node) > getStart(node)) this.#replaceRange(start, getEnd(node), "");
    }
  }

  #addToFlowCollection({ items }: YAMLMap | YAMLSeq, yaml: string): void {
    const offset = getEnd(items.at(-1));
    this.#replaceRange(offset, offset, `, ${JSON.stringify(parseValue(yaml)).slice(1, -1)}`);
  }

  /** Keeps the scalar's comment, and its quotes or its indentation. */
  #replaceScalar({ key }: Pair, node: Scalar, value: string | boolean, isInsideFlow: boolean): void {
    const [start, end] = [getStart(node), getEnd(node)];
    const isBlock = node.type === "BLOCK_LITERAL" || node.type === "BLOCK_FOLDED";
    const text = String(value);
    if (isInsideFlow) {
      this.#replaceRange(start, end, JSON.stringify(value));
    } else if (isBlock || text.includes("\n")) {
      const indentation = isBlock ? /\n( +)\S/.exec(this.#text.slice(start, end))?.[1] : undefined;
      // A block scalar's comment follows its indicator, and that of any other scalar follows its value.
      const comment = /^[^#\s]*([ \t]+#.*)/.exec(this.#text.slice(isBlock ? start : end))?.[1] ?? "";
      const header = `${text.endsWith("\n") ? "|" : "|-"}${comment}`;
      const lines = addIndentation(text.replace(/\n?$/, "\n"), indentation?.length ?? this.#getColumn(key) + 2);
      this.#replaceRange(start, this.#getLineEnd(node), `${header}\n${lines}`);
    } else {
      // An empty value has no spaces of its own, so it can touch its key or its comment.
      const [prefix, suffix] = [this.#text[start - 1] === ":" ? " " : "", this.#text[end] === "#" ? " " : ""];
      this.#replaceRange(start, end, prefix + formatScalar(value, node.type) + suffix);
    }
  }

  /** Returns the start of the line after the last value, so that a following comment stays with the next node. */
  #getLineEnd(nodeOrPair: unknown): number {
    const valueEnd = this.#text.slice(0, getEnd(nodeOrPair)).trimEnd().length;
    return this.#text.indexOf("\n", valueEnd) + 1 || this.#text.length;
  }

  #getColumn(node: unknown): number {
    return getStart(node) - (this.#text.slice(0, getStart(node)).lastIndexOf("\n") + 1);
  }

  #insertLines(offset: number, column: number, yaml: string): void {
    this.#replaceRange(offset, offset, addIndentation(yaml, column));
  }

  #replaceRange(start: number, end: number, replacement: string): void {
    this.#text = this.#text.slice(0, start) + replacement.replaceAll("\n", this.#lineEnding) + this.#text.slice(end);
  }
}

function parseValue(yaml: string): unknown {
  return parseYaml(yaml, "the result").value;
}

/** Copies the ancestors of `path`, so that an alias of one of them keeps the old value. */
function replaceValue(container: unknown, [key, ...rest]: KeyPath, value: unknown): unknown {
  if (key === undefined) return value;
  if (typeof key === "number") return asList(container).with(key, replaceValue(asList(container)[key], rest, value));
  return { ...asObject(container), [key]: replaceValue(asObject(container)[key], rest, value) };
}

function nestYaml(keys: KeyPath, yaml: string): string {
  return keys.reduceRight<string>((inner, key) => `${key}:\n${addIndentation(inner, 2)}`, yaml);
}

function formatScalar(value: string | boolean, type: Scalar.Type = "PLAIN"): string {
  return stringify(value, { lineWidth: 0, defaultStringType: type }).trimEnd();
}

function isFlow(node: unknown): boolean {
  return isCollection(node) && node.flow === true;
}

function getStart(node: unknown): number {
  return (node as Node).range?.[0] ?? 0;
}

/** Returns the end of the last value, without the comments that follow it. */
function getEnd(nodeOrPair: unknown): number {
  if (isCollection(nodeOrPair) && !nodeOrPair.flow) return getEnd(nodeOrPair.items.at(-1));
  if (isNode(nodeOrPair)) return nodeOrPair.range?.[1] ?? 0;
  const { key, value } = nodeOrPair as Pair;
  return Math.max(getEnd(key), isNode(value) ? getEnd(value) : 0);
}

function addIndentation(yaml: string, columnCount: number): string {
  return yaml.replace(/^(?=.)/gm, " ".repeat(columnCount));
}
