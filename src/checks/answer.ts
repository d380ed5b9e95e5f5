import { STRING } from "../base/codec.ts";
import { deduplicate, findLatest } from "../base/collections.ts";
import { formatList, quote } from "../base/message-format.ts";
import type { LogExtract } from "../run/extract.ts";
import type { Run } from "../run/run.ts";
import { readIfUploaded } from "../run/run-errors.ts";
import type { AnswerVerdict } from "../transcript/answers/verdict-model.ts";
import { ANSWER_VERDICTS } from "../transcript/answers/verdict-model.ts";
import type { Dispatch } from "../transcript/model.ts";
import { normalizeRole } from "../transcript/roles.ts";
import { selectAnswerValues } from "./answer-pointer.ts";
import { readAnswerVerdicts } from "./answer-verdicts.ts";
import type { ConstraintOptions, Constraints } from "./constraints.ts";
import { createConstraintShape, listConstraintFailures, resolveConstraints } from "./constraints.ts";
import type { EditRequirement } from "./dispatch-requirements.ts";
import { createEditRequirementShape, requireEditOptionForIgnore } from "./dispatch-requirements.ts";
import { resolveList } from "./references.ts";
import type { AgentAnswers, AgentOptions } from "./required-answers.ts";
import { createAgentShape, evaluateAnswers, listNamedAgents } from "./required-answers.ts";
import { getDispatches } from "./role-status.ts";
import type { RuleContext, RuleFinding } from "./rule.ts";
import { defineRule } from "./rule.ts";

interface AnswerOptions extends AgentOptions, EditRequirement, ConstraintOptions {
  readonly pointer?: string | undefined;
  readonly verdict?: readonly AnswerVerdict[] | undefined;
}

/** The options on which the tests of an answer's text depend, with their references resolved. */
interface TextTests extends Constraints, Pick<AnswerOptions, "by" | "pointer"> {
  readonly agents: readonly string[];
}

export const answer = defineRule<AnswerOptions, "answer">({
  id: "answer",
  summary: "Each answer of some sub-agents that is not superseded, as the engine's log has it, meets some conditions.",
  codes: {
    answer: {
      when: "one of those `agents` has no answer before the post, or its verdict, its text, or the value at `pointer` in its JSON, fails a test",
      remedy: "Have the orchestrator act on the sub-agent's answer, or dispatch it again after fixing the cause.",
    },
  },
  appliesOnlyToPosts: true,
  supportsNoQueue: true,
  needsLog: true,
  supportsDisclosure: true,
  createOptionsSchema: (z) =>
    z
      .strictObject({
        ...createAgentShape(z),
        verdict: z.describeOptional(
          "The answer's verdict is one of these. An answer with no verdict fails.",
          z.array(z.enum(ANSWER_VERDICTS)).check(z.minLength(1, "must list at least one")),
        ),
        ...createEditRequirementShape(z),
        pointer: z.describeOptional(
          "The JSON Pointer of the value in the answer. Without it, the whole text is tested.",
          z.stagedValue().pointer,
        ),
        ...createConstraintShape(z),
      })
      .check(requireEditOptionForIgnore(z)),
  listNamedAgents,
  evaluate: (context, options) =>
    evaluateAnswers(context, options, (answers) => checkAnswers(context, options, answers)),
});

function checkAnswers(
  context: RuleContext,
  options: AnswerOptions,
  answers: readonly AgentAnswers[],
): RuleFinding<never>[] {
  const { run } = context;
  const { verdict: allowedVerdicts, "after-last-edit": _, ignore: __, ...textOptions } = options;
  const textTests = { ...resolveConstraints(context, textOptions), agents: resolveList(context, options.agents) };
  const textFailures = readTextFailures(run, textTests);
  const verdicts = allowedVerdicts && readAnswerVerdicts(run);

  return answers.flatMap((agentAnswers) =>
    listTestedAnswers(agentAnswers, options).flatMap((dispatch) => {
      const verdictFailure = allowedVerdicts && checkVerdict(verdicts?.get(dispatch), allowedVerdicts);
      const failures = textFailures.get(dispatch) ?? [];
      const textFailure = `${options.pointer ? `at "${options.pointer}" ` : ""}${failures.join(", and ")}`;
      const reasons = [verdictFailure, failures.length > 0 && textFailure].filter(Boolean);
      return reasons.length > 0 ? [reportFailure(agentAnswers.agent, dispatch, reasons.join(", and "))] : [];
    }),
  );
}

/** Inputs that were saved before supersession existed have no record of it. Their release tested the latest answer. */
function listTestedAnswers({ answered, listCurrent }: AgentAnswers, { verdict }: AnswerOptions): readonly Dispatch[] {
  if (verdict) return listCurrent();
  return readIfUploaded(listCurrent) ?? [findLatest(answered, ({ endOrder }) => endOrder) ?? []].flat();
}

function checkVerdict(verdict: AnswerVerdict | undefined, allowed: readonly AnswerVerdict[]): string | undefined {
  if (verdict && allowed.includes(verdict)) return undefined;
  return `${verdict ? `has the verdict ${verdict}` : "states no verdict"}, but the policy requires ${allowed.length > 1 ? "one of " : ""}${formatList(allowed)}`;
}

function reportFailure(agent: string, { endLocation }: Dispatch, reason: string): RuleFinding<never> {
  const detail = `The answer of ${agent} (${endLocation}) ${reason}.`;
  const agentInstruction = `${detail} Post only what that answer supports, or fix the cause and dispatch ${agent} again with the same prompt.`;
  return { subject: agent, detail, logLocation: endLocation, agentInstruction };
}

function readTextFailures(run: Run, tests: TextTests): Map<Dispatch, readonly string[] | undefined> {
  const failures = run.extractFromLog(createFailuresExtract(tests));
  return new Map(getDispatches(run).map((dispatch, index) => [dispatch, failures?.[index]]));
}

/** For each dispatch, the constraints that its answer fails. */
function createFailuresExtract(tests: TextTests): LogExtract<readonly (readonly string[])[]> {
  const roles = new Set(tests.agents.map(normalizeRole));
  const mayBelongToAgent = (role: string): boolean => (tests.by ?? "role") !== "role" || roles.has(normalizeRole(role));
  return {
    id: `answers against ${JSON.stringify(tests)}`,
    codec: STRING.list.list,
    extract: ({ texts }, { dispatches }) =>
      dispatches.map(({ role }, index) =>
        mayBelongToAgent(role) ? listTextFailures(texts[index]?.answer, tests) : [],
      ),
  };
}

function listTextFailures(text: string | undefined, tests: TextTests): string[] {
  if (text === undefined) return ["is not in the log"];
  if (tests.pointer === undefined) return listConstraintFailures(text, tests, () => "other text");
  const { values, hasBrokenObject } = selectAnswerValues(text, tests.pointer);
  if (hasBrokenObject) return ["is in JSON that is truncated or malformed"];
  if (values.length === 0) return ["has no value"];
  return deduplicate(values.flatMap((value) => listConstraintFailures(value, tests, quoteShortWord)));
}

/** The failures are uploaded, so they quote a one-word verdict and never prose. */
function quoteShortWord(value: string | undefined): string {
  return /^\w{1,30}$/.test(value ?? "") ? quote(value) : "another value";
}
