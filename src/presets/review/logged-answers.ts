import { defineObjectCodec, FLAG, STRING } from "../../base/codec.ts";
import { groupBy } from "../../base/collections.ts";
import { PARSED_ANSWER_CODEC } from "../../checks/answer-codec.ts";
import type { Deadline } from "../../checks/deadline.ts";
import { listDeadlines } from "../../checks/deadline.ts";
import { getDispatches } from "../../checks/role-status.ts";
import type { LogExtract } from "../../run/extract.ts";
import { INLINE_COMMENT, SUBMISSION } from "../../run/queue.ts";
import { readIfUploaded } from "../../run/run-errors.ts";
import type { ParseOptions } from "../../transcript/answers/answer-parser.ts";
import { parseAnswer } from "../../transcript/answers/answer-parser.ts";
import type { ParsedAnswer } from "../../transcript/answers/model.ts";
import { getUsableAnswer, listAnswerFindings } from "../../transcript/answers/model.ts";
import { isBuiltInAgent } from "../../transcript/built-in-agents.ts";
import type { Dispatch, DispatchText, ToolCall } from "../../transcript/model.ts";
import { normalizeRole } from "../../transcript/roles.ts";
import type { LoggedAnswer, ReviewEvidence } from "./evidence-types.ts";
import type { FileActivity } from "./output-writers.ts";
import { collectFileActivity, findProducedFile, listWrittenOutputRoles } from "./output-writers.ts";
import type { DispatchDetails } from "./role-inference.ts";
import { inferDispatchRoles } from "./role-inference.ts";
import { getAnswerKeys, listRoleNames } from "./role-names.ts";

/** The extract has one for each dispatch, with the same index. */
interface RoleAnswer extends Omit<LoggedAnswer, "dispatch"> {
  readonly role: string;
}

const ROLE_ANSWERS_CODEC = defineObjectCodec<RoleAnswer>({
  role: ["role", STRING],
  parsed: ["reading", PARSED_ANSWER_CODEC.optional],
  wroteOutputFile: ["wroteOutput", FLAG],
}).list;

/** Returns the post of the first approval, or else of the last submission, or else of the last inline comment. */
export function findReviewDeadline({ run }: ReviewEvidence): Deadline | undefined {
  const { submissions, isAbsent } = run.queue;
  return readIfUploaded(
    () => listDeadlines(run, [submissions.length > 0 || isAbsent ? SUBMISSION : INLINE_COMMENT])[0],
  );
}

export function groupLoggedAnswersByRole(review: ReviewEvidence): ReadonlyMap<string, readonly LoggedAnswer[]> {
  const dispatches = readIfUploaded(() => getDispatches(review.run)) ?? [];
  const roleAnswers = readIfUploaded(() => review.run.extractFromLog(defineAnswersExtract(review))) ?? [];
  const answers = dispatches.map((dispatch, index) => {
    const { role = normalizeRole(dispatch.role), parsed, wroteOutputFile = false } = roleAnswers[index] ?? {};
    return { role, dispatch, parsed, wroteOutputFile };
  });
  return groupBy(answers, ({ role }) => role);
}

export function getLoggedAnswers(review: ReviewEvidence, agent: string): readonly LoggedAnswer[] {
  return review.loggedAnswers.get(normalizeRole(agent)) ?? [];
}

function defineAnswersExtract(review: ReviewEvidence): LogExtract<readonly RoleAnswer[]> {
  const { roleNames } = review.config;
  return {
    id: `answers of ${listRoleNames(roleNames).join(" ")}`,
    codec: ROLE_ANSWERS_CODEC,
    readsOtherInputs: true,
    extract(content, { dispatches }) {
      const callsByCaller = groupBy(content.calls, ({ callerIndex }) => callerIndex);
      let orchestratorActivity: FileActivity | undefined;
      const getOrchestratorActivity = (): FileActivity =>
        (orchestratorActivity ??= collectFileActivity(callsByCaller.get(undefined) ?? []));
      const details = dispatches.map((dispatch, index) =>
        toDispatchDetails(dispatch, content.texts[index], callsByCaller.get(index) ?? []),
      );
      const inferredRoles = inferDispatchRoles(review, details);
      return details.map(({ dispatch, parseAnswerWithKeys }, index) => {
        const role = inferredRoles.get(index) ?? normalizeRole(dispatch.role);
        // A built-in agent without a role may quote findings, as when it summarizes an earlier review.
        const ignoresProse = isBuiltInAgent(dispatch) && !inferredRoles.has(index);
        const parsed = parseAnswerWithKeys(getAnswerKeys(role, roleNames), { ignoresProse });
        const activity = collectFileActivity(callsByCaller.get(index) ?? []);
        const producedFile = findProducedFile(role, activity, getOrchestratorActivity);
        const wroteOutputFile = producedFile === "output" || (producedFile === "another" && !hasContent(parsed));
        return { role, parsed, wroteOutputFile };
      });
    },
  };
}

function toDispatchDetails(
  dispatch: Dispatch,
  text: DispatchText | undefined,
  calls: readonly ToolCall[],
): DispatchDetails {
  const { description = "", prompts = [], answer } = text ?? {};
  const parseAnswerWithKeys = (roleKeys: readonly string[], options: ParseOptions): ParsedAnswer | undefined =>
    dispatch.status === "finished" && answer !== undefined ? parseAnswer(answer, roleKeys, options) : undefined;
  return { dispatch, description, prompts, writtenOutputRoles: listWrittenOutputRoles(calls), parseAnswerWithKeys };
}

/** Whether the answer has a finding or a decision, so that it does not only point to a file. */
function hasContent(parsed: ParsedAnswer | undefined): boolean {
  const { verifications = [], threadIdsToResolve = [], coveredLocations = [] } = getUsableAnswer(parsed) ?? {};
  const lists = [listAnswerFindings(parsed), verifications, threadIdsToResolve, coveredLocations];
  return lists.some(({ length }) => length > 0);
}
