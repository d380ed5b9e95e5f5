/** Test runners print their summary last, so the end of the output is the part to keep. */
const MAX_OUTPUT_LENGTH = 262_144;

/** Joins the output that a background command has printed so far and the `chunk` that the latest poll returned. */
export function appendPolledOutput(output: string, chunk: string): string {
  if (output === "") return chunk;
  const joined = output + chunk;
  // Slicing copies the string, so it waits for twice the limit to keep the total time linear.
  return joined.length > 2 * MAX_OUTPUT_LENGTH ? joined.slice(-MAX_OUTPUT_LENGTH) : joined;
}
