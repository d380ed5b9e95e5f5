import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { evaluatePolicy } from "../../src/policy/evaluate-policy.ts";
import { getPresetPolicy } from "../../src/policy/policy.ts";
import { createDiskSource } from "../../src/run/disk-source.ts";
import { toQueue } from "../../src/run/queue.ts";
import { arbitraryRun } from "../support/arbitrary-runs.ts";
import { toFileContent } from "../support/build.ts";
import {
  checkFiles,
  createTempDirectory,
  listCodes,
  readJson,
  readUploadedFiles,
  replayUploadedFiles,
  runCli,
} from "../support/cli.ts";

/** Of the types that the arbitrary runs queue, those that gh-aw does not post. */
const NON_POSTING_TYPES = ["noop", "upload_artifact"];

const readBytes = (...path) => readFileSync(join(...path));

test("on any run: nothing throws, a pass changes no byte, a block strips and saves, and a second check agrees", async () => {
  const outcomes = new Set();
  await fc.assert(
    fc.asyncProperty(arbitraryRun, async (files) => {
      const original = Buffer.from(toFileContent(files["agent_output.json"]));
      const { root, outcome, codes, rules, errors } = await checkFiles(files);
      outcomes.add(outcome);
      expect(rules.filter(({ status }) => status === "errored")).toEqual([]);
      expect(errors.filter((error) => !error.startsWith("The queue"))).toEqual([]);
      const queueAfterCheck = readBytes(root, "agent_output.json");

      const second = (await runCli(["--root", root, "--format", "json"])).parseJson();
      expect([second.outcome, listCodes(second.violations), readBytes(root, "agent_output.json")]).toEqual([
        outcome,
        codes,
        queueAfterCheck,
      ]);
      expect(outcome === "pass" ? queueAfterCheck : readBytes(root, "agent/agent_output.pre-gate.json")).toEqual(
        original,
      );
      const keptItems = (files["agent_output.json"].items ?? []).filter((item) =>
        NON_POSTING_TYPES.includes(item?.type),
      );
      if (outcome !== "pass") expect(readJson(root, "agent_output.json").items).toEqual(keptItems);
    }),
  );
  expect(outcomes).toEqual(new Set(["pass", "block", "error"]));
});

test("on any run, a replay of the uploaded files gives the check's verdict", async () => {
  const policy = fc.constantFrom(
    "version: 1\nextends: review",
    "version: 1\nextends: tasks",
    "version: 1\nrules: [{id: a, ran: {agents: [correctness-reviewer]}}, {id: b, when: {file: rereview.json, pointer: /keptBlockingCount, at-least: 2}, staged: {agents: [holistic]}}]",
    "version: 2",
  );
  const mode = fc.constantFrom("enforce", "observe", "enforse");
  await fc.assert(
    fc.asyncProperty(arbitraryRun, policy, mode, async (files, text, DISPATCH_GATE_MODE) => {
      const report = await checkFiles({ ...files, "policy.yml": text }, [], { DISPATCH_GATE_MODE });
      const replayWithLog = (
        await runCli(["replay", createTempDirectory(readUploadedFiles(report.root)), "--format", "json"])
      ).parseJson();
      const { outcome, violations, warnings, dispatches, required } = report;
      const isEvaluated = report.rules.length > 0;
      for (const replay of [replayWithLog, await replayUploadedFiles(report.root)]) {
        expect(replay).toMatchObject({
          outcome,
          violations,
          warnings,
          dispatches,
          required,
          // Without a valid policy and queue, the replay has no evaluation to compare with the report.
          agrees: isEvaluated ? true : null,
          partial: false,
        });
      }
      if (!isEvaluated) return;
      // A replay shows the report if it has one, so only a download without it tests the saved inputs in detail.
      const download = {
        ...readUploadedFiles(report.root),
        "agent/agent/dispatch-gate.json": undefined,
        "agent/agent-stdio.log": undefined,
      };
      const evaluated = (await runCli(["replay", createTempDirectory(download), "--format", "json"])).parseJson();
      expect(evaluated).toMatchObject({ outcome, violations, warnings, dispatches, required });
    }),
  );
});

test("no result depends on the order of the rules", async () => {
  const policy = getPresetPolicy("review");
  const serializeSorted = (list) => list.map((entry) => JSON.stringify({ ...entry, ruleId: undefined })).sort();
  await fc.assert(
    fc.asyncProperty(
      arbitraryRun,
      fc.shuffledSubarray(policy.rules, { minLength: policy.rules.length }),
      async (files, rules) => {
        const source = await createDiskSource(toQueue(files["agent_output.json"]), {
          root: createTempDirectory(files),
        });
        const [ordered, shuffled] = [policy, { ...policy, rules }].map((variant) => evaluatePolicy(source, variant));
        for (const key of ["violations", "warnings", "rules", "requiredRoles"])
          expect(serializeSorted(shuffled[key])).toEqual(serializeSorted(ordered[key]));
        expect(shuffled.summary).toEqual(ordered.summary);
      },
    ),
  );
});
