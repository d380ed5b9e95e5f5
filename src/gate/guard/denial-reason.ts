import { deduplicate } from "../../base/collections.ts";
import { truncate } from "../../base/message-format.ts";
import type { Finding } from "../../policy/verdict.ts";
import { escapeLogLine } from "../../report/escape.ts";
import type { CallKind } from "./select-denials.ts";

const ERROR_CODE = "error";
const MAX_INSTRUCTION_COUNT = 10;
const MAX_INSTRUCTION_LENGTH = 2000;

/** Returns the text that the agent reads. */
export function formatDenialReason(callKind: CallKind, findings: readonly Finding[]): string {
  const formatInstruction = ({ detail, remedy, agentInstruction = `${detail} ${remedy}` }: Finding): string =>
    `- ${escapeLogLine(truncate(agentInstruction, MAX_INSTRUCTION_LENGTH))}`;
  const instructions = deduplicate(findings.map(formatInstruction)).slice(0, MAX_INSTRUCTION_COUNT).join("\n");
  if (callKind === "stop") return `dispatch-gate denied this stop, because required steps remain.\n${instructions}`;
  const effect = callKind === "post" ? "nothing was queued" : "no part of it ran";
  return `dispatch-gate denied this call, and ${effect}.\n${instructions}\n${formatNextStep(callKind, findings)}`;
}

function formatNextStep(callKind: CallKind, findings: readonly Finding[]): string {
  if (findings.some(({ code }) => code === ERROR_CODE)) return "Do not repeat the call until that is corrected.";
  if (findings.every(({ forbidsItem }) => forbidsItem)) return "Leave that out, and repeat the rest of this message.";
  return callKind === "post" ? "Then post again." : "Then repeat the call.";
}

/** No later check can withhold a write operation, so a failure to evaluate one denies it. */
export function toErrorFinding(message: string): Finding {
  return { code: ERROR_CODE, subject: "", detail: message, remedy: "Tell the user." };
}
