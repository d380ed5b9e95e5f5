// These fail when a published schema is stale. `npm run docs` rewrites them.
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { fromJSONSchema } from "zod";
import { AUDIT_CODEC } from "../../src/replay/audit/json.ts";
import { REPORT_CODEC } from "../../src/report/report-codec.ts";
import { buildApproval, buildQueue } from "../support/build.ts";
import { checkFiles, readJson, runCli } from "../support/cli.ts";
import { toJsonSchema } from "./json-schema.ts";

const SCHEMAS = {
  report: toJsonSchema("dispatch-gate report", REPORT_CODEC),
  audit: toJsonSchema("dispatch-gate audit", AUDIT_CODEC),
};
const isValid = (schema, value) => fromJSONSchema(schema).safeParse(value).success;

test.for(Object.entries(SCHEMAS))("the JSON Schema of the %s is up to date", async ([name, schema]) => {
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(resolve(`docs/${name}.schema.json`));
});

test("the report's schema accepts a report, and rejects a wrong outcome or a missing key", async () => {
  const report = readJson((await checkFiles(buildQueue(buildApproval()))).root, "agent/dispatch-gate.json");
  const variants = [report, { ...report, outcome: "ok" }, { ...report, violations: undefined }];
  expect(variants.map((variant) => isValid(SCHEMAS.report, variant))).toEqual([true, false, false]);
});

test("the audit's schema accepts an audit, and rejects a count that is text", async () => {
  const audit = (await runCli(["audit", "fixtures/downloads", "--baseline", "review", "--format", "json"])).parseJson();
  const variants = [audit, { ...audit, totals: { ...audit.totals, idle: "0" } }];
  expect(variants.map((variant) => isValid(SCHEMAS.audit, variant))).toEqual([true, false]);
});
