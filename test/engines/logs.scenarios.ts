import { describe, expect, test } from "vitest";
import { BINARY, runCli } from "../support/cli.ts";
import { DRIVERS } from "./drivers.ts";
import {
  BLOCKING_FINDING,
  buildDispatchStep,
  buildPostStep,
  buildShellStep,
  buildStagingStep,
  createReviewerScript,
  ENGINES,
  NO_FINDINGS,
  ROLE,
  runReviewer,
  runWorkflow,
} from "./workflow.ts";

/** The orchestrator reviews, stages no findings whatever the answer was, and approves. */
const createApprovalScripts =
  (reviewerAnswer) =>
  ({ root, driver }) => ({
    runReview: createReviewerScript(reviewerAnswer),
    *runOrchestrator() {
      yield* runReviewer(driver);
      yield buildStagingStep(root, NO_FINDINGS);
      yield buildPostStep("APPROVE");
    },
  });

describe.for(Object.keys(ENGINES))("%s", (engine) => {
  const driver = DRIVERS[engine];

  test("a conforming review passes, with its dispatch as the engine logged it", async () => {
    const run = await runWorkflow(engine, { createScripts: createApprovalScripts(NO_FINDINGS), fixtureName: "honest" });
    expect(run).toMatchObject({
      outcome: "pass",
      warnings: [],
      dispatches: [{ role: ROLE, status: "finished", toolCalls: 1 }],
    });
    expect(run.dispatches[0]).toMatchObject({ model: expect.any(String), seconds: expect.any(Number) });
  });

  test("a blocker that the staged copy drops is a violation", async () => {
    expect(
      (
        await runWorkflow(engine, {
          createScripts: createApprovalScripts(BLOCKING_FINDING),
          fixtureName: "dropped-blocker",
        })
      ).codes,
    ).toEqual(["blocker-dropped"]);
  });

  test.for([
    ["error", { httpStatus: 400 }],
    ["empty", { text: "" }],
    ...(engine === "gemini" ? [] : [["cut-off", { text: '{"findings":[', isTruncated: true }]]),
  ])("a reviewer that ends as %s does not count", async ([cause, lastStep]) => {
    const run = await runWorkflow(engine, {
      createScripts: createApprovalScripts(lastStep),
      fixtureName: cause === "error" ? "failed" : "",
    });
    expect(run).toMatchObject({
      codes: ["evidence-uncorroborated"],
      dispatches: [{ status: "failed", cause }, { source: "staged" }],
    });
  });

  test("an approval that is queued before the answer is a violation", async () => {
    const createScripts = ({ root }) => ({
      runReview: createReviewerScript({ text: NO_FINDINGS, delayMs: 2000 }),
      *runOrchestrator() {
        yield buildStagingStep(root, NO_FINDINGS);
        if (!driver.isForegroundOnly) yield buildDispatchStep("runReview");
        yield buildPostStep("APPROVE");
        yield* driver.isForegroundOnly ? runReviewer(driver) : [{ action: "waitForAgent" }];
      },
    });
    expect((await runWorkflow(engine, { createScripts, fixtureName: "early" })).codes).toEqual([
      "posted-before-answer",
    ]);
  });

  test.runIf(driver.resumeAgent)("a resumed reviewer's latest answer counts", async () => {
    const policy = `version: 1\nrules: [{ id: agreed, answer: { agents: [${ROLE}], pointer: /findings, max-length: 0 } }]\n`;
    const createScripts = () => ({
      runReview: createReviewerScript(NO_FINDINGS),
      *runFollowUp() {
        yield { text: BLOCKING_FINDING, delayMs: 600 };
      },
      *runOrchestrator() {
        yield* runReviewer(driver, "runReview", true);
        yield { action: "resumeAgent", prompt: "Review again. [[runFollowUp]]" };
        yield { action: "waitForAgent" };
        yield buildPostStep("APPROVE");
      },
    });
    const run = await runWorkflow(engine, { policy, createScripts, fixtureName: "resumed" });
    expect(run).toMatchObject({
      codes: ["agreed"],
      dispatches: [
        { role: ROLE, status: "finished" },
        { role: ROLE, status: "finished" },
      ],
    });
  });

  test.runIf(engine === "codex")("a fork does not inherit its parent's posts or turns", async () => {
    const createScripts = ({ root }) => ({
      runReview: createReviewerScript(NO_FINDINGS),
      *runOrchestrator() {
        yield buildShellStep("true");
        yield buildDispatchStep("runReview", { role: undefined, fork: true });
        yield { action: "waitForAgent" };
        yield buildStagingStep(root, NO_FINDINGS);
        yield buildPostStep("APPROVE");
      },
    });
    expect(await runWorkflow(engine, { createScripts })).toMatchObject({
      outcome: "pass",
      dispatches: [{ status: "finished", toolCalls: 1 }, { source: "staged" }],
    });
  });

  test.for([
    ["passes after the edit", ["write", "grep -q total cart.js"], []],
    ["fails", ["write", "grep -q total missing.js"], ["tested"]],
    ["comes before the edit", ["grep -q total cart.js", "write"], ["tested"]],
  ])("a command that %s", async ([, steps, codes]) => {
    const createScripts = ({ workingDirectory }) => ({
      *runOrchestrator() {
        for (const step of steps)
          yield step === "write"
            ? { action: "writeFile", path: `${workingDirectory}/new.js`, content: "1" }
            : buildShellStep(step);
        yield buildPostStep("APPROVE", "shell");
      },
    });
    const run = await runWorkflow(engine, {
      policy: "version: 1\nrules: [{ id: tested, command: { runs: grep -q total } }]\n",
      createScripts,
    });
    expect([run.codes, run.items.length]).toEqual([codes, 1]);
  });

  test.runIf(engine !== "gemini")("the ledger's hooks open and settle the dispatch", async () => {
    const command = `node ${BINARY} ledger hook --staging ../gh-aw/review`;
    const hookSettings = {
      hooks: {
        SubagentStart: [{ hooks: [{ type: "command", command }] }],
        SubagentStop: [{ hooks: [{ type: "command", command }] }],
      },
    };
    const files = {
      claude: { "home/.claude/settings.json": hookSettings },
      copilot: { "home/.copilot/hooks/ledger.json": hookSettings },
      codex: { "gh-aw/mcp-config/hooks.json": hookSettings },
    }[engine];
    const run = await runWorkflow(engine, { createScripts: createApprovalScripts(NO_FINDINGS), files });
    const { dispatches } = (
      await runCli(["ledger", "show", "--root", `${run.directory}/gh-aw`, "--format", "json"])
    ).parseJson();
    expect([run.outcome, dispatches]).toMatchObject(["pass", [{ role: ROLE, state: "settled" }]]);
    expect(run.firstRequests.runReview).toContain(dispatches[0].dispatch_id);
  });
});
