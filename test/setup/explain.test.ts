import { expect, test } from "vitest";
import { TOPICS } from "../../src/setup/explain/topics.ts";
import { runCli } from "../support/cli.ts";

test("every code is listed, and explained with its remedy", async () => {
  const indexPage = (await runCli(["explain"])).stdout;
  for (const [code, { remedy }] of TOPICS.flatMap(({ codes }) => Object.entries(codes))) {
    expect(indexPage).toContain(code);
    expect((await runCli(["explain", code])).stdout).toContain(remedy);
  }
});

test("a code matches in any case and with underscores, and has a failing and a passing example", async () => {
  expect((await runCli(["explain", "Shed_Undisclosed"])).stdout).toMatch(
    /\nFails\n.*\n.*routing\.json plans security-auth[\s\S]*\nPasses\n/,
  );
});

test("an unknown code is a usage error that suggests the closest code", async () => {
  expect(await runCli(["explain", "corectness-missing"])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('Did you mean "correctness-missing"?'),
  });
});
