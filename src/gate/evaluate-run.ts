import { existsSync } from "node:fs";
import { DiskDirectory } from "../base/disk.ts";
import { formatErrorMessage } from "../base/errors.ts";
import { asObject } from "../base/json.ts";
import { evaluatePolicy } from "../policy/evaluate-policy.ts";
import { listKeptTypes } from "../policy/kept-types.ts";
import type { Policy } from "../policy/policy.ts";
import { POLICY_CODEC } from "../policy/policy-codec.ts";
import type { Verdict } from "../policy/verdict.ts";
import { addErrors, addNotes, createErrorVerdict, listViolationCodes } from "../policy/verdict.ts";
import type { RecordedVerdict } from "../report/recorded-verdict.ts";
import {
  isWeakerThanRecorded,
  readRecordedVerdict,
  restoreRecordedVerdict,
  restoreReportVerdict,
} from "../report/recorded-verdict.ts";
import type { PolicyIdentity } from "../report/report.ts";
import { POLICY_IDENTITY_CODEC } from "../report/report-codec.ts";
import type { DiskSourceOptions } from "../run/disk-source.ts";
import { createDiskSource } from "../run/disk-source.ts";
import type { QueueFile } from "../run/queue-file.ts";
import { findOriginalQueue, readQueueFile } from "../run/queue-file.ts";
import { serializeSavedInputs } from "../run/saved-inputs-writer.ts";
import type { Source } from "../run/source.ts";
import type { SealedInputs } from "./armed.ts";
import { applySeals } from "./armed.ts";
import type { GatePaths } from "./gate-paths.ts";
import { readSavedQueues } from "./saved-queue.ts";

const QUEUE_REMEDY = "Run the gate after gh-aw's ingest step, and check --root and --queue.";

export interface EvaluationSettings extends GatePaths, Omit<DiskSourceOptions, "root"> {
  /** The name to report if `loadPolicy` throws. */
  readonly policyName: string;
  loadPolicy(): Policy | Promise<Policy>;
  readonly sealed?: SealedInputs | undefined;
  /** The errors found before the evaluation, such as an invalid mode. With one, the outcome cannot be `pass`. */
  readonly setupErrors: readonly string[];
}

export interface RunEvaluation {
  readonly verdict: Verdict;
  readonly policy: PolicyIdentity;
  /** The posting types that survive a block. There are none unless the policy was evaluated on the original. */
  readonly keepTypes: readonly string[] | undefined;
  /** The queue as it was on disk when the evaluation began. */
  readonly queueFile: QueueFile;
  /** The queue as the agent left it. If `queueFile` is stripped, this is the saved queue that matches its stamp. */
  readonly originalQueue: QueueFile | undefined;
  /** `undefined` if an earlier check withheld the run, because that check's saved inputs are kept. */
  readonly serializeInputs?: () => string;
}

/** Evaluates a run on disk and changes nothing. It never throws: any failure becomes an `error` verdict. */
export async function evaluateRun(settings: EvaluationSettings): Promise<RunEvaluation> {
  const queueFile = readQueueFile(settings.queuePath);
  const originalQueue = queueFile.stamp ? findOriginalQueue(queueFile.stamp, readSavedQueues(settings)) : queueFile;
  const setupErrors = [...settings.setupErrors];
  let policy: Policy | undefined;
  let source: Source | undefined;
  let verdict = createErrorVerdict(
    ...(originalQueue?.errorMessage ? [`${originalQueue.errorMessage} ${QUEUE_REMEDY}`] : []),
  );

  try {
    policy = await settings.loadPolicy();
    if (originalQueue?.queue) {
      source = await createDiskSource(originalQueue.queue, settings);
      if (settings.sealed) source = applySeals(source, settings.sealed);
      verdict = evaluatePolicy(source, policy);
    }
  } catch (thrown) {
    setupErrors.push(formatErrorMessage(thrown));
  }
  verdict = addErrors(verdict, setupErrors);
  if (settings.ledger && !existsSync(settings.ledger)) {
    verdict = addNotes(verdict, [`The ledger ${settings.ledger} does not exist, so it has no open dispatch.`]);
  }

  const identity = policy ?? { name: settings.policyName, sha256: undefined };
  const keepTypes = policy && originalQueue?.queue && listKeptTypes(policy, verdict.violations, originalQueue.queue);
  const evaluation = { verdict, policy: { ...identity, keepTypes }, keepTypes, queueFile, originalQueue };
  const recorded = queueFile.stamp && readRecordedVerdict(new DiskDirectory(settings.reportDirectory), queueFile);
  if (recorded) return mergeRecordedVerdict(evaluation, recorded);

  const serializeInputs = (): string => {
    const storedPolicy = asObject(policy ? POLICY_CODEC.encode(policy) : POLICY_IDENTITY_CODEC.encode(identity));
    return serializeSavedInputs(
      { queueSize: originalQueue?.size, policy: storedPolicy, setupErrors },
      source,
      verdict.reads,
    );
  };
  return { ...evaluation, serializeInputs };
}

/** A second check never undoes a block, and keeps the findings of the check that withheld the run. */
function mergeRecordedVerdict(evaluation: RunEvaluation, recorded: RecordedVerdict): RunEvaluation {
  const { verdict, originalQueue } = evaluation;
  const { report } = recorded;
  const explanation = originalQueue
    ? `A second check never undoes a block. To evaluate the run again, copy ${originalQueue.path} over the queue.`
    : "No saved queue matches the queue's stamp, so the run was not evaluated again.";
  const restored = report
    ? { ...restoreReportVerdict(report), notes: [explanation] }
    : restoreRecordedVerdict(recorded, explanation);
  if (!originalQueue || isWeakerThanRecorded(verdict, recorded)) {
    const policy = report?.policy ?? evaluation.policy;
    return { ...evaluation, policy, verdict: addNotes(restored, originalQueue ? verdict.errors : []) };
  }
  const newCodes = listViolationCodes(verdict);
  const earlierViolations = restored.violations.filter(({ code }) => !newCodes.includes(code));
  return { ...evaluation, verdict: { ...verdict, violations: [...earlierViolations, ...verdict.violations] } };
}
