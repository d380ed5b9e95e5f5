import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { defineEnumCodec, defineObjectCodec, STRING } from "../base/codec.ts";
import { UserError } from "../base/errors.ts";
import { requireValue, validateObject } from "../base/json-validation.ts";
import { LIMITS, MIB } from "../base/limits.ts";
import { formatList } from "../base/message-format.ts";
import { describeReadFailure, getPresentValue, toPresent } from "../base/read-result.ts";
import { TOOL_VERSION } from "../base/version.ts";
import { writeAtomically } from "../base/write.ts";
import type { Policy } from "../policy/policy.ts";
import { POLICY_CODEC } from "../policy/policy-codec.ts";
import type { Mode } from "../report/report.ts";
import type { InputName, SealState, Source } from "../run/source.ts";
import { parseJsonFile, readTextFile } from "../run/text-files.ts";

const ARMED_FILE = "armed.json";
const MAX_ARMED_BYTES = LIMITS.savedInputsBytes;

/** The text of each sealed input, by its `InputName`. */
export type SealedInputs = Readonly<Record<string, string>>;

/** What `arm` records before the agent starts. Only the release that wrote it reads it. */
export interface ArmedState {
  readonly toolVersion: string;
  readonly policy: Policy;
  readonly mode: Mode;
  readonly root: string;
  readonly staging?: string | undefined;
  /** The file to which gh-aw appends each post while the agent runs. */
  readonly rawQueue?: string | undefined;
  /** The settings files that have the guard's hooks. */
  readonly hookFiles?: readonly string[] | undefined;
  /** The values of the variables that identify the job. */
  readonly jobVariables?: Readonly<Record<string, string>> | undefined;
  readonly sealed: SealedInputs;
}

const ARMED_STATE_CODEC = defineObjectCodec<ArmedState>({
  toolVersion: ["toolVersion", defineEnumCodec<string>([TOOL_VERSION])],
  policy: ["policy", POLICY_CODEC],
  mode: ["mode", defineEnumCodec(["enforce", "observe"])],
  root: ["root", STRING],
  staging: ["staging", STRING.optional],
  rawQueue: ["rawQueue", STRING.optional],
  hookFiles: ["hookFiles", STRING.list.optional],
  jobVariables: ["jobVariables", STRING.record.optional],
  sealed: ["sealed", STRING.record],
});

export function writeArmedState(directory: string, state: ArmedState): void {
  const path = join(directory, ARMED_FILE);
  const bytes = Buffer.from(JSON.stringify(ARMED_STATE_CODEC.encode(state)));
  if (bytes.length > MAX_ARMED_BYTES) {
    const names = formatList(Object.keys(state.sealed));
    throw new UserError(
      `${path} would be over the limit of ${MAX_ARMED_BYTES / MIB} MiB. Reduce the size of ${names}.`,
    );
  }
  mkdirSync(directory, { recursive: true });
  writeAtomically(path, bytes);
}

export function readArmedState(directory: string): ArmedState {
  const path = join(directory, ARMED_FILE);
  const json = parseJsonFile(readTextFile(path, MAX_ARMED_BYTES));
  const state = validateObject(json, (fields) => {
    const decoded = ARMED_STATE_CODEC.decode(fields, "");
    // A policy without rules would pass every run.
    requireValue(decoded.policy.rules[0], "policy.rules", "a list of at least one rule");
    return decoded;
  });
  if (state.state === "present") return state.value;
  throw new UserError(
    `The gate is not armed: ${path} ${describeReadFailure(state)}. See the step that runs \`dispatch-gate arm\`.`,
  );
}

/** Returns an armed source that reads each input in `sealed` from its copy, even if the original was changed or deleted. */
export function applySeals(source: Source, sealed: SealedInputs): Source {
  const getSealState = (name: string, sealedText: string): SealState => {
    const current = source.read(name as InputName);
    if (current.state === "absent") return "deleted";
    return getPresentValue(current) === sealedText ? "intact" : "changed";
  };
  return {
    ...source,
    isArmed: true,
    sealed: Object.fromEntries(Object.entries(sealed).map(([name, text]) => [name, getSealState(name, text)])),
    read: (name) => (Object.hasOwn(sealed, name) ? toPresent(sealed[name] as string) : source.read(name)),
  };
}
