// Compares a policy with what the workflow provides: the engine's log and the item types.
import { deduplicate } from "../../base/collections.ts";
import { asObject } from "../../base/json.ts";
import { quote } from "../../base/message-format.ts";
import { suggestSpelling } from "../../base/spelling.ts";
import type { Policy } from "../../policy/policy.ts";
import { listItemTypes, needsLog } from "../../policy/rule-inputs.ts";
import { logReadable } from "../../presets/baseline/rules/log-readable.ts";
import { findJsonValues } from "../../transcript/answers/json-values.ts";
import { COPILOT } from "../../transcript/engines/copilot/engine.ts";
import { ENGINES } from "../../transcript/engines/registry.ts";
import { normalizeItemType } from "../../transcript/posts.ts";
import { describeLogObstacle } from "../engine-runtime.ts";
import type { GateCall } from "./gate-call.ts";
import type { Job, LockFile, Step } from "./lock-file.ts";
import { findEngineStep } from "./lock-file.ts";
import { isSandboxed } from "./pre-agent-steps.ts";
import type { LockFileProblem } from "./problems.ts";
import { createStepProblem } from "./problems.ts";
import { listStepCommands, replaceExpressions } from "./step-commands.ts";

const CONFIG_FILE = "safeoutputs/config.json";

export function* findPolicyProblems(
  lockFile: LockFile,
  check: GateCall,
  arm: GateCall | undefined,
  policy: Policy | undefined,
): Generator<LockFileProblem> {
  if (policy?.rules.every(({ severity }) => severity !== "block")) {
    yield createStepProblem(check.step, "policy-blocks-nothing", "uses a policy in which no rule blocks");
  }
  const mayNeedLog = policy?.rules.some((rule) => rule.severity !== "off" && needsLog(rule)) ?? true;
  const cause = mayNeedLog && describeUnavailableLog(lockFile, check, arm);
  if (cause) {
    yield createStepProblem(
      check.step,
      "log-unavailable",
      `${policy ? "needs" : "may need"} the engine's log, but ${cause}`,
    );
  }
}

/** `baseline` passes a run that has no log, so for it a log that cannot arrive is only a note. */
export function listLogNotes(
  lockFile: LockFile,
  check: GateCall,
  arm: GateCall | undefined,
  policy: Policy | undefined,
): string[] {
  const enabledRules = policy?.rules.filter(({ severity }) => severity !== "off") ?? [];
  const hasOptionalLog = enabledRules.some(({ uses }) => uses === logReadable.id) && !enabledRules.some(needsLog);
  const cause = hasOptionalLog && describeUnavailableLog(lockFile, check, arm);
  return cause ? [`The baseline preset will check only the queue, because ${cause}.`] : [];
}

/** Returns `undefined` if the lock file has no safe-outputs configuration in a known form. */
export function findItemTypeProblems({ jobs }: LockFile, policy: Policy): LockFileProblem[] | undefined {
  const configurations = jobs
    .flatMap(({ steps }) => steps)
    .map((step) => ({ line: step.line, types: listConfiguredTypes(step) }))
    .filter(({ types }) => types.length > 0);
  const line = configurations[0]?.line;
  if (line === undefined) return undefined;
  const configuredTypes = deduplicate(configurations.flatMap(({ types }) => types));
  return policy.rules.flatMap((rule) =>
    deduplicate(listItemTypes(rule).map(normalizeItemType))
      .filter((type) => !configuredTypes.includes(type))
      .map((type): LockFileProblem => {
        const suggestion = suggestSpelling(type, configuredTypes);
        const detail = `The rule ${rule.id} names the type ${quote(type)}, which the workflow lacks. ${suggestion}`;
        return { code: "policy-unknown-type", line, detail };
      }),
  );
}

/** Returns why the gate will not find the engine's log, or `undefined` if it will. */
function describeUnavailableLog(
  { agentJob, runtime }: LockFile,
  check: GateCall,
  arm: GateCall | undefined,
): string | undefined {
  if (!runtime || check.options.has("--transcript")) return undefined;
  const { engineId } = runtime;
  const engine = ENGINES.find(({ id }) => id === engineId);
  const obstacle = describeLogObstacle(runtime);
  if (obstacle) return obstacle;
  if (engine?.externalLogDirectory) return `the log of ${engineId} is outside --root, and --transcript is not set`;
  // `arm` sets the firewall's session directory itself.
  const isLogInsideFirewall = engine === COPILOT && !arm && doesFirewallHideSessions(agentJob);
  return isLogInsideFirewall ? `the log of ${engineId} stays inside the firewall` : undefined;
}

function doesFirewallHideSessions(agentJob: Job): boolean {
  const engineStep = findEngineStep(agentJob);
  if (!engineStep || !isSandboxed(engineStep)) return false;
  const setsSessionDirectory = ({ script, env }: Step): boolean =>
    /AWF_SESSION_STATE_DIR|--session-state-dir/.test(script) || "AWF_SESSION_STATE_DIR" in env;
  return !agentJob.steps.slice(0, engineStep.index + 1).some(setsSessionDirectory);
}

/** Depending on its version, gh-aw passes the configuration in a variable or writes it from a here-document. */
function listConfiguredTypes(step: Step): string[] {
  const { GH_AW_SAFE_OUTPUTS_CONFIG = "", GH_AW_SAFE_OUTPUTS_HANDLER_CONFIG = "" } = step.env;
  const commands = step.script.includes(CONFIG_FILE) ? listStepCommands(step) : [];
  const hereDocuments = commands.flatMap(({ stdin, outputFiles }) =>
    stdin?.kind === "text" && outputFiles.some((path) => path.endsWith(CONFIG_FILE)) ? stdin.text : [],
  );
  return [GH_AW_SAFE_OUTPUTS_CONFIG, GH_AW_SAFE_OUTPUTS_HANDLER_CONFIG, ...hereDocuments].flatMap((text) => {
    // An unquoted expression or variable is not valid JSON.
    const json = replaceExpressions(text).replace(/\$\{\w+\}/g, "0");
    const [configuration] = findJsonValues(json, []).values;
    return Object.keys(asObject(configuration)).map(normalizeItemType);
  });
}
