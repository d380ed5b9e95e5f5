import { isPresetName } from "./document.ts";
import type { Policy } from "./policy.ts";
import { getPresetPolicy, toPolicy } from "./policy.ts";
import { readPolicyFile } from "./validate.ts";

/** A preset's name takes precedence over a file of that name, which the change under review could supply. */
export async function loadPolicy(nameOrFile: string): Promise<Policy> {
  if (isPresetName(nameOrFile)) return getPresetPolicy(nameOrFile);
  return toPolicy(nameOrFile, readPolicyFile(nameOrFile));
}
