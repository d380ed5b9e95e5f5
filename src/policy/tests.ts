// Runs the `tests` of a policy file. Each test becomes a `Source`, so that it takes the same path as a real run.
import { deduplicate } from "../base/collections.ts";
import { ABSENT, toPresent } from "../base/read-result.ts";
import { toStagedInputName } from "../checks/staged-values.ts";
import { toQueue } from "../run/queue.ts";
import type { Source } from "../run/source.ts";
import { reduceEvents } from "../transcript/event-reducer.ts";
import type { PolicyTest } from "./document.ts";
import { evaluatePolicy } from "./evaluate-policy.ts";
import type { Policy } from "./policy.ts";
import { createTestEvents, toText } from "./test-events.ts";
import type { Verdict } from "./verdict.ts";
import { matchesOutcome } from "./verdict.ts";

export interface TestResult {
  readonly name: string;
  readonly expectedCodes: readonly string[];
  readonly verdict: Verdict;
  readonly hasPassed: boolean;
}

export function runTest(policy: Policy, test: PolicyTest): TestResult {
  const expectedCodes = test.expect === "pass" ? [] : deduplicate(test.expect);
  const verdict = evaluatePolicy(createTestSource(test), policy);
  const hasPassed = matchesOutcome(verdict, {
    outcome: test.expect === "pass" ? "pass" : "block",
    codes: expectedCodes,
  });
  return { name: test.name, expectedCodes, verdict, hasPassed };
}

/** Returns the ids of the rules that can block, and that report a violation in none of `results`. */
export function listUntestedRules(policy: Policy, results: readonly TestResult[]): string[] {
  const testedIds = new Set(results.flatMap(({ verdict }) => verdict.violations.map(({ ruleId }) => ruleId)));
  const untested = policy.rules.filter(({ id, severity }) => severity === "block" && !testedIds.has(id));
  return deduplicate(untested.map(({ id }) => id));
}

function createTestSource(test: PolicyTest): Source {
  const items = (test.queue ?? []).map((item) => (typeof item === "string" ? { type: item } : item));
  const queue = toQueue({ items });
  const files = new Map(
    Object.entries(test.staged ?? {}).map(([file, value]) => [toStagedInputName(file), toText(value)]),
  );
  const events = createTestEvents(test, queue).map((event, index) => ({
    event,
    logName: "test",
    line: index + 1,
    time: 0,
  }));
  return {
    queue,
    event: test.event,
    transcript: toPresent(reduceEvents(events)),
    read(name) {
      const text = files.get(name);
      return text === undefined ? ABSENT : toPresent(text);
    },
    list(directory) {
      const prefix = `staging/${directory}/`;
      const names = [...files.keys()].filter((name) => name.startsWith(prefix));
      return toPresent(deduplicate(names.map((name) => name.slice(prefix.length).replace(/\/.*/, "/"))));
    },
  };
}
