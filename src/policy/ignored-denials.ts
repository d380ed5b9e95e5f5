// A post that the guard denied is not in the queue, so no rule sees it. Without this check, an agent that gives up after
// a denial would pass, although the same run would be blocked without the guard.
import { Codec, defineObjectCodec, STRING } from "../base/codec.ts";
import { deduplicate, groupBy } from "../base/collections.ts";
import { formatList, truncate } from "../base/message-format.ts";
import { getPresentValue, toPresent } from "../base/read-result.ts";
import { BUILT_IN_CODES, IGNORED_DENIAL } from "../checks/built-in-warnings.ts";
import { getDispatches } from "../checks/role-status.ts";
import { ANY_LATER_ACTION } from "../checks/rule.ts";
import type { Denial, DeniedPost } from "../run/denials.ts";
import { countReplacements, DENIAL_COUNTS, parseDenials } from "../run/denials.ts";
import type { FileExtract } from "../run/extract.ts";
import { FILES } from "../run/file-names.ts";
import { REPORT_INCOMPLETE, toQueue } from "../run/queue.ts";
import type { Run } from "../run/run.ts";
import { readIfUsable } from "../run/run-errors.ts";
import type { Source } from "../run/source.ts";
import { END_OF_LOG } from "../transcript/model.ts";
import { normalizeRole } from "../transcript/roles.ts";
import { evaluateRule } from "./evaluate-rule.ts";
import type { Policy } from "./policy.ts";
import { createSharedContext } from "./rule-context.ts";
import type { Finding } from "./verdict.ts";

/** A type of which a post was denied and none was queued later, with a rule that still rejects that post. */
interface UnresolvedDenial {
  readonly type: string;
  readonly ruleId: string;
  readonly subjects: readonly string[];
  /** For the guard. They are not saved, because they can quote the post. */
  readonly agentInstructions: readonly string[];
}

const UNRESOLVED_DENIAL = defineObjectCodec<UnresolvedDenial>({
  type: ["type", STRING],
  ruleId: ["rule", STRING],
  subjects: ["dimensions", STRING.list],
  agentInstructions: [
    "instructions",
    new Codec<readonly string[]>(
      () => undefined,
      () => [],
    ),
  ],
});

const DENIALS_FILE = `root/${FILES.denials}` as const;
/** With one of these the agent reports that it could not finish. `noop` claims that there was nothing to do. */
const INCOMPLETE_REPORT_TYPES = [
  REPORT_INCOMPLETE,
  "missing_tool",
  "missing_data",
  "report_missing_tool",
  "report_missing_data",
];
/** The agent can write the file, and each type costs an evaluation. */
const MAX_TYPE_COUNT = 20;

export function findIgnoredDenials(
  source: Source,
  run: Run,
  policy: Policy,
): { violations: Finding[]; notes: string[] } {
  const hasDenials = Object.keys(readIfUsable(() => run.extractFromFile(DENIALS_FILE, DENIAL_COUNTS)) ?? {}).length > 0;
  const extract = defineUnresolvedExtract(source, policy);
  const unresolved = (hasDenials && readIfUsable(() => run.extractFromFile(DENIALS_FILE, extract))) || [];
  // A replay can use another policy than the one under which the extract was saved.
  const isBlocking = ({ ruleId }: UnresolvedDenial): boolean =>
    policy.rules.some(({ id, severity }) => id === ruleId && severity === "block");
  const groups = [...groupBy(unresolved.filter(isBlocking), ({ type }) => type)];
  const findings = groups.map(([type, denials]) => toFinding(type, denials, run));
  const isExempt = run.queue.items.some(({ type }) => INCOMPLETE_REPORT_TYPES.includes(type));
  if (!isExempt) return { violations: findings, notes: [] };
  return {
    violations: [],
    notes: findings.map(({ detail }) => `${detail} The agent reported that it could not finish.`),
  };
}

