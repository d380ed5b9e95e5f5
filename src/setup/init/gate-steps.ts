// Finds the gate's steps in a frontmatter, whether `init` or the user wrote them.
import type { JsonObject } from "../../base/json.ts";
import { asList, asObject, asText } from "../../base/json.ts";
import { FILES } from "../../run/file-names.ts";
import { isFetchStep, listGateCalls } from "../doctor/gate-call.ts";
import type { Step } from "../doctor/lock-file.ts";
import { toStep } from "../doctor/lock-file.ts";
import { ARM_STEP_NAME, CHECK_STEP_NAME, UPLOAD_STEP_NAME } from "./steps.ts";
import type { KeyPath } from "./yaml-editor.ts";

export interface FrontmatterStep extends Step {
  readonly keyPath: KeyPath;
}

export interface GateSteps {
  readonly arm: FrontmatterStep | undefined;
  /** `arm`, or else a step that only fetches the gate. */
  readonly install: FrontmatterStep | undefined;
  readonly check: FrontmatterStep | undefined;
  readonly upload: FrontmatterStep | undefined;
}

const FIRST_RELEASE_STEP_NAME = "Install dispatch-gate";
/** The script of the gate in Khan/actions, which this one replaces. */
export const KHAN_GATE_SCRIPT = "dispatch-gate.ts";

/** Returns the steps that the frontmatter adds to the agent job, in order. */
export function listSteps(frontmatter: JsonObject): FrontmatterStep[] {
  return ["pre-steps", "steps", "pre-agent-steps", "post-steps"].flatMap((key) =>
    asList(frontmatter[key]).map((step, index) => ({ ...toStep(asObject(step), index), keyPath: [key, index] })),
  );
}

export function findGateSteps(steps: readonly FrontmatterStep[]): GateSteps {
  const isPostStep = ({ keyPath }: FrontmatterStep): boolean => keyPath[0] === "post-steps";
  const postSteps = steps.filter(isPostStep);
  const preSteps = steps.filter((step) => !isPostStep(step));
  const arm = preSteps.find((step) => step.name === ARM_STEP_NAME || runsCommand(step, "arm"));
  return {
    arm,
    install: arm ?? preSteps.find((step) => step.name === FIRST_RELEASE_STEP_NAME || isFetchStep(step)),
    check: postSteps.find((step) => step.name === CHECK_STEP_NAME || runsCommand(step, "check")),
    upload: postSteps.find(
      ({ name, inputs }) => name === UPLOAD_STEP_NAME || asText(inputs.path)?.includes(FILES.report),
    ),
  };
}

function runsCommand(step: Step, name: string): boolean {
  return listGateCalls([step]).some(
    ({ commandName, program }) => commandName === name && !program.endsWith(KHAN_GATE_SCRIPT),
  );
}
