import type { Queue } from "../run/queue.ts";
import { normalizeItemType } from "../transcript/posts.ts";
import type { Policy } from "./policy.ts";
import { listItemTypes } from "./rule-inputs.ts";
import type { Finding } from "./verdict.ts";

/** Returns the policy's `keep-types`, without any that a violated rule names and objects to. */
export function listKeptTypes(
  { keepTypes, rules }: Policy,
  violations: readonly Finding[],
  queue: Queue,
): readonly string[] | undefined {
  if (!keepTypes) return undefined;
  const rejectedTypes = rules.flatMap((rule) => {
    const findings = violations.filter(({ ruleId }) => ruleId === rule.id);
    if (findings.length === 0) return [];
    const reportedTypes = new Set(findings.map(({ itemIndex = -1 }) => queue.items[itemIndex]?.type));
    const namedTypes = listItemTypes(rule).map(normalizeItemType);
    return [...(rule.for ?? []).map(normalizeItemType), ...namedTypes.filter((type) => reportedTypes.has(type))];
  });
  return keepTypes.filter((type) => !rejectedTypes.includes(type));
}
