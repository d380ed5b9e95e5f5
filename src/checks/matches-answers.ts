import { STRING } from "../base/codec.ts";
import { deduplicate } from "../base/collections.ts";
import { asText } from "../base/json.ts";
import { truncate } from "../base/message-format.ts";
import { COMMENT, hasApproval, SUBMISSION, selectItems } from "../run/queue.ts";
import type { Run } from "../run/run.ts";
import { mentionsFile } from "../transcript/answers/file-references.ts";
import { assessAnswer } from "../transcript/answers/verdict-parser.ts";
import type { Dispatch } from "../transcript/model.ts";
import { findUnparsedAnswers, readAnswerVerdicts, UNPARSED_ANSWERS } from "./answer-verdicts.ts";
import { listDispatchIndexes } from "./dispatch-matching.ts";
import type { AgentOptions } from "./required-answers.ts";
import { createAgentShape, evaluateAnswers, listNamedAgents } from "./required-answers.ts";
import type { RuleFinding } from "./rule.ts";
import { defineRule } from "./rule.ts";
import { collectScalarTexts } from "./values.ts";

/** The backslash in a name such as `cart\_test.py`, which GitHub does not render. */
const MARKDOWN_ESCAPE = /\\(?=[_[\]])/g;

export const matchesAnswers = defineRule<AgentOptions, "matches-answers">({
  id: "matches-answers",
  summary: "The posts agree with what some sub-agents answered.",
  codes: {
    "matches-answers": {
      when: "one of those `agents` has no answer, an approval is queued over a `block` verdict, an inline comment is in a file that no answer names, or no post names the file of a blocking finding",
      remedy: "Have the orchestrator post the sub-agents' blocking findings, and no findings of its own.",
    },
  },
  appliesOnlyToPosts: true,
  supportsNoQueue: true,
  needsLog: true,
  supportsDisclosure: true,
  createOptionsSchema: (z) => z.strictObject(createAgentShape(z)),
  listNamedAgents,

  evaluate: (context, options) =>
    evaluateAnswers(context, options, (answers) => {
      const { run } = context;
      if (run.queue.isAbsent) return [];
      const ignoredAnswers = answers.flatMap(({ agent, listCurrent }) => {
        const current = listCurrent();
        return [checkAnswerLengths, checkApproval, checkBlockingFindings].flatMap((check) =>
          check(run, agent, current),
        );
      });
      return [
        ...ignoredAnswers,
        ...checkInlineComments(
          run,
          answers.flatMap(({ answered }) => answered),
        ),
      ];
    }),
});

/** An answer that was not parsed may hold an objection or a blocking finding. */
function checkAnswerLengths(run: Run, agent: string, answers: readonly Dispatch[]): RuleFinding<never>[] {
  const unparsedIndexes = new Set(run.extractFromLog(UNPARSED_ANSWERS));
  if (!listDispatchIndexes(run, answers).some((index) => unparsedIndexes.has(index))) return [];
  const detail = `An answer of ${agent} exceeds the parser's length limit, so its verdict and findings are unknown.`;
  return [{ subject: agent, detail, agentInstruction: `Dispatch ${agent} again, and ask for a shorter answer.` }];
}

function checkApproval(run: Run, agent: string, answers: readonly Dispatch[]): RuleFinding<never>[] {
  if (!hasApproval(run.queue) && selectItems(run.queue, "merge_pull_request").length === 0) return [];
  const verdicts = readAnswerVerdicts(run);
  const blockingAnswer = answers.find((dispatch) => verdicts.get(dispatch) === "block");
  if (!blockingAnswer) return [];
  const logLocation = blockingAnswer.endLocation;
  const detail = `An approval is queued, but the answer of ${agent} (${logLocation}) has the verdict block.`;
  const agentInstruction = `Do not approve: the verdict of ${agent} is block. Post its findings, and request changes.`;
  return [{ subject: agent, detail, logLocation, agentInstruction }];
}

function checkBlockingFindings(run: Run, agent: string, answers: readonly Dispatch[]): RuleFinding<never>[] {
  const indexes = listDispatchIndexes(run, answers);
  const pathLists = run.extractFromLog({
    id: `files of blocking findings in ${JSON.stringify(indexes)}`,
    codec: STRING.list.list,
    extract: (content) => {
      const unparsedIndexes = findUnparsedAnswers(content);
      const parsedIndexes = indexes.filter((index) => !unparsedIndexes.has(index));
      return parsedIndexes.flatMap((index) => listBlockingPaths(content.texts[index]?.answer ?? ""));
    },
  });
  const posts = run.queue.items.filter(({ isPosting }) => isPosting).map(({ fields }) => fields);
  const postedText = [...collectScalarTexts(posts)].join("\n").replace(MARKDOWN_ESCAPE, "");
  const unposted = (pathLists ?? []).filter((paths) => !paths.some((path) => mentionsFile(postedText, path)));
  return deduplicate(unposted.map(([path = ""]) => truncate(path))).map((path) => ({
    subject: path,
    detail: `${agent} reported a blocking finding in ${path}, but no post names that file.`,
    agentInstruction: `Post the blocking finding of ${agent} in ${path}, and name the file.`,
    resolvableBy: { kind: "post", types: [SUBMISSION, COMMENT] },
  }));
}

/** For each blocking finding that names files: those that it gives a line of, or else all of them. */
function listBlockingPaths(answer: string): string[][] {
  const findings = assessAnswer(answer).findings.filter(
    ({ severity, files }) => severity === "blocking" && files.length > 0,
  );
  return findings.map(({ files }) => {
    const locations = files.filter(({ line }) => line !== undefined);
    return (locations.length > 0 ? locations : files).map(({ path }) => path);
  });
}

function checkInlineComments(run: Run, answers: readonly Dispatch[]): RuleFinding<never>[] {
  const comments = run.queue.inlineComments.map(({ index, fields }) => ({ index, path: asText(fields.path) ?? "" }));
  if (comments.length === 0 || answers.length === 0) return [];
  const indexes = listDispatchIndexes(run, answers);
  const paths = deduplicate(comments.map(({ path }) => path));
  const namedPaths = new Set(
    run.extractFromLog({
      id: `files ${JSON.stringify(paths)} in answers ${JSON.stringify(indexes)}`,
      codec: STRING.list,
      extract: ({ texts }) =>
        paths.filter((path) => indexes.some((index) => mentionsFile(texts[index]?.answer ?? "", path))),
    }),
  );
  return comments
    .filter(({ path }) => !namedPaths.has(path))
    .map(({ index, path }) => ({
      subject: truncate(path),
      detail: `An inline comment is queued in ${truncate(path)}, but no answer names that file.`,
      itemIndex: index,
      agentInstruction: `No sub-agent reported a finding in ${truncate(path)}. Comment only on what they reported.`,
    }));
}