function toFinding(type: string, denials: readonly UnresolvedDenial[], run: Run): Finding {
  const ruleIds = formatList(denials.map(({ ruleId }) => ruleId));
  const subjects = deduplicate(denials.flatMap((denial) => denial.subjects));
  const cause = subjects.length > 0 ? `${ruleIds} (${formatList(subjects)})` : ruleIds;
  const instructions = deduplicate(denials.flatMap(({ agentInstructions }) => agentInstructions));
  return {
    code: IGNORED_DENIAL,
    subject: type,
    detail: `The guard denied ${type}, no later one is queued, and it would still violate ${cause}.${describeUnknownRoles(subjects, run)}`,
    remedy: BUILT_IN_CODES[IGNORED_DENIAL].remedy,
    agentInstruction: [
      `Your ${type} was denied and is not queued.`,
      ...instructions,
      `Then post it again. If you cannot, call ${REPORT_INCOMPLETE} with the reason.`,
    ].join(" "),
    resolvableBy: ANY_LATER_ACTION,
  };
}

function describeUnknownRoles(subjects: readonly string[], run: Run): string {
  const failedDispatches = readIfUsable(() => getDispatches(run).filter(({ cause }) => cause === "unknown-role")) ?? [];
  const unknownRoles = new Set(failedDispatches.map(({ role }) => normalizeRole(role)));
  const roles = subjects.filter((subject) => unknownRoles.has(normalizeRole(subject)));
  return roles.length > 0 ? ` The engine has no sub-agent ${formatList(roles)}, which the workflow must define.` : "";
}

/** The result is saved, and not its inputs, because they include the denied post's text. */
function defineUnresolvedExtract(source: Source, policy: Policy): FileExtract<readonly UnresolvedDenial[]> {
  return {
    id: "unresolved denials",
    codec: UNRESOLVED_DENIAL.list,
    extract(file) {
      const denials = parseDenials(getPresentValue(file) ?? "");
      const entries = denials.flatMap((denial) => denial.posts.map((post) => ({ post, denial })));
      const groups = [...groupBy(entries, ({ post }) => post.type).values()].slice(0, MAX_TYPE_COUNT);
      const lastEntries = groups.flatMap((group) => group.slice(-1));
      return lastEntries
        .filter(({ post }) => countReplacements(source.queue.items, post.type) <= post.replacementCount)
        .flatMap(({ post, denial }) => evaluateDeniedPost(post, denial, source, policy));
    },
  };
}

/** Evaluates the rules of `denial` as if `post` were queued at the end of the run. */
function evaluateDeniedPost(post: DeniedPost, denial: Denial, source: Source, policy: Policy): UnresolvedDenial[] {
  const shared = createSharedContext(appendPost(source, post), policy);
  const ruleIds = new Set(denial.findings.map(({ ruleId }) => ruleId));
  const results = policy.rules.filter(({ id }) => ruleIds.has(id)).map((rule) => evaluateRule(rule, shared));
  return results.flatMap(({ id, violations = [], error }) => {
    if (violations.length === 0 && error === undefined) return [];
    const subjects = deduplicate(violations.map(({ subject }) => truncate(subject)));
    const agentInstructions = violations.flatMap(({ agentInstruction }) => agentInstruction ?? []);
    return [{ type: truncate(post.type), ruleId: id, subjects, agentInstructions }];
  });
}

/** The denial's record has no text of the post, so its fields come from the log. */
function appendPost(source: Source, { type, event }: DeniedPost): Source {
  const { queue } = source;
  const transcript = getPresentValue(source.transcript);
  const deniedCalls = transcript?.content?.calls.filter(({ outcome }) => outcome !== "succeeded") ?? [];
  const request = deniedCalls.flatMap(({ postRequests }) => postRequests).findLast((other) => other.type === type);
  const item = { event, ...request?.fields, type };
  const post = { type, order: END_OF_LOG - 1, location: "the denied call", isBySubAgent: false };
  return {
    ...source,
    queue: toQueue({ ...queue.document, items: [...queue.items.map(({ fields }) => fields), item] }),
    transcript: transcript ? toPresent({ ...transcript, posts: [...transcript.posts, post] }) : source.transcript,
  };
}
