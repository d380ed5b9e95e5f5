// Evaluates a run without a queue, whose write operations take effect at once.
import { deduplicate, groupBy } from "../base/collections.ts";
import { compileGlob } from "../base/glob.ts";
import { getPresentValue, toPresent } from "../base/read-result.ts";
import { selectVerdictPosts } from "../checks/deadline.ts";
import { toRequestQueue } from "../run/request-queue.ts";
import type { Source } from "../run/source.ts";
import type { Transcript } from "../transcript/model.ts";
import { normalizeItemType, UNIDENTIFIED_TYPE } from "../transcript/posts.ts";
import type { Write, WriteFinder } from "../transcript/write-operations/writes.ts";
import { createWriteFinder, listWrites } from "../transcript/write-operations/writes.ts";
import { evaluatePolicy, evaluateRules } from "./evaluate-policy.ts";
import type { EvaluatedRule } from "./evaluate-rule.ts";
import { evaluateRule } from "./evaluate-rule.ts";
import type { ConfiguredRule, Policy } from "./policy.ts";
import { getRule, isPresetRule } from "./registry.ts";
import type { SharedContext } from "./rule-context.ts";
import { createSharedContext } from "./rule-context.ts";
import { splitReviews, toSessionResult } from "./session-reviews.ts";
import type { Finding, Verdict } from "./verdict.ts";

/** The run at the time of one write. */
interface WriteContext {
  readonly type: string;
  readonly carriesVerdict: boolean;
  readonly shared: SharedContext;
}

const STATUS_PRIORITY: readonly EvaluatedRule["status"][] = ["failed", "errored", "unknown", "passed", "skipped"];

export function createPolicyWriteFinder({ writeOperations }: Pick<Policy, "writeOperations">): WriteFinder {
  return createWriteFinder(writeOperations, compileGlob);
}

/** Evaluates a finished session. `source` has no queue. */
export function evaluateSession(source: Source, policy: Policy): Verdict {
  return evaluateWrites(source, policy, listSessionWrites(getPresentValue(source.transcript), policy));
}

/** A session that called a safe output had a queue, so those calls remain its only posts. */
export function listSessionWrites(
  transcript: Transcript | undefined,
  policy: Pick<Policy, "writeOperations">,
): Write[] {
  if (!transcript?.content || transcript.posts.some(({ type }) => type !== UNIDENTIFIED_TYPE)) return [];
  return listWrites(transcript.content.calls, createPolicyWriteFinder(policy));
}

/**
 * A rule about the log is evaluated at the time of each write that `isSelected` accepts, and any other rule of a preset
 * for each review. The rest are evaluated once, with all `writes` as the queue. An `itemIndex` refers to `writes`.
 * `source` has no queue.
 */
export function evaluateWrites(
  source: Source,
  policy: Policy,
  writes: readonly Write[],
  isSelected: (write: Write) => boolean = () => true,
): Verdict {
  if (writes.length === 0) return evaluatePolicy(source, policy);
  const contexts = createWriteContexts(source, policy, writes, isSelected);
  const reviews = splitReviews(writes, getPresentValue(source.transcript)?.dispatches ?? [])
    .filter((review) => review.writes.some(isSelected))
    .map((review) => ({ review, shared: createSharedContext(replaceQueue(source, review.writes), policy) }));
  const hasStaging = source.list("").state !== "absent";
  return evaluateRules(replaceQueue(source, writes), policy, (rule, shared) => {
    if (getRule(rule.uses).supportsNoQueue) return evaluateAtEachWrite(rule, contexts);
    const isUncertain = (finding: Finding): boolean => {
      const needsStaging = isPresetRule(rule) && finding.file !== undefined && finding.logLocation === undefined;
      return dependsOnUnknownField(finding, writes) || (needsStaging && !hasStaging);
    };
    const results = (isPresetRule(rule) ? reviews : []).map((context) =>
      toSessionResult(evaluateRule(rule, context.shared), context.review),
    );
    return omitFindings(mergeResults(results) ?? evaluateRule(rule, shared), isUncertain);
  });
}

