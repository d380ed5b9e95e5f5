/** Bounds the work for a text such as `{a,b}{a,b}...`, whose expansions are exponential in its length. */
export const MAX_EXPANSION_COUNT = 256;

/** The first pair of braces that has no other pair inside. A backslash or a `$` before it makes it literal. */
const INNERMOST_BRACES = /(?<![\\$])\{([^{}]*)\}/;

/** Returns the texts that `a{b,c}` stands for, or `undefined` if that takes more than `MAX_EXPANSION_COUNT` steps. */
export function expandBraces(text: string): string[] | undefined {
  const expansions = new Set<string>();
  const pending = [text];
  for (const candidate of pending) {
    if (pending.length > MAX_EXPANSION_COUNT) return undefined;
    const match = INNERMOST_BRACES.exec(candidate);
    if (!match) expansions.add(candidate);
    else {
      const [prefix, suffix] = [candidate.slice(0, match.index), candidate.slice(match.index + match[0].length)];
      for (const choice of (match[1] ?? "").split(",", MAX_EXPANSION_COUNT)) pending.push(prefix + choice + suffix);
    }
  }
  return [...expansions];
}
