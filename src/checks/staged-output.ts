import { defineObjectCodec, FLAG } from "../base/codec.ts";
import { truncate } from "../base/message-format.ts";
import type { ReadResult } from "../base/read-result.ts";
import { describeReadFailure, isNonRegularFile } from "../base/read-result.ts";
import type { FileExtract } from "../run/extract.ts";
import type { Run } from "../run/run.ts";
import { parseAnswer } from "../transcript/answers/answer-parser.ts";
import type { Answer, ParsedAnswer } from "../transcript/answers/model.ts";
import { PARSED_ANSWER_CODEC } from "./answer-codec.ts";
import type { RoleStatus, RuleFinding } from "./rule.ts";
import { ANY_LATER_ACTION } from "./rule.ts";

/** A sub-agent's result, which the orchestrator stages as `file`. */
export type AgentOutput = { readonly agent: string; readonly file: string } & (
  | {
      readonly status: "usable";
      readonly answer: Answer;
      /** Set if `answer` comes from the log. */
      readonly logLocation?: string | undefined;
    }
  | { readonly status: "missing" | "failed"; readonly problem: string }
);

/** The fields of a finding that only the guard uses. */
export type GuardAdvice = Pick<RuleFinding, "agentInstruction" | "resolvableBy">;

export interface StagedAnswer {
  readonly parsed: ParsedAnswer;
  readonly isMissing: boolean;
  /** Set if the file has text and `parsed` is unusable. */
  readonly parsedWithAnyKey?: ParsedAnswer | undefined;
}

const STAGED_ANSWER_CODEC = defineObjectCodec<StagedAnswer>({
  parsed: ["reading", PARSED_ANSWER_CODEC],
  isMissing: ["isMissing", FLAG],
  parsedWithAnyKey: ["lenient", PARSED_ANSWER_CODEC.optional],
});

export function getOutputFile(agent: string): string {
  return `out/${agent}.json`;
}

/** An object in prose counts only if it has one of `roleKeys`, unless `acceptsAnyKey` is set. */
export function readStagedOutput(
  run: Run,
  agent: string,
  roleKeys: readonly string[],
  { acceptsAnyKey = false } = {},
): AgentOutput {
  const file = getOutputFile(agent);
  const staged = run.extractFromFile(`staging/${file}`, defineAnswerExtract(roleKeys));
  const parsed = (acceptsAnyKey && staged.parsedWithAnyKey) || staged.parsed;
  if (parsed.kind === "usable") return { agent, file, status: "usable", answer: parsed.answer };
  const problem = `${truncate(file, 200)} ${parsed.reason}`;
  return { agent, file, status: staged.isMissing ? "missing" : "failed", problem };
}

/** Returns the staged answer of `agent` only if a rule has read it. It is for the summary. */
export function peekStagedAnswer(run: Run, agent: string, roleKeys: readonly string[]): StagedAnswer | undefined {
  return run.peekFileExtract(`staging/${getOutputFile(agent)}`, defineAnswerExtract(roleKeys));
}

export function getStagedRoleStatus({ agent: role, status }: AgentOutput): RoleStatus {
  if (status === "failed") return { role, status: "failed", cause: "unusable" };
  return { role, status: status === "usable" ? "finished" : "skipped" };
}

/** For an agent that has answered and has no usable output yet. Only then is the file named, which the agent could forge. */
export function getAnsweredAgentAdvice(agent: string): GuardAdvice {
  const file = truncate(getOutputFile(agent), 200);
  return {
    agentInstruction: `${truncate(agent)} has answered. Save that answer unchanged as ${file} in the staging directory.`,
    resolvableBy: ANY_LATER_ACTION,
  };
}

/** The id is the first of `roleKeys`, which identifies the list. */
function defineAnswerExtract(roleKeys: readonly string[]): FileExtract<StagedAnswer> {
  return { id: roleKeys[0] ?? "", codec: STAGED_ANSWER_CODEC, extract: (file) => parseStagedAnswer(file, roleKeys) };
}

function parseStagedAnswer(file: ReadResult<string>, roleKeys: readonly string[]): StagedAnswer {
  if (file.state !== "present") {
    const isMissing = file.state === "absent" || isNonRegularFile(file);
    return { parsed: { kind: "unusable", reason: describeReadFailure(file) }, isMissing };
  }
  const parsed = parseAnswer(file.value, roleKeys);
  const parsedWithAnyKey =
    parsed.kind === "unusable" ? parseAnswer(file.value, roleKeys, { acceptsAnyKey: true }) : undefined;
  return { parsed, isMissing: false, parsedWithAnyKey };
}
