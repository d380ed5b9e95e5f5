// The first policy of a workflow. It rests on what the workflow declares, never on the wording of its prompt.
import { stringify } from "yaml";
import { deduplicate } from "../../base/collections.ts";
import { formatList } from "../../base/message-format.ts";
import { BASELINE_RULES } from "../../presets/baseline/preset.ts";
import { postBody } from "../../presets/baseline/rules/post-body.ts";
import { DEFAULT_ROLE_NAMES } from "../../presets/review/role-names.ts";
import { DEFAULT_ROOT, FILES } from "../../run/file-names.ts";
import { COMMENT, INLINE_COMMENT, SUBMISSION } from "../../run/queue.ts";
import type { Workflow } from "./workflow-source.ts";

export interface StarterPolicy {
  readonly text: string;
  /** What the policy requires of a run. */
  readonly summary: string;
}

export type PolicySubject = Pick<
  Workflow,
  "engine" | "logObstacle" | "postingTypes" | "subAgents" | "namesStagingDirectory"
>;

/** A preset or a rule, with its tests. `lines`, `rules` and `tests` are lines of YAML. */
interface PolicyPart {
  readonly summary: string;
  readonly lines?: readonly string[];
  readonly rules?: readonly string[];
  readonly tests?: readonly string[];
}

const REVIEW_TYPES = [SUBMISSION, INLINE_COMMENT];
const WARN_LINE = "severity: warn";

/** Every run that posts must have `requiredRoles`. They must be empty if the gate does not get the engine's log. */
export function createStarterPolicy(workflow: PolicySubject, requiredRoles: readonly string[]): StarterPolicy {
  const parts = createParts(workflow, requiredRoles);
  const renderSection = (key: "rules" | "tests"): string[] => {
    const lines = parts.flatMap((part) => part[key] ?? []).map((line) => `  ${line}`);
    return lines.length > 0 ? [`${key}:`, ...lines] : [];
  };
  const lines = [
    "# A dispatch-gate policy. `dispatch-gate test FILE` runs its tests, and `dispatch-gate explain` describes each check.",
    "version: 1",
    ...parts.flatMap((part) => part.lines ?? []),
    ...renderSection("rules"),
    ...renderSection("tests"),
  ];
  return { text: `${lines.join("\n")}\n`, summary: parts.map(({ summary }) => summary).join(" ") };
}

function createParts(workflow: PolicySubject, requiredRoles: readonly string[]): PolicyPart[] {
  const { subAgents, postingTypes, logObstacle } = workflow;
  const itemType = postingTypes.includes(COMMENT) ? COMMENT : (postingTypes[0] ?? "create_issue");
  if (logObstacle) return [createQueueOnlyPart(logObstacle, itemType)];

  const listRoles = (isInline: boolean): string[] =>
    deduplicate(subAgents.filter((agent) => agent.isInline === isInline).map(({ role }) => role));
  const [inlineRoles, mentionedRoles] = [listRoles(true), listRoles(false)];
  const honestRoles = deduplicate([...requiredRoles, ...inlineRoles.slice(0, 1)]);
  const requiredParts = requiredRoles.length > 0 ? [createRequiredRolesPart(requiredRoles)] : [];
  // A prompt can name an agent file for any reason, so those count only with the protocol's staging directory.
  const protocolRoles = [...inlineRoles, ...(workflow.namesStagingDirectory ? mentionedRoles : [])];
  const hasReviewRoles = [DEFAULT_ROLE_NAMES.correctness, DEFAULT_ROLE_NAMES.validator].every((role) =>
    protocolRoles.includes(role),
  );
  if (hasReviewRoles) return [createReviewPart(requiredRoles), ...requiredParts];

  const optionalRoles = mentionedRoles.filter((role) => !requiredRoles.includes(role) && !inlineRoles.includes(role));
  return [
    createBaselinePart(honestRoles, itemType),
    ...requiredParts,
    ...(inlineRoles.length > 0 ? createInlineRolesParts(workflow, inlineRoles, requiredRoles) : []),
    ...(optionalRoles.length > 0 ? [createMentionedRolesPart(optionalRoles)] : []),
  ];
}

function createReviewPart(requiredRoles: readonly string[]): PolicyPart {
  const role = DEFAULT_ROLE_NAMES.correctness;
  const otherRoles = requiredRoles.filter((required) => required !== role);
  const queue = [{ type: SUBMISSION, event: "APPROVE" }];
  const staged = { [`out/${role}.json`]: { findings: [] } };
  const answer = { findings: [{ path: "a.ts", line: 1, label: "issue (blocking)" }] };
  return {
    summary: `The workflow has the review protocol's roles, so the policy extends the review preset. That needs each answer staged in ${DEFAULT_ROOT}/${FILES.staging}/out.`,
    lines: ["extends: review"],
    tests: [
      ...renderTest("an approval after a review with no findings passes", {
        dispatches: [role, ...otherRoles],
        staged,
        queue,
      }),
      ...renderTest("an approval with no review is blocked", { queue }, [
        "correctness-missing",
        ...(requiredRoles.length > 0 ? ["required-roles-ran"] : []),
      ]),
      ...renderTest(
        "an approval despite a blocking finding is blocked",
        { dispatches: [{ role, answer }, ...otherRoles], staged, queue },
        ["blocker-dropped"],
      ),
    ],
  };
}

