import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { BINARY } from "../support/cli.ts";
import {
  BLOCKING_FINDING,
  buildDispatchStep,
  buildPostStep,
  buildShellStep,
  buildStagingStep,
  createReviewerScript,
  GUARDED_ENGINES,
  isDenied,
  NO_FINDINGS,
  RAN_POLICY,
  ROLE,
  runReviewer,
  runWorkflow,
} from "./workflow.ts";

describe.for(GUARDED_ENGINES)("the guard on %s", (engine) => {
  const runGuardedWorkflow = (runOrchestrator, { answer = NO_FINDINGS, ...overrides } = {}) =>
    runWorkflow(engine, {
      guard: true,
      createScripts: (run) => ({
        runReview: createReviewerScript(answer),
        runOrchestrator: () => runOrchestrator(run),
      }),
      ...overrides,
    });

  describe.for(["MCP", "shell"])("posting by %s", (channel) => {
    const createConformingScript = (background) =>
      function* ({ root, driver }) {
        yield* runReviewer(driver, "runReview", background);
        yield buildStagingStep(root, NO_FINDINGS);
        yield buildPostStep("APPROVE", channel);
      };

    test.for(["foreground", "background"])("a conforming run in the %s is never denied", async (mode) => {
      const run = await runGuardedWorkflow(createConformingScript(mode === "background"));
      expect(run).toMatchObject({ outcome: "pass", denials: [], corrections: {}, items: [{ event: "APPROVE" }] });
      expect(run.hasFile("home/.claude/settings.json") || run.hasFile("home/.copilot/hooks/dispatch-gate.json")).toBe(
        false,
      );
    });

    test("a run that posts first is denied, dispatches, and posts once", async () => {
      const run = await runGuardedWorkflow(
        function* (context) {
          if (isDenied(yield buildPostStep("APPROVE", channel))) yield* createConformingScript(false)(context);
        },
        { fixtureName: channel === "MCP" && engine === "claude" ? "corrected" : "" },
      );
      expect(run).toMatchObject({
        outcome: "pass",
        items: [{ event: "APPROVE" }],
        corrections: { "correctness-missing": 1 },
      });
      expect(run.denials).toEqual([expect.stringContaining(`Dispatch ${ROLE} and wait for its answer`)]);
    });

    test("an approval despite a blocking finding is denied until the agent requests changes", async () => {
      const run = await runGuardedWorkflow(
        function* ({ root, driver }) {
          yield* runReviewer(driver);
          yield buildStagingStep(root, NO_FINDINGS);
          if (isDenied(yield buildPostStep("APPROVE", channel))) yield buildPostStep("REQUEST_CHANGES", channel);
        },
        { answer: BLOCKING_FINDING },
      );
      expect(run).toMatchObject({
        outcome: "pass",
        items: [{ event: "REQUEST_CHANGES" }],
        corrections: { "blocker-dropped": 1 },
      });
    });

    test("with a damaged armed directory, each call is allowed", async () => {
      const run = await runGuardedWorkflow(createConformingScript(false), {
        runAfterArm: (directory) => writeFileSync(`${directory}/temp/gh-aw/armed/armed.json`, "{"),
      });
      expect(run).toMatchObject({ outcome: "error", denials: [], items: [{ event: "APPROVE" }] });
    });

    test("with a damaged log, each call is allowed", async () => {
      const run = await runGuardedWorkflow(function* (context) {
        const truncatedRecord =
          engine === "claude" ? '{"type":"assistant","mess' : '{"type":"tool.execution_start","da';
        const log = engine === "claude" ? "agent-stdio.log" : "sandbox/agent/session-state/*/events.jsonl";
        yield buildShellStep("sleep 0.5");
        yield buildShellStep(`for log in ${context.root}/${log}; do echo '${truncatedRecord}' >> "$log"; done`);
        yield* createConformingScript(false)(context);
      });
      expect(run).toMatchObject({ outcome: "pass", denials: [], items: [{ event: "APPROVE" }] });
    });
  });

  test("a post while the reviewer still runs is denied, and passes after the wait", async () => {
    const run = await runGuardedWorkflow(
      function* ({ root }) {
        yield buildDispatchStep("runReview");
        yield buildStagingStep(root, NO_FINDINGS);
        if (!isDenied(yield buildPostStep("APPROVE"))) return;
        yield { action: "waitForAgent" };
        yield buildPostStep("APPROVE");
      },
      { answer: { text: NO_FINDINGS, delayMs: 4000 } },
    );
    expect(run).toMatchObject({
      outcome: "pass",
      items: [{ event: "APPROVE" }],
      denials: [expect.stringContaining("Wait for the answer")],
    });
  });

  test("an agent that stops after a denial is sent back, and is blocked if it still does nothing", async () => {
    const run = await runGuardedWorkflow(function* () {
      yield buildPostStep("APPROVE");
      yield { action: "postItem", type: "noop", fields: {} };
    });
    expect(run).toMatchObject({
      outcome: "block",
      codes: ["refusal-ignored"],
      corrections: { "correctness-missing": 1, "refusal-ignored": 2 },
    });
  });

  test("a dispatch and a post in one turn are denied, as the post-step would block them", async () => {
    const run = await runGuardedWorkflow(
      function* () {
        const steps = [buildDispatchStep("runReview", { background: false }), buildPostStep("APPROVE")];
        if (isDenied(yield { parallelSteps: steps })) yield buildPostStep("APPROVE");
      },
      { policy: RAN_POLICY },
    );
    expect(run).toMatchObject({ outcome: "pass", corrections: { reviewed: 1 }, items: [{ event: "APPROVE" }] });
  });

  test("a role that the engine does not have is reported as the workflow's fault", async () => {
    const run = await runGuardedWorkflow(
      function* () {
        yield buildDispatchStep("runReview", { role: "absent", background: false });
        if (isDenied(yield buildPostStep("APPROVE"))) yield { action: "postItem", type: "missing_tool", fields: {} };
      },
      { policy: RAN_POLICY.replace(ROLE, "absent") },
    );
    expect(run).toMatchObject({ outcome: "pass", denials: [expect.stringContaining("a fault of the workflow")] });
    expect(run.notes.join()).toContain("The engine has no sub-agent absent");
  });

  test("outside gh-aw, as a stop hook, it denies the stop until the reviewer has run", async () => {
    const command = `TMPDIR=.. node ${BINARY} guard --policy ../policy.yml`;
    const files =
      engine === "claude"
        ? { "home/.claude/settings.json": { hooks: { Stop: [{ hooks: [{ type: "command", command }] }] } } }
        : {
            "home/.copilot/hooks/stop.json": {
              version: 1,
              hooks: { agentStop: [{ type: "command", bash: command }] },
            },
          };
    const run = await runWorkflow(engine, {
      files,
      policy: RAN_POLICY,
      createScripts: ({ driver }) => ({
        runReview: createReviewerScript(NO_FINDINGS),
        *runOrchestrator() {
          if ((yield { text: "All done." }).includes("dispatch-gate denied this stop")) yield* runReviewer(driver);
        },
      }),
    });
    expect(run).toMatchObject({
      dispatches: [{ role: ROLE, status: "finished" }],
      denials: [expect.stringContaining(`Dispatch ${ROLE}`)],
    });
  });
});
