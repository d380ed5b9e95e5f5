import { basename, dirname, resolve } from "node:path";
import type { Directory } from "../../base/directory.ts";
import { asScalarText, asTime } from "../../base/json.ts";
import { truncate } from "../../base/message-format.ts";
import { readOptionalObject } from "../../run/text-files.ts";
import { findInfoPath } from "../layout.ts";
import type { SessionLocation } from "../sessions/session-index.ts";

const MAX_INFO_LENGTH = 200;
const RUN_URL_PATH = /^[\w-]+\/[\w.-]+\/actions\/runs\/\d+$/;

/** The metadata in gh-aw's `aw_info.json`, or at the start of a session's log. */
export interface RunInfo {
  readonly kind: "run" | "session";
  readonly runId: string | undefined;
  readonly attempt: string | undefined;
  readonly repository: string | undefined;
  /** For a session, its project's directory. */
  readonly workflow: string | undefined;
  readonly engine: string | undefined;
  /** In ISO 8601. */
  readonly createdAt: string | undefined;
  /** The run's page on GitHub. */
  readonly url: string | undefined;
}

export function readRunInfo(run: Directory | undefined): RunInfo {
  const path = run && findInfoPath(run);
  const info = path ? readOptionalObject(run, path) : {};
  const runId = toInfoText(info.run_id);
  const repository = toInfoText(info.repository);
  const urlPath = `${repository}/actions/runs/${runId}`;
  return {
    kind: "run",
    runId,
    attempt: toInfoText(info.run_attempt),
    repository,
    workflow: toInfoText(info.workflow_name),
    engine: toInfoText(info.engine_id),
    createdAt: toIsoTime(asTime(info.created_at)),
    url: RUN_URL_PATH.test(urlPath) ? `https://github.com/${urlPath}` : undefined,
  };
}

/** Without a working directory in the log, the project is the directory in which the engine keeps the log. */
export function toSessionInfo({ path, head }: SessionLocation): RunInfo {
  return {
    kind: "session",
    runId: toInfoText(head.sessionId),
    attempt: undefined,
    repository: undefined,
    workflow: head.engineId && toInfoText(head.workingDirectory ?? getProjectName(path)),
    engine: head.engineId,
    createdAt: toIsoTime(head.startTime),
    url: undefined,
  };
}

/** Gemini CLI keeps a project's logs in `PROJECT/chats`. */
function getProjectName(logPath: string): string {
  const directory = dirname(resolve(logPath));
  return basename(basename(directory) === "chats" ? dirname(directory) : directory);
}

/** Returns the same key for every download of one attempt of a run, or `undefined` if `info` does not identify it. */
export function getRunKey({ repository, runId, attempt = "1" }: RunInfo): string | undefined {
  return repository && runId && `${repository.toLowerCase()}\n${runId}\n${attempt}`;
}

function toInfoText(value: unknown): string | undefined {
  return truncate(asScalarText(value) ?? "", MAX_INFO_LENGTH) || undefined;
}

function toIsoTime(time: number | undefined): string | undefined {
  const date = new Date(time ?? Number.NaN);
  const year = date.getUTCFullYear();
  return year >= 1970 && year <= 9999 ? date.toISOString() : undefined;
}
