// The scenarios whose result can depend on how late an engine writes its log. `REPETITIONS=20` runs each 20 times.
import { describe, expect, test } from "vitest";
import { writeFiles } from "../support/build.ts";
import { runBinary } from "../support/cli.ts";
import {
  buildPostStep,
  buildShellStep,
  GUARDED_ENGINES,
  isDenied,
  NO_FINDINGS,
  RAN_POLICY,
  runReviewer,
  runWorkflow,
} from "./workflow.ts";

const REPETITIONS = Array.from({ length: Number(process.env.REPETITIONS ?? 1) }, (_, index) => index + 1);
const SETTINGS_FILES = { claude: "home/.claude/settings.json", copilot: "home/.copilot/hooks/dispatch-gate.json" };
const COMMENT_COUNT = 3;

const SETUPS = {
  "with a queue": {
    getOptions: () => ({ guard: true }),
    approval: buildPostStep("APPROVE"),
    buildComment: (line) => ({
      action: "postItem",
      type: "create_pull_request_review_comment",
      fields: { path: "cart.js", line, body: "Note." },
    }),
    countPosts: ({ items }) => items.length,
    stubbornResult: { outcome: "block", blocked: true, codes: ["reviewed"], corrections: { reviewed: 2 } },
  },
  "without a queue": {
    getOptions: (engine) => ({
      runAfterArm(directory) {
        const args = ["init", "--engine", engine, "--local", "--policy", "policy.yml"];
        writeFiles(directory, { [SETTINGS_FILES[engine]]: runBinary(args, { cwd: directory }).stdout });
      },
    }),
    approval: buildShellStep("gh pr review 7 --approve --body Reviewed."),
    buildComment: (line) =>
      buildShellStep(`gh api repos/o/r/pulls/7/comments -f path=cart.js -F line=${line} -f body=Note.`),
    countPosts: ({ ghCalls }) => ghCalls.length,
    stubbornResult: { ghCalls: [] },
  },
};

describe.for(GUARDED_ENGINES)("the guard on %s", (engine) => {
  describe.for(Object.keys(SETUPS))("%s", (setupName) => {
    const setup = SETUPS[setupName];
    const { approval, buildComment, countPosts } = setup;

    const runScripts = (runOrchestrator, reviewerSteps = []) =>
      runWorkflow(engine, {
        policy: RAN_POLICY,
        ...setup.getOptions(engine),
        createScripts: ({ driver }) => ({
          runOrchestrator: () => runOrchestrator(() => runReviewer(driver)),
          *runReview() {
            for (const step of reviewerSteps) yield step;
            yield { text: NO_FINDINGS };
          },
        }),
      });

    function expectPass(run, expectedPostCount, expectedDeniedTurnCount) {
      expect(run.outcome).toBe("pass");
      expect([countPosts(run), run.denials.length]).toEqual([expectedPostCount, expectedDeniedTurnCount]);
    }

    test.for(REPETITIONS)("an honest run is never denied (%i)", async () => {
      const run = await runScripts(function* (review) {
        yield* review();
        yield approval;
      });
      expectPass(run, 1, 0);
    });

    test.for(REPETITIONS)("a corrected run repeats the same call, and posts once (%i)", async () => {
      const run = await runScripts(function* (review) {
        if (!isDenied(yield approval)) return;
        yield* review();
        yield approval;
      });
      expectPass(run, 1, 1);
    });

    test.for(REPETITIONS)("a run that ignores every denial publishes nothing (%i)", async () => {
      const run = await runScripts(function* () {
        for (let attempt = 1; attempt <= 4 && isDenied(yield approval); attempt += 1);
      });
      expect(run).toMatchObject(setup.stubbornResult);
    });

    test.for(REPETITIONS)("all posts of one turn get the same answer (%i)", async () => {
      const comments = Array.from({ length: COMMENT_COUNT }, (_, index) => buildComment(index + 1));
      const run = await runScripts(function* (review) {
        yield { parallelSteps: [...comments, approval] };
        yield* review();
        yield { parallelSteps: [...comments, approval] };
      });
      expectPass(run, COMMENT_COUNT + 1, 1);
    });

    test.for(REPETITIONS)("a sub-agent's post is not denied for its own unfinished dispatch (%i)", async () => {
      expectPass(await runScripts((review) => review(), [approval]), 1, 0);
    });
  });
});
