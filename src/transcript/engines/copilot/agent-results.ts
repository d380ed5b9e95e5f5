// The texts in which Copilot CLI's `task` and `read_agent` tools report on an agent.
import type { JsonObject } from "../../../base/json.ts";
import { asText } from "../../../base/json.ts";
import type { Failure } from "../../events.ts";
import { classifyFailure } from "../../events.ts";

export interface AgentReport {
  /** `undefined` if the text has none. */
  readonly status: string | undefined;
  /** The text of the agent's latest ended turn. */
  readonly answer: string | undefined;
}

const BACKGROUND_NOTICE = /^Agent (?:started in|moved to|is still running)[^\n]{0,100}?agent_id: ([\w-]+)/;
const REPORT_HEADER = /^Agent [^\n]*?, status: (\w+)[^\n]*\n*/;
const REQUEST_ERROR = /^(?:Execution failed: |Error: )*(?:CAPIError: |Failed to get response from the AI model)/;
const EMPTY_NOTICE = /^Agent completed but (?:produced no|did not produce a) response\.?\s*$/;

/** Returns the id by which `read_agent` finds the agent, if `taskResult` says that it runs in the background. */
export function findBackgroundAgentId(taskResult: string): string | undefined {
  return BACKGROUND_NOTICE.exec(taskResult)?.[1];
}

export function parseAgentReport({ content, detailedContent }: JsonObject): AgentReport {
  const text = asText(content) ?? "";
  const [header, status] = REPORT_HEADER.exec(text) ?? [];
  if (header === undefined) {
    return { status: /^<agent \S+ (\w+)>$/.exec(asText(detailedContent) ?? "")?.[1], answer: undefined };
  }
  const turns = text.slice(header.length).split(/^\[Turn \d+\]\n/m);
  return { status, answer: turns.at(-1) || undefined };
}

/** Returns the failure that `text` reports, if the engine wrote it in place of an answer. */
export function classifyEngineText(text: string): Failure | undefined {
  if (EMPTY_NOTICE.test(text)) return { cause: "empty" };
  const prefix = REQUEST_ERROR.exec(text)?.[0];
  return prefix === undefined ? undefined : classifyFailure(text.slice(prefix.length));
}
