import { existsSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { deduplicate } from "../../base/collections.ts";
import type { JsonObject } from "../../base/json.ts";
import { asList, asObject, asText } from "../../base/json.ts";
import { getRelativeSegments } from "../../base/paths.ts";
import { DEFAULT_ROOT, FILES } from "../../run/file-names.ts";
import { COPILOT } from "../../transcript/engines/copilot/engine.ts";
import type { Engine } from "../../transcript/engines/engine.ts";
import { ENGINES } from "../../transcript/engines/registry.ts";
import { normalizeItemType } from "../../transcript/posts.ts";
import type { EngineRuntime } from "../engine-runtime.ts";
import { describeGuardObstacle, describeLogObstacle, MICRO_VM_RUNTIME } from "../engine-runtime.ts";
import { getRepositoryRoot } from "../repository.ts";
import { isReusableWorkflow } from "../triggers.ts";
import type { SubAgent } from "./sub-agents.ts";
import { listInlineAgents, listMentionedAgents } from "./sub-agents.ts";
import type { WorkflowFile } from "./workflow-file.ts";
import { NO_FRONTMATTER, readReferencedFile } from "./workflow-file.ts";

/** What a workflow and its local imports declare. */
export interface Workflow {
  readonly runtime: EngineRuntime;
  /** `undefined` for an engine that the gate does not know. */
  readonly engine: Engine | undefined;
  /** Why the engine will not run the guard's hooks, and why the gate will not get its log. */
  readonly guardObstacle: string | undefined;
  readonly logObstacle: string | undefined;
  readonly isReusable: boolean;
  /** The built-in item types that it can post. */
  readonly postingTypes: readonly string[];
  /** The frontmatter's key path for each job that posts. */
  readonly postingJobPaths: readonly (readonly string[])[];
  readonly subAgents: readonly SubAgent[];
  /** It has the path in which the review protocol stages answers. */
  readonly namesStagingDirectory: boolean;
  readonly imports: readonly WorkflowFile[];
  /** The imports that are missing or in another repository. */
  readonly unresolvedImports: readonly string[];
}

/** The keys of `engine` that do not name an engine, as `pi` does in `engine: { pi: … }`. */
const ENGINE_SETTING =
  /^(?:agent|args|auth|bare|command|concurrency|config|env|extensions|harness|mcp|model|provider|runtime|version|\w+-.*)$/;
/** `safe-outputs` mixes types with settings such as `github-token`. The types that post start with a verb. */
const POSTING_KEY =
  /^(?:add|approve|assign|autofix|call|close|create|dismiss|dispatch|hide|link|mark|merge|push|remove|replace|reply|resolve|set|submit|unassign|update)_/;
const IMPORT_LINE = /^(?:\{\{#(runtime-)?import|@include|@import)(\??)[: \t]+([^\s}]+)/gm;

export function readWorkflow(mainFile: WorkflowFile): Workflow {
  const repositoryRoot = getRepositoryRoot(mainFile.path);
  const { files, unresolvedImports } = resolveImports(mainFile, repositoryRoot);
  const frontmatters = files.map(({ frontmatter }) => frontmatter);
  const engineSettings = frontmatters.map(readEngineSettings).find(({ id }) => id) ?? {};
  const runtime = {
    // gh-aw's default engine is Copilot CLI.
    engineId: (asText(engineSettings.id) ?? COPILOT.id).trim().toLowerCase(),
    isBare: engineSettings.bare === true,
    isInMicroVm: frontmatters.some(({ sandbox }) => asObject(asObject(sandbox).agent).runtime === MICRO_VM_RUNTIME),
  };
  const outputSections = frontmatters.map((frontmatter) => asObject(frontmatter["safe-outputs"]));
  // A file's keys override those of its imports.
  const outputs: JsonObject = Object.assign({}, ...outputSections.toReversed());
  const enabledTypes = Object.keys(outputs).flatMap((key) => (outputs[key] === false ? [] : normalizeItemType(key)));
  const postingTypes = enabledTypes.filter((type) => POSTING_KEY.test(type));
  const customJobIds = deduplicate(outputSections.flatMap(({ jobs }) => Object.keys(asObject(jobs))));
  return {
    runtime,
    engine: ENGINES.find(({ id }) => id === runtime.engineId),
    guardObstacle: describeGuardObstacle(runtime),
    logObstacle: describeLogObstacle(runtime),
    isReusable: isReusableWorkflow(mainFile.frontmatter),
    postingTypes,
    postingJobPaths: [
      ...(hasSafeOutputsJob(outputs, enabledTypes) ? [["jobs", "safe_outputs"]] : []),
      ...(enabledTypes.includes("upload_asset") ? [["jobs", "upload_assets"]] : []),
      ...customJobIds.map((id) => ["safe-outputs", "jobs", id]),
    ],
    subAgents: [
      ...files.flatMap(listInlineAgents),
      ...listMentionedAgents(files, repositoryRoot, asText(engineSettings.agent)),
    ],
    namesStagingDirectory: files.some(({ yaml, body }) => (yaml + body).includes(`${DEFAULT_ROOT}/${FILES.staging}`)),
    imports: files.slice(1),
    unresolvedImports,
  };
}

/** Returns the settings in any form of `engine`, with the engine's name as `id`. */
function readEngineSettings({ engine }: JsonObject): JsonObject {
  const settings = asObject(engine);
  const id = asText(engine) ?? asText(settings.id) ?? asText(asObject(settings.runtime).id);
  if (id) return { ...settings, id };
  const key = Object.keys(settings).find((name) => !ENGINE_SETTING.test(name));
  return key ? { ...asObject(settings[key]), id: key } : {};
}

/** gh-aw rejects a condition on a job that it does not generate. It nearly always generates this one, for its defaults. */
function hasSafeOutputsJob(outputs: JsonObject, enabledTypes: readonly string[]): boolean {
  const hasDiagnostics = outputs["missing-tool"] !== false || outputs["missing-data"] !== false;
  const hasHandler = enabledTypes.some(
    (type) => POSTING_KEY.test(type) || /^(?:scripts|actions|upload_artifact)$/.test(type),
  );
  const hasOwnJob = enabledTypes.includes("jobs") || enabledTypes.includes("upload_asset");
  const hasDefaultIssue = !hasOwnJob && outputs["create-issue"] !== false;
  return hasDiagnostics || hasHandler || hasDefaultIssue;
}

/** Returns `mainFile` and then its imports, transitively. */
function resolveImports(
  mainFile: WorkflowFile,
  repositoryRoot: string,
): { files: WorkflowFile[]; unresolvedImports: string[] } {
  const filesByPath = new Map([[resolve(mainFile.path), mainFile]]);
  const unresolvedImports: string[] = [];
  const isLocalFile = (path: string): boolean =>
    getRelativeSegments(repositoryRoot, path) !== undefined && existsSync(path) && statSync(path).isFile();
  // The iteration also visits the entries that it adds.
  for (const importer of filesByPath.values()) {
    const directories = [
      dirname(importer.path),
      dirname(mainFile.path),
      repositoryRoot,
      join(repositoryRoot, ".github"),
    ];
    for (const { specifier, isOptional, isBodyOnly } of listImports(importer)) {
      const path = directories.map((directory) => join(directory, specifier.replace(/#.*/, ""))).find(isLocalFile);
      if (!path && !isOptional) unresolvedImports.push(specifier);
      if (!path || filesByPath.has(resolve(path))) continue;
      filesByPath.set(resolve(path), { ...readReferencedFile(path), ...(isBodyOnly && NO_FRONTMATTER) });
    }
  }
  return { files: [...filesByPath.values()], unresolvedImports: deduplicate(unresolvedImports) };
}

/** A runtime import adds only its body, because gh-aw reads it after it has compiled the workflow. */
function listImports({
  frontmatter,
  body,
}: WorkflowFile): { specifier: string; isOptional?: boolean; isBodyOnly?: boolean }[] {
  const frontmatterImports = asList(asObject(frontmatter.imports).aw ?? frontmatter.imports).map((entry) => ({
    specifier: asText(asObject(entry).path ?? asObject(entry).uses ?? entry) ?? "",
  }));
  const bodyImports = Array.from(body.matchAll(IMPORT_LINE), ([, runtimePrefix, marker, specifier = ""]) => ({
    specifier,
    isOptional: marker === "?",
    isBodyOnly: runtimePrefix !== undefined,
  }));
  return [...frontmatterImports, ...bodyImports];
}
