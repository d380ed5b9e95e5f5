import { closest, distance } from "fastest-levenshtein";

/** Returns a sentence with the choice that is closest to `input`, or with all `choices` if none is close. */
export function suggestSpelling(input: string, choices: readonly string[]): string {
  const normalize = (word: string): string => word.toLowerCase().replace(/[_ -]/g, "");
  const normalizedChoices = choices.map(normalize);
  const nearest = closest(normalize(input), normalizedChoices) ?? "";
  const isClose = nearest !== "" && distance(normalize(input), nearest) <= Math.max(2, nearest.length / 3);
  if (!isClose) return `The choices are ${choices.join(", ")}.`;
  return `Did you mean "${choices[normalizedChoices.indexOf(nearest)]}"?`;
}
