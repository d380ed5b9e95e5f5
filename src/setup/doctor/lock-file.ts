import { UserError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { asList, asObject, asScalarText, asText, isObject } from "../../base/json.ts";
import { parseYaml } from "../../base/yaml.ts";
import { ENGINES } from "../../transcript/engines/registry.ts";
import { isReusableWorkflow } from "../triggers.ts";
import { evaluateExpression } from "./expression.ts";

export interface Step {
  /** Its index in the job's steps. */
  readonly index: number;
  readonly line: number;
  readonly name: string;
  readonly id: string;
  readonly condition: string;
  readonly continuesOnError: boolean;
  readonly uses: string;
  readonly inputs: JsonObject;
  readonly script: string;
  /** The variables of the workflow, the job and the step, merged. */
  readonly env: Readonly<Record<string, string>>;
}

export interface Job {
  readonly id: string;
  readonly line: number;
  readonly condition: string;
  readonly needs: readonly string[];
  readonly continuesOnError: boolean;
  readonly canReadContents: boolean;
  readonly steps: readonly Step[];
}

/** A compiled gh-aw workflow. */
export interface LockFile {
  readonly jobs: readonly Job[];
  readonly agentJob: Job;
  readonly engineId: string | undefined;
  readonly isReusable: boolean;
}

const VALUES_IN_ENFORCE_MODE = new Map([["vars.dispatch_gate_mode", "enforce"]]);

export function parseLockFile(text: string, path: string): LockFile {
  const remedy = "Pass the .lock.yml that `gh aw compile` writes.";
  if (/\.md$/i.test(path)) throw new UserError(`${path} is a workflow's source. ${remedy}`);
  const { value, findLine } = parseYaml(text, path);
  const workflow = asObject(value);
  const jobs = Object.entries(asObject(workflow.jobs)).map(([id, definition]): Job => {
    const job = asObject(definition);
    const inheritedEnv = { ...asObject(workflow.env), ...asObject(job.env) };
    return {
      id,
      line: findLine(["jobs", id]),
      condition: asScalarText(job.if) ?? "",
      needs: [job.needs].flat().flatMap((name) => asText(name) ?? []),
      continuesOnError: mayContinueOnError(job),
      canReadContents: canReadContents(job.permissions ?? workflow.permissions),
      steps: asList(job.steps).map((step, index) =>
        toStep(asObject(step), index, findLine(["jobs", id, "steps", index]), inheritedEnv),
      ),
    };
  });
  const agentJob = jobs.find(({ id }) => id === "agent") ?? jobs.find(({ steps }) => steps.some(isIngestStep));
  if (!agentJob) throw new UserError(`${path} has no agent job. ${remedy}`);
  return { jobs, agentJob, engineId: detectEngineId(jobs, agentJob), isReusable: isReusableWorkflow(workflow) };
}

/** Whether gh-aw writes the queue in this step. */
export function isIngestStep({ id, name }: Step): boolean {
  return id === "collect_output" || /^(?:ingest agent output|write agent output placeholder)/i.test(name);
}

/** Returns the step that runs the agent. Some gh-aw versions run the engine again in the same job, to detect threats. */
export function findEngineStep({ steps }: Job): Step | undefined {
  return (
    steps.find(({ id }) => id === "agentic_execution") ??
    steps.find(({ name }) => /^execute .*\b(?:cli|codex)\b/i.test(name))
  );
}

function detectEngineId(jobs: readonly Job[], agentJob: Job): string | undefined {
  const declaredId = jobs.flatMap(({ steps }) => steps.map(({ env }) => env.GH_AW_INFO_ENGINE_ID)).find(Boolean);
  const stepName = findEngineStep(agentJob)?.name.toLowerCase();
  return declaredId ?? ENGINES.find(({ id }) => stepName?.includes(id))?.id;
}

/** Without a `permissions` mapping the repository's default applies, and every default can read contents. */
function canReadContents(permissions: unknown): boolean {
  return !isObject(permissions) || permissions.contents === "read" || permissions.contents === "write";
}

function toStep(step: JsonObject, index: number, line: number, inheritedEnv: JsonObject): Step {
  const variables = Object.entries({ ...inheritedEnv, ...asObject(step.env) });
  return {
    index,
    line,
    name: asText(step.name) ?? `step ${index + 1}`,
    id: asText(step.id) ?? "",
    condition: asScalarText(step.if) ?? "",
    continuesOnError: mayContinueOnError(step),
    uses: asText(step.uses) ?? "",
    inputs: asObject(step.with),
    script: asText(step.run) ?? "",
    env: Object.fromEntries(variables.map(([name, value]) => [name, asScalarText(value) ?? ""])),
  };
}

/** Whether `continue-on-error` can be true in enforce mode. */
function mayContinueOnError(jobOrStep: JsonObject): boolean {
  return evaluateExpression(asScalarText(jobOrStep["continue-on-error"]) ?? "false", VALUES_IN_ENFORCE_MODE) !== false;
}
