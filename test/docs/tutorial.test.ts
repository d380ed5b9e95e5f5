import { expect, test } from "vitest";
import { readText } from "../support/cli.ts";
import { runBash } from "./run-bash.ts";

/** An `sh` block, and the `text` block that directly follows it with the start of its output. */
const STEP = /^```sh\n([\s\S]*?)^```\n(?:\n```text\n([\s\S]*?)^```)?/gm;

test("the tutorial's commands exit and print as it says, and wire the workflow to its policy", () => {
  const steps = Array.from(readText("docs/tutorial.md").matchAll(STEP), ([, script, output = ""]) => ({
    script,
    exitCode: script.includes("# exits 1") ? 1 : 0,
    output,
  }));
  // The steps share variables and a working directory, so one shell runs them and delimits each exit code with NUL.
  const delimitedScripts = steps.map(({ script }) => `${script}printf '\\0%d\\0' $?\n`);
  const { stdout } = runBash(`${delimitedScripts.join("")}cat .github/workflows/review.md`);
  const fields = stdout.split("\0");

  const results = steps.map(({ script, output }, index) => ({
    script,
    exitCode: Number(fields[2 * index + 1]),
    output: fields[2 * index].slice(0, output.length),
  }));

  expect(results).toEqual(steps);
  expect(fields.at(-1)).toContain('--policy "$gate/source/.github/dispatch-gate/review.yml" --guard claude');
});
