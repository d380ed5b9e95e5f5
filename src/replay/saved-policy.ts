import { getOrCreate } from "../base/collections.ts";
import { asText } from "../base/json.ts";
import { quote } from "../base/message-format.ts";
import { DEFAULT_POLICY } from "../policy/document.ts";
import type { Policy } from "../policy/policy.ts";
import { getPresetPolicy } from "../policy/policy.ts";
import { parseStoredPolicy } from "../policy/stored-policy.ts";
import type { SavedInputs } from "../run/saved-inputs-codec.ts";
import { DownloadError } from "./download-error.ts";

/** Keyed by the stored JSON, because the runs of an audit share a few policies. */
const policyCache = new Map<string, Policy | undefined>();

/** Returns `undefined` if this release does not accept the policy in `savedInputs`. */
export function parseSavedPolicy(savedInputs: SavedInputs): Policy | undefined {
  return getOrCreate(policyCache, JSON.stringify(savedInputs.policy), () => parseStoredPolicy(savedInputs.policy));
}

export function getSavedPolicyName(savedInputs: SavedInputs | undefined): string {
  return asText(savedInputs?.policy.name) ?? DEFAULT_POLICY;
}

/** Returns the policy in `savedInputs`, or the default policy for a run without saved inputs. Throws a `DownloadError`. */
export function requireSavedPolicy(savedInputs: SavedInputs | undefined): Policy {
  const policy = savedInputs
    ? parseSavedPolicy(savedInputs)
    : getOrCreate(policyCache, DEFAULT_POLICY, () => getPresetPolicy(DEFAULT_POLICY));
  if (policy) return policy;
  const remedy = "Pass --policy to evaluate the run with another policy.";
  const setupErrors = savedInputs?.setupErrors.join(" ");
  if (setupErrors) {
    throw new DownloadError("the gate was misconfigured", `The check loaded no policy. ${setupErrors} ${remedy}`);
  }
  const cause = `The saved policy ${quote(getSavedPolicyName(savedInputs))} has a rule or option that this release does not accept.`;
  throw new DownloadError("the saved policy is invalid", `${cause} ${remedy}`);
}
