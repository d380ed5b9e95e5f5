// Where `gh run download` and `gh aw logs` put the artifacts of a run.
import type { Directory } from "../base/directory.ts";
import { listChildren, walkDirectories } from "../base/directory.ts";
import { FILES } from "../run/file-names.ts";

export const ZIP_EXTENSION = /\.zip$/i;
/** Also matches compressed logs and Gemini CLI's earlier format, so that an audit counts them as unreadable. */
export const SESSION_LOG_NAME = /\.jsonl(?:\.gz|\.zst)?$|^session-.+\.json$/;

const AGENT_ARTIFACT = /^(?:.+-)?(?:agent|agent-artifacts|agent-output|agent-output-fallback)$/;
/** Allows only a hash as the prefix: in a directory of runs, `nightly-agent` is a run and not an artifact. */
const STRICT_AGENT_ARTIFACT = /^(?:[\da-f]+-)?(?:agent|agent-artifacts|agent-output|agent-output-fallback)$/;
/** The entries of a download besides the agent artifact. Some of them contain a copy of the queue. */
const OTHER_RUN_ENTRY =
  /^(?:gh-aw|tmp|review|out|sandbox|mcp-config|cache-memory|usage|(?:.+-)?(?:activation|aw-info|detection|logs))$/;
const INFO_ARTIFACT = /(?:^|-)(?:activation|aw-info)$/;

/** The entries that distinguish an agent artifact from a project that is named `agent`. */
const ARTIFACT_ENTRIES = [FILES.report, FILES.rawQueue, "agent-stdio.log", "gh-aw", "sandbox", "mcp-config"];

const REPORT_ARTIFACT = "dispatch-gate";
const LOG_ARTIFACT = "engine-logs";
const INFO_FILE = "aw_info.json";

/** Returns the directories of `run` that contain a queue. Each is a partial copy of `/tmp/gh-aw`. */
export function findQueueDirectories(run: Directory, artifactName = AGENT_ARTIFACT): Directory[] {
  // An audit calls this several times for each run, and `flatMap` is measurably slower than these loops.
  const directories: Directory[] = [];
  for (const artifact of [run, ...listChildren(run, (name) => artifactName.test(name))]) {
    for (const root of [artifact, artifact.getChild("gh-aw"), artifact.getChild("tmp")?.getChild("gh-aw")]) {
      if (root?.entries.has(FILES.queue)) directories.push(root);
    }
  }
  return directories;
}

/** Returns the artifact that docs/adopting.md adds for an engine whose log gh-aw does not upload. It has no queue. */
export function listLogArtifacts(run: Directory): Directory[] {
  return listChildren(run, isLogArtifactName);
}

export function isLogArtifactName(name: string): boolean {
  return name === LOG_ARTIFACT;
}

export function findOutputDirectory(roots: readonly Directory[]): Directory | undefined {
  for (const root of roots) {
    const out = root.getChild("out");
    const directory = out?.getChild("out") ?? root.getChild("safe-outputs-upload-artifacts")?.getChild("out") ?? out;
    if (directory) return directory;
  }
  return undefined;
}

export function findInfoPath(run: Directory): string | undefined {
  if (run.entries.has(INFO_FILE)) return INFO_FILE;
  const artifactName = [...run.entries.keys()].find(
    (name) => INFO_ARTIFACT.test(name) && run.getChild(name)?.entries.has(INFO_FILE),
  );
  return artifactName && `${artifactName}/${INFO_FILE}`;
}

export function isRunDirectory(directory: Directory): boolean {
  if (directory.entries.has(INFO_FILE) || directory.getChild("activation")?.entries.has(INFO_FILE)) return true;
  if (findQueueDirectories(directory, STRICT_AGENT_ARTIFACT).length > 0) return true;
  return findOutputDirectory([directory]) !== undefined && findQueueDirectories(directory).length > 0;
}

/** Whether `directory` has a run's artifacts and no queue. The logs of such a download must not pass as a session. */
export function isDownloadWithoutQueue(directory: Directory): boolean {
  const hasArtifact =
    directory.getChild(REPORT_ARTIFACT)?.entries.has(FILES.report) ||
    listLogArtifacts(directory).length > 0 ||
    listChildren(directory, (name) => STRICT_AGENT_ARTIFACT.test(name)).some(({ entries }) =>
      ARTIFACT_ENTRIES.some((name) => entries.has(name)),
    );
  return hasArtifact && findQueueDirectories(directory).length === 0;
}

/** Whether the entry `name` of a run's directory belongs to that run, regardless of its content. */
export function isPartOfRun(name: string): boolean {
  const stem = name.replace(ZIP_EXTENSION, "");
  return AGENT_ARTIFACT.test(stem) || OTHER_RUN_ENTRY.test(stem);
}

/** Yields `run` and its descendants, breadth first, without the other runs that were downloaded into it. */
export function walkRunDirectories(run: Directory): Iterable<Directory> {
  return walkDirectories(run, (directory, name) => isPartOfRun(name) || !isRunDirectory(directory));
}