function dependsOnUnknownField(
  { itemIndex = -1, itemFields, forbidsItem }: Finding,
  writes: readonly Write[],
): boolean {
  const request = writes[itemIndex]?.request;
  if (!request || request.fields || forbidsItem) return false;
  return itemFields?.some((name) => !Object.hasOwn(request.partialFields ?? {}, name)) ?? true;
}

/** A write that carries a verdict is evaluated with the others since the previous one, such as its inline comments. */
function createWriteContexts(
  source: Source,
  policy: Policy,
  writes: readonly Write[],
  isSelected: (write: Write) => boolean,
): WriteContext[] {
  const posts = writes.map(({ post }) => post);
  const verdictPosts = new Set(policy.writeOperations ? posts : selectVerdictPosts(posts));
  const contexts: WriteContext[] = [];
  let startIndex = 0;
  writes.forEach((write, index) => {
    const carriesVerdict = verdictPosts.has(write.post);
    if (isSelected(write)) {
      const partial = replaceQueue(source, carriesVerdict ? writes.slice(startIndex, index + 1) : [write]);
      const shared = createSharedContext({ ...partial, queue: { ...partial.queue, isAbsent: true } }, policy);
      contexts.push({ type: write.post.type, carriesVerdict, shared });
    }
    if (carriesVerdict) startIndex = index + 1;
  });
  return contexts;
}

function replaceQueue(source: Source, writes: readonly Write[]): Source {
  const transcript = getPresentValue(source.transcript);
  return {
    ...source,
    queue: { ...toRequestQueue(writes.map(({ request }) => request)), isPublished: true },
    transcript: transcript ? toPresent({ ...transcript, posts: writes.map(({ post }) => post) }) : source.transcript,
  };
}

function evaluateAtEachWrite(rule: ConfiguredRule, contexts: readonly WriteContext[]): EvaluatedRule {
  const types = rule.for?.map(normalizeItemType);
  const results = contexts
    .filter(({ type, carriesVerdict }) => (types ? types.includes(type) : carriesVerdict))
    .map(({ shared }) => evaluateRule(rule, shared));
  const result = mergeResults(results);
  if (!result) return { id: rule.id, status: "skipped", reason: "no write operation is of a type that it is for" };
  const { violations = [], warnings = [] } = result;
  return { ...result, violations: mergeFindings(violations), warnings: mergeFindings(warnings) };
}

/** Returns the worst of `results`, with the findings and the notes of all. */
function mergeResults(results: readonly EvaluatedRule[]): EvaluatedRule | undefined {
  const getPriority = ({ status }: EvaluatedRule): number => STATUS_PRIORITY.indexOf(status);
  const [worst] = results.toSorted((a, b) => getPriority(a) - getPriority(b));
  if (!worst) return undefined;
  return {
    ...worst,
    violations: results.flatMap(({ violations = [] }) => violations),
    warnings: results.flatMap(({ warnings = [] }) => warnings),
    notes: deduplicate(results.flatMap(({ notes = [] }) => notes)),
  };
}

/** Keeps the first finding for each code and subject. No later step can resolve one: its write has taken effect. */
function mergeFindings(findings: readonly Finding[]): Finding[] {
  const groups = groupBy(findings, ({ code, subject }) => `${code} ${subject}`);
  const firstFindings = [...groups.values()].flatMap((group) => group.slice(0, 1));
  return firstFindings.map((finding) => ({ ...finding, itemIndex: undefined, resolvableBy: undefined }));
}

function omitFindings(result: EvaluatedRule, isUncertain: (finding: Finding) => boolean): EvaluatedRule {
  const violations = (result.violations ?? []).filter((finding) => !isUncertain(finding));
  const warnings = (result.warnings ?? []).filter((finding) => !isUncertain(finding));
  const hasLostCause = result.status === "failed" && violations.length + warnings.length === 0;
  if (!hasLostCause) return { ...result, violations, warnings };
  return { id: result.id, status: "unknown", reason: "it needs a field that the log lacks, or a staged file" };
}
