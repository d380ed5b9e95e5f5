// These fail when a generated file is stale. `npm run docs` rewrites them.
import { resolve } from "node:path";
import { expect, test } from "vitest";
import * as z from "zod/mini";
import { createPolicySchema } from "../../src/policy/schema.ts";
import { generateExamples, renderRulesPage } from "./rules-page.ts";

const formatJson = (value) => `${JSON.stringify(value, null, 2)}\n`;

test("the rules page and the examples of explain are up to date", async () => {
  const examples = await generateExamples();
  await expect(renderRulesPage(examples)).toMatchFileSnapshot(resolve("docs/rules.md"));
  await expect(formatJson(examples)).toMatchFileSnapshot(resolve("src/setup/explain/examples.generated.json"));
});

test("the policy's JSON Schema is up to date", async () => {
  const schema = z.toJSONSchema(createPolicySchema(), { target: "draft-7", io: "input" });
  await expect(formatJson({ title: "dispatch-gate policy", ...schema })).toMatchFileSnapshot(
    resolve("docs/policy.schema.json"),
  );
});
