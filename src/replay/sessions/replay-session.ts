import { dirname, relative } from "node:path";
import { describeReadFailure, toPresent } from "../../base/read-result.ts";
import type { Policy } from "../../policy/policy.ts";
import { getPresetPolicy } from "../../policy/policy.ts";
import type { Verdict } from "../../policy/verdict.ts";
import { addErrors } from "../../policy/verdict.ts";
import { createDiskSource } from "../../run/disk-source.ts";
import { NO_QUEUE } from "../../run/queue.ts";
import type { Source } from "../../run/source.ts";
import { parseLogs } from "../../transcript/log-parser.ts";
import type { Transcript } from "../../transcript/model.ts";
import { END_OF_LOG } from "../../transcript/model.ts";
import { DownloadError } from "../download-error.ts";
import type { Replay } from "../replay.ts";
import { createFailedReplay, UNDECIDED_RULE } from "../replay.ts";
import { evaluateWithLastMessage } from "./last-message.ts";
import type { SessionLocation } from "./session-index.ts";
import { openLog } from "./session-index.ts";

let defaultPolicy: Policy | undefined;

/** Returns one replay for each of `policies`, in which `undefined` means `baseline`. It never throws. */
export async function replaySession(
  session: SessionLocation,
  policies: readonly (Policy | undefined)[],
  options: Pick<Source, "omitsSummaryVerdicts"> = {},
): Promise<Replay[]> {
  defaultPolicy ??= getPresetPolicy("baseline");
  const resolvedPolicies = policies.map((policy) => policy ?? (defaultPolicy as Policy));
  try {
    const transcript = await readTranscript(session);
    const source = { ...(await createDiskSource(NO_QUEUE, {}, toPresent(transcript))), ...options };
    return resolvedPolicies.map((policy) =>
      toReplay(session, transcript, policy, evaluateWithLastMessage(source, policy)),
    );
  } catch (thrown) {
    return resolvedPolicies.map((policy) => createFailedReplay(thrown, policy));
  }
}

async function readTranscript({ path, logPaths }: SessionLocation): Promise<Transcript> {
  const logs = logPaths.map((logPath) => ({ name: relative(dirname(path), logPath), open: () => openLog(logPath) }));
  const transcript = await parseLogs(logs);
  if (transcript.state === "present") return transcript.value;
  const message = `${path} ${describeReadFailure(transcript)}. Pass a session's log, or a downloaded run.`;
  throw new DownloadError("the file is not a readable session log", message);
}

/** A violation stands in a damaged log, but a pass does not. A session that is still running only lacks its end. */
function toReplay({ path }: SessionLocation, { integrityError }: Transcript, policy: Policy, verdict: Verdict): Replay {
  const isDamaged = integrityError !== undefined && integrityError.order !== END_OF_LOG;
  const isUnprovenPass = isDamaged && verdict.outcome === "pass";
  const finalVerdict = isUnprovenPass
    ? addErrors(verdict, [`The log is not intact: ${integrityError.reason}.`])
    : verdict;
  const errorCategory = isDamaged ? "the log is damaged" : UNDECIDED_RULE;
  return {
    verdict: finalVerdict,
    policy,
    isPartial: isDamaged,
    errorCategory: finalVerdict.outcome === "error" ? errorCategory : undefined,
    recorded: undefined,
    report: undefined,
    matchesRecorded: undefined,
    download: undefined,
    sessionPath: path,
  };
}