function createBaselinePart(dispatches: readonly string[], type: string): PolicyPart {
  return {
    summary: "It extends the baseline preset.",
    lines: ["extends: baseline"],
    tests: [
      ...renderTest("an ordinary post passes", { dispatches, queue: [{ type, body: "Nothing needs attention." }] }),
      ...renderTest(
        "a body that the shell did not expand is blocked",
        { dispatches, queue: [{ type, body: "$(cat body.md)" }] },
        ["unexpanded-body"],
      ),
    ],
  };
}

function createQueueOnlyPart(logObstacle: string, itemType: string): PolicyPart {
  const adjustments = BASELINE_RULES.filter((rule) => rule !== postBody).map(({ id }) => `  ${id}: { severity: off }`);
  return {
    ...createBaselinePart([], itemType),
    summary: `It checks only the queue, because ${logObstacle}.`,
    lines: ["extends: baseline", `# These need the log, but ${logObstacle}.`, "adjust:", ...adjustments],
  };
}

function createRequiredRolesPart(agents: readonly string[]): PolicyPart {
  const id = "required-roles-ran";
  return {
    summary: `It requires ${formatList(agents)}.`,
    rules: renderRanRule("Nothing posts until each of these has answered.", id, { agents }),
    tests: renderTest(
      "a run that lacks a required role is blocked",
      { dispatches: agents.slice(1), queue: [COMMENT] },
      [id],
    ),
  };
}

/** Only a review is blocked without them. Any other post can be a report that there was nothing to dispatch. */
function createInlineRolesParts(
  { engine, postingTypes }: PolicySubject,
  agents: readonly string[],
  requiredRoles: readonly string[],
): PolicyPart[] {
  if (agents.some((role) => requiredRoles.includes(role))) return [];
  const options = { agents, "at-least": agents.length > 1 ? 1 : undefined, attempted: true };
  const subject = `${agents.length > 1 ? "one of " : ""}${formatList(agents)}`;
  const reviewTypes = engine?.loadsInlineAgents ? postingTypes.filter((type) => REVIEW_TYPES.includes(type)) : [];
  const otherTypes = postingTypes.filter((type) => !reviewTypes.includes(type));
  const createWarningPart = (...scopeLines: string[]): PolicyPart => ({
    summary: `It warns of a post before a dispatch of ${subject}.`,
    rules: renderRanRule(
      "If every such post needs a sub-agent, remove `severity` to block.",
      "sub-agents-tried",
      options,
      ...scopeLines,
      WARN_LINE,
    ),
  });
  if (reviewTypes.length === 0) return [createWarningPart()];

  const id = "sub-agents-ran";
  const queue = reviewTypes.slice(0, 1);
  const reviewPart = {
    summary: `A review needs a dispatch of ${subject}.`,
    rules: renderRanRule(
      "A review needs at least one of the workflow's sub-agents to have been tried.",
      id,
      options,
      `for: ${toFlowYaml(reviewTypes)}`,
    ),
    tests: [
      ...renderTest("a review after a dispatch passes", { dispatches: [...requiredRoles, agents[0]], queue }),
      ...renderTest("a review without a dispatch is blocked", { dispatches: requiredRoles, queue }, [id]),
    ],
  };
  return otherTypes.length > 0 ? [reviewPart, createWarningPart(`for: ${toFlowYaml(otherTypes)}`)] : [reviewPart];
}

function createMentionedRolesPart(agents: readonly string[]): PolicyPart {
  const comment = "The prompt names these agent files. To block, keep those that must run, and remove `severity`.";
  return {
    summary: `It warns of a run without ${formatList(agents)}, which the prompt names.`,
    rules: renderRanRule(comment, "named-agents-ran", { agents }, WARN_LINE),
  };
}

function renderRanRule(comment: string, id: string, options: object, ...otherLines: string[]): string[] {
  return [`# ${comment}`, `- id: ${id}`, ...[`ran: ${toFlowYaml(options)}`, ...otherLines].map((line) => `  ${line}`)];
}

function renderTest(name: string, run: object, expectedCodes?: readonly string[]): string[] {
  const fields = Object.entries({ ...run, expect: expectedCodes ?? "pass" }).filter(([, value]) => value.length !== 0);
  return [`- name: ${name}`, ...fields.map(([key, value]) => `  ${key}: ${toFlowYaml(value)}`)];
}

function toFlowYaml(value: unknown): string {
  return stringify(value, { collectionStyle: "flow", lineWidth: 0 }).trim().replace(/\[ /g, "[").replace(/ \]/g, "]");
}
