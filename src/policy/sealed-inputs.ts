import { deduplicate } from "../base/collections.ts";
import { toStagedInputName } from "../checks/staged-values.ts";
import { FILES } from "../run/file-names.ts";
import type { InputName, Source } from "../run/source.ts";
import type { Policy } from "./policy.ts";
import { getRule } from "./registry.ts";
import { createSharedContext } from "./rule-context.ts";
import { getRuleScope, listRuleReferences } from "./rule-inputs.ts";

/** Returns the inputs that define what `policy` requires, whether or not they exist in `source`. */
export function listSealedInputs(source: Source, policy: Policy): InputName[] {
  const shared = createSharedContext(source, policy);
  const names = policy.rules.flatMap((rule) => [
    ...(getRule(rule.uses).listSealedInputs?.({ ...shared, scope: getRuleScope(rule) }, rule.options) ?? []),
    ...listRuleReferences(rule).flatMap((reference) => ("file" in reference ? toStagedInputName(reference.file) : [])),
  ]);
  return deduplicate(names).filter((name) => !isWrittenByRun(name));
}

/** The run writes its outputs, task plan and ledger, so what an earlier step left at those paths must not be sealed. */
function isWrittenByRun(name: InputName): boolean {
  const isOutput = name.startsWith("staging/out/") && !name.startsWith("staging/out/rereview-plan");
  return isOutput || name === "staging/plan.json" || name === `staging/${FILES.ledger}`;
}
