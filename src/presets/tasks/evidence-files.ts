// opencode-swarm's `evidence/<task id>.json`, which has an entry for each gate that the task passed.
import { defineEnumCodec, defineObjectCodec, NUMBER, STRING } from "../../base/codec.ts";
import { deduplicate } from "../../base/collections.ts";
import { asList, asObject, asText, asTime, getOwnField, isObject } from "../../base/json.ts";
import type { ReadResult } from "../../base/read-result.ts";
import { mapResult, toPresent } from "../../base/read-result.ts";
import { defineJsonExtract } from "../../run/extract.ts";
import type { Run } from "../../run/run.ts";
import type { TaskEvidence } from "./evidence-status.ts";
import type { PlanStart } from "./plan-start.ts";
import { readPlanStart } from "./plan-start.ts";
import { toTaskId } from "./task-ids.ts";
import type { TaskRole } from "./task-verdict-parser.ts";
import { TASK_ROLES } from "./task-verdict-parser.ts";

export const EVIDENCE_DIRECTORY = "evidence";
/** This gate counts for both roles, and is the only one with a verdict. */
const COUNCIL_SWARM_GATE = "council";

export interface FileEvidence {
  readonly items: readonly TaskEvidence[];
  /** `undefined` if the file does not override the configured roles. */
  readonly requiredRoles: readonly TaskRole[] | undefined;
  /** The gates that the file requires instead of the roles, and has no entry for. */
  readonly missingSwarmGates: readonly string[];
}

interface SwarmGateEntry {
  readonly name: string;
  readonly time: number | undefined;
}

/** The fields of a swarm evidence file that the rule uses. */
interface EvidenceFile {
  readonly gates: readonly SwarmGateEntry[];
  /** Only the roles, if the file requires any. */
  readonly requiredGates: readonly string[];
  /** `undefined` unless the council's verdict fails the task. */
  readonly councilVerdict: "REJECTED" | "UNREADABLE" | undefined;
}

const EVIDENCE_FILE_CODEC = defineObjectCodec<EvidenceFile>({
  gates: ["gates", defineObjectCodec<SwarmGateEntry>({ name: ["name", STRING], time: ["time", NUMBER.optional] }).list],
  requiredGates: ["requiredGates", STRING.list],
  councilVerdict: ["councilVerdict", defineEnumCodec(["REJECTED", "UNREADABLE"]).optional],
});

export function getEvidencePath(taskId: string): string {
  return `${EVIDENCE_DIRECTORY}/${taskId}.json`;
}

/** Returns the paths in the evidence directory. A link is included, so that reading it reports an error. */
export function listEvidenceFiles(run: Run): ReadonlySet<string> {
  const names = run.listDirectory(EVIDENCE_DIRECTORY);
  return new Set(names.map((name) => `${EVIDENCE_DIRECTORY}/${name.replace(/@$/, "")}`));
}

/** The value is `undefined` if the file's own `taskId` is not `taskId`. */
export function readFileEvidence(
  run: Run,
  taskId: string,
  configuredRoles: readonly TaskRole[],
): ReadResult<FileEvidence | undefined> {
  const extract = defineJsonExtract("task gates", EVIDENCE_FILE_CODEC.nullable, (json) => toEvidenceFile(json, taskId));
  return mapResult(run.extractFromFile(`staging/${getEvidencePath(taskId)}`, extract), (file) =>
    toPresent(file && toFileEvidence(removeStaleGates(file, taskId, readPlanStart(run)), taskId, configuredRoles)),
  );
}

function toEvidenceFile(json: unknown, taskId: string): EvidenceFile | undefined {
  const fields = asObject(json);
  if (toTaskId(fields.taskId) !== taskId) return undefined;
  const entries = asObject(fields.gates);
  const listedGates = asList(fields.required_gates).map((name) => asText(name) ?? "");
  const listedRoles = TASK_ROLES.filter((role) => listedGates.includes(role));
  const requiredGates = listedRoles.length > 0 ? listedRoles : listedGates;
  return {
    gates: deduplicate([...TASK_ROLES, COUNCIL_SWARM_GATE, ...requiredGates]).flatMap((name) => {
      const entry = getOwnField(entries, name);
      return isObject(entry) ? { name, time: asTime(entry.timestamp) } : [];
    }),
    requiredGates,
    councilVerdict: parseCouncilVerdict(asObject(entries[COUNCIL_SWARM_GATE]).verdict),
  };
}

function parseCouncilVerdict(value: unknown): EvidenceFile["councilVerdict"] {
  const verdict = (asText(value ?? "APPROVE") ?? "").trim().toUpperCase();
  if (/^(?:APPROVED?|CONCERNS)$/.test(verdict)) return undefined;
  return verdict.startsWith("REJECT") ? "REJECTED" : "UNREADABLE";
}

/** Task ids repeat between plans, so an entry from before `planStart` is about another task. */
function removeStaleGates(file: EvidenceFile, taskId: string, planStart: PlanStart | undefined): EvidenceFile {
  if (!planStart || planStart.doneTaskIds.has(taskId)) return file;
  return { ...file, gates: file.gates.filter(({ time }) => time === undefined || time >= planStart.time) };
}

function toFileEvidence(file: EvidenceFile, taskId: string, configuredRoles: readonly TaskRole[]): FileEvidence {
  const { requiredGates } = file;
  const gateNames = new Set(file.gates.map(({ name }) => name));
  const council = file.gates.find(({ name }) => name === COUNCIL_SWARM_GATE);
  const verdict = council && file.councilVerdict;
  const items = TASK_ROLES.filter((role) => council || gateNames.has(role)).map(
    (role): TaskEvidence => ({
      role,
      verdict,
      source: "staged",
      location: getEvidencePath(taskId),
      attributedBy: "evidence-file",
      finishedAt: verdict && council?.time,
    }),
  );

  const requiresOnlyOtherGates = requiredGates.length > 0 && !TASK_ROLES.some((role) => requiredGates.includes(role));
  // A failing council verdict keeps the roles required, because it fails the task through them.
  if (requiresOnlyOtherGates && !verdict) {
    return { items, requiredRoles: [], missingSwarmGates: requiredGates.filter((name) => !gateNames.has(name)) };
  }
  const requiredRoles = configuredRoles.filter((role) => requiredGates.includes(role));
  return { items, requiredRoles: requiredRoles.length > 0 ? requiredRoles : undefined, missingSwarmGates: [] };
}
