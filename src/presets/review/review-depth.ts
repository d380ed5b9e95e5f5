import { defineEnumCodec } from "../../base/codec.ts";
import { asObject, asText } from "../../base/json.ts";
import type { ReadResult } from "../../base/read-result.ts";
import { getPresentValue } from "../../base/read-result.ts";
import { defineJsonExtract } from "../../run/extract.ts";
import { getItemBody } from "../../run/queue.ts";
import type { Run } from "../../run/run.ts";
import { NotUploaded, readIfUploaded } from "../../run/run-errors.ts";
import { DISPATCHER_RESULT_FILE } from "./dispatcher-script.ts";
import type { ReviewDepth, ReviewEvidence } from "./evidence-types.ts";
import { findLiteralWrite } from "./literal-writes.ts";

export const DEPTH_PLAN_FILE = "rereview-plan.json";

/** The spellings in the staged file, which the extract also stores. */
const DEPTHS = ["full", "scoped", "flip-gated", "fast"] as const;
const FAST_DEPTH_MENTION = /\bfast depth\b|\bdepth[ =]fast\b/;

const DEPTH = defineJsonExtract("depth", defineEnumCodec(DEPTHS).nullable, (json) => {
  const statedDepth = asText(asObject(json).depth)?.trim().toLowerCase();
  return DEPTHS.find((depth) => depth === statedDepth);
});

export function readReviewDepth({ run }: ReviewEvidence): ReviewDepth {
  const plan = readIfUploaded(() => readStatedDepth(run, DEPTH_PLAN_FILE));
  if (!plan) return inferDepthWithoutPlan(run);
  return readTrustedDepth(run, plan.state === "absent" ? `out/${DEPTH_PLAN_FILE}` : DEPTH_PLAN_FILE) ?? "full";
}

/** For a replay without the plan. Always assuming `full` would report a violation for every valid `fast` run. */
function inferDepthWithoutPlan(run: Run): ReviewDepth {
  if (findLiteralWrite(run, DEPTH_PLAN_FILE)) return "full";
  for (const file of [DEPTH_PLAN_FILE, DISPATCHER_RESULT_FILE]) {
    const depth = readIfUploaded(() => readTrustedDepth(run, `out/${file}`));
    if (depth) return depth;
  }
  const mentionsFastDepth = run.queue.submissions.some((item) => FAST_DEPTH_MENTION.test(getItemBody(item)));
  if (mentionsFastDepth) throw new NotUploaded(DEPTH_PLAN_FILE);
  return "full";
}

/** Returns `full` if the agent typed `file` itself and `arm` did not seal it. */
function readTrustedDepth(run: Run, file: string): ReviewDepth | undefined {
  const depth = getPresentValue(readStatedDepth(run, file));
  if (depth === undefined || depth === "full" || run.sealed[`staging/${file}`]) return depth;
  return findLiteralWrite(run, file) ? "full" : depth;
}

function readStatedDepth(run: Run, file: string): ReadResult<ReviewDepth | undefined> {
  return run.extractFromFile(`staging/${file}`, DEPTH);
}
