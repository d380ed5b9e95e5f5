// Globs. Libraries compile them to regular expressions that backtrack, and the agent chooses the text that they match.
import { expandBraces } from "./braces.ts";

type Predicate = (element: string) => boolean;
/** A predicate matches one element, and `ANY_SEQUENCE` any number of them. */
type Token = Predicate | typeof ANY_SEQUENCE;

const ANY_SEQUENCE = "any sequence";
const GLOB_SYNTAX = /[*?[\]{}\\]|^!/;
const NAME_TOKEN = /\\.|\[[!^]?[^[\]]+\]|./gsu;

/** The syntax of other pattern languages, which as a glob would match nothing. */
const MISTAKES: readonly (readonly [RegExp, string])[] = [
  [/^!*$/, "it names no file"],
  [/^!?\^|\$$/, "it has an anchor of a regular expression"],
  [/\\(?:\w|$)/, "it has a backslash, but directories are separated by /"],
  [/[@+!*?]\(|\|/, "it has a group; write alternatives as {a,b}"],
  [/, /, "it has a space after a comma"],
];

export function hasGlobSyntax(glob: string): boolean {
  return GLOB_SYNTAX.test(glob);
}

/** Returns a matcher of whole paths, dotfiles included, that takes linear time. Throws if `glob` is invalid. */
export function compileGlob(glob: string): (path: string) => boolean {
  const mistake = MISTAKES.find(([pattern]) => pattern.test(glob));
  if (mistake) throw new Error(mistake[1]);
  const isNegated = glob.startsWith("!");
  const expansions = expandBraces(glob.slice(isNegated ? 1 : 0));
  if (!expansions) throw new Error("its braces have too many combinations");
  const alternatives = expansions.map((expansion) => expansion.split("/").flatMap(parseSegment));
  return (path) => {
    const names = path.split("/");
    return alternatives.some((tokens) => matchesSequence(tokens, names)) !== isNegated;
  };
}

/** Returns a matcher of the paths to which a shell expands `word`. Only `*` is special, so every word is valid. */
export function compileShellWildcard(word: string): (path: string) => boolean {
  const toToken = (character: string): Token => (character === "*" ? ANY_SEQUENCE : matchText(character));
  const tokens = word.split("/").map((segment) => matchName(Array.from(segment, toToken)));
  return (path) => matchesSequence(tokens, path.split("/"));
}

function parseSegment(segment: string): Token[] {
  if (segment === "**") return [ANY_SEQUENCE];
  // As in the path filters of GitHub Actions, `**.md` matches at any depth.
  if (segment.startsWith("**")) return [ANY_SEQUENCE, ...parseSegment(segment.replace(/^\*+/, "*"))];
  const matchesName = matchName((segment.match(NAME_TOKEN) ?? []).map(parseNameToken));
  // A directory can have brackets in its name, as `[id]` does.
  return [(name) => name === segment || matchesName(name)];
}

function parseNameToken(token: string): Token {
  if (token === "*") return ANY_SEQUENCE;
  if (token === "?") return () => true;
  if (/^[[\]{}]$/.test(token)) throw new Error(`it has an unmatched ${token}`);
  if (!token.startsWith("[")) return matchText(token.replace(/^\\/, ""));
  const characterClass = new RegExp(token.replace("[!", "[^"));
  return (character) => characterClass.test(character);
}

function matchText(expected: string): Predicate {
  return (actual) => actual === expected;
}

function matchName(tokens: readonly Token[]): Predicate {
  return (name) => matchesSequence(tokens, [...name]);
}

/** After a mismatch only the latest `ANY_SEQUENCE` takes one more element, because an earlier one could gain nothing. */
function matchesSequence(tokens: readonly Token[], elements: readonly string[]): boolean {
  let [tokenIndex, elementIndex] = [0, 0];
  let restart: [tokenIndex: number, elementIndex: number] | undefined;
  while (elementIndex < elements.length) {
    const token = tokens[tokenIndex];
    if (token === ANY_SEQUENCE) {
      tokenIndex += 1;
      restart = [tokenIndex, elementIndex + 1];
    } else if (token?.(elements[elementIndex] ?? "")) {
      tokenIndex += 1;
      elementIndex += 1;
    } else if (restart) {
      [tokenIndex, elementIndex] = restart;
      restart = [tokenIndex, elementIndex + 1];
    } else return false;
  }
  return tokens.slice(tokenIndex).every((token) => token === ANY_SEQUENCE);
}
