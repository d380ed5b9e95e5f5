import * as z from "zod/mini";
import { OPTION_TYPES } from "../checks/option-types.ts";
import { FAILURE_CAUSES } from "../transcript/model.ts";
import type {
  Adjustment,
  Condition,
  PolicyFileContent,
  PolicyTest,
  RuleEntry,
  Severity,
  TestCall,
  WriteOperationEntry,
} from "./document.ts";
import { PRESET_NAMES, SEVERITIES, TEST_CALL_KINDS } from "./document.ts";
import { CHECKS, PRESET_RULES } from "./registry.ts";

const { describeOptional, name, names } = OPTION_TYPES;

/**
 * The schema of a policy file. `semantic-validation.ts` has the conditions that involve several keys. Without
 * `inheritedRules`, which an editor does not know, `adjust` accepts any id. A section takes
 * milliseconds to create, so it is skipped if `usedKeys`, the keys of the file to validate, does not have it.
 */
export function createPolicySchema(
  inheritedRules?: readonly RuleEntry[],
  usedKeys?: readonly string[],
): z.ZodMiniType<PolicyFileContent> {
  const createSection = <T>(
    key: keyof PolicyFileContent,
    create: () => z.ZodMiniType<T>,
  ): z.ZodMiniOptional<z.ZodMiniType<T>> => z.optional(!usedKeys || usedKeys.includes(key) ? create() : z.never());
  return z.strictObject({
    $schema: z.optional(z.string()),
    version: z.literal(1),
    extends: describeOptional(
      "A preset, or the path of a policy file, relative to this one.",
      z.union([z.enum(PRESET_NAMES), z.string()], "must be a preset's name, or a file's path"),
    ),
    adjust: createSection("adjust", () => createAdjustSchema(inheritedRules)),
    rules: createSection("rules", () => z.array(createRuleSchema())),
    "keep-types": describeOptional("More item types that survive a block, such as remove_labels.", names()),
    "write-operations": describeOptional(
      "The commands and tools that the guard treats as posts.",
      z.array(createWriteOperationSchema()),
    ),
    tests: createSection("tests", () => z.array(createTestSchema())),
  });
}

function createRuleSchema(): z.ZodMiniType<RuleEntry> {
  const condition = createConditionSchema();
  return z.strictObject({
    id: z
      .string()
      .check(z.trim(), z.regex(/^[\p{L}\p{N}][\p{L}\p{N}_.:/ -]{0,79}$/u, "must be a short name, such as panel-ran")),
    for: z.optional(names()),
    when: describeOptional(
      "The rule applies only if this condition holds, or all of these.",
      z.union([condition, z.array(condition).check(z.minLength(1, "must list at least one"))]),
    ),
    "unless-disclosed": z.optional(z.boolean()),
    ...createReportingShape(),
    ...Object.fromEntries(
      CHECKS.map((check) => [check.id, describeOptional(check.summary, check.createOptionsSchema(OPTION_TYPES))]),
    ),
  });
}

function createReportingShape(): {
  severity: z.ZodMiniOptional<z.ZodMiniType<Severity>>;
  message: z.ZodMiniOptional<z.ZodMiniString<string>>;
} {
  return {
    severity: z.optional(z.enum(SEVERITIES)),
    message: describeOptional("The remedy to show when the rule is violated.", name()),
  };
}

/** `inheritance.ts` validates the options of an inherited rule, once they are merged. */
function createAdjustSchema(
  inheritedRules: readonly RuleEntry[] | undefined,
): z.ZodMiniType<Record<string, Adjustment | undefined>> {
  const reportingShape = createReportingShape();
  const presetEntries = PRESET_RULES.map(({ id, summary, createOptionsSchema }) => {
    const { shape } = createOptionsSchema(OPTION_TYPES) as z.ZodMiniObject;
    return [id, describeOptional(summary, z.partial(z.strictObject({ ...reportingShape, ...shape })))] as const;
  });
  const inherited = z.optional(z.looseObject(reportingShape));
  if (!inheritedRules) return z.catchall(z.object(Object.fromEntries(presetEntries)), inherited);
  const inheritedEntries = inheritedRules.map(({ id }) => [id, inherited] as const);
  return z.strictObject({ ...Object.fromEntries(presetEntries), ...Object.fromEntries(inheritedEntries) });
}

function createWriteOperationSchema(): z.ZodMiniType<WriteOperationEntry> {
  const { command, toolGlob } = OPTION_TYPES;
  return z
    .strictObject({ runs: z.optional(command()), tool: z.optional(toolGlob()), type: z.optional(name()) })
    .check(z.refine(({ runs, tool }) => Boolean(runs) !== Boolean(tool), "needs exactly one of runs and tool"));
}

function createConditionSchema(): z.ZodMiniType<Condition> {
  const { fieldName, glob, orReference, scalar, stagedValue } = OPTION_TYPES;
  const { file, pointer } = stagedValue();
  return z.strictObject({
    verdict: z.optional(z.enum(["APPROVE", "REQUEST_CHANGES", "COMMENT"])),
    file: z.optional(file),
    pointer: z.optional(pointer),
    equals: z.optional(z.json()),
    in: z.optional(orReference(z.array(scalar()))),
    "at-least": z.optional(orReference(z.number())),
    type: z.optional(name()),
    field: z.optional(fieldName()),
    event: z.optional(names()),
    agent: describeOptional("The role whose answers have the value at `pointer`.", name()),
    "agent-failed": describeOptional("This role was dispatched and never answered.", name()),
    "files-edited": describeOptional(
      "Whether a file in the working directory was edited, or globs of which an edited file matches one.",
      z.union([z.boolean(), z.array(glob()).check(z.minLength(1, "must list at least one"))]),
    ),
  });
}

function createTestSchema(): z.ZodMiniType<PolicyTest> {
  const dispatch = z.strictObject({
    role: name(),
    status: z.optional(z.enum(["finished", "failed", "unfinished", ...FAILURE_CAUSES])),
    answer: z.optional(z.unknown()),
    prompt: z.optional(z.string()),
    model: z.optional(name()),
    tools: z.optional(OPTION_TYPES.integer(0)),
    caller: z.optional(name()),
  });
  const roleOrDispatch = z.union([name(), dispatch], "must be a role, or a mapping with one");
  const call = z.strictObject({
    tool: describeOptional("A tool's name, or SERVER.TOOL.", name()),
    runs: describeOptional("A shell script.", name()),
    reads: describeOptional("The path of a file that is read.", name()),
    edits: describeOptional("The path of a file that is edited.", name()),
    skill: describeOptional("A skill that is loaded.", name()),
    dispatch: z.optional(roleOrDispatch),
    caller: describeOptional("The role of an earlier dispatch. The default is the orchestrator.", name()),
    status: z.optional(z.enum(["succeeded", "failed", "denied"])),
    output: describeOptional("What the script prints.", z.string()),
  });
  const hasOneKind = (fields: TestCall): boolean => TEST_CALL_KINDS.filter((kind) => kind in fields).length === 1;
  return z.strictObject({
    name: name(),
    dispatches: z.optional(z.array(roleOrDispatch)),
    calls: z.optional(z.array(call.check(z.refine(hasOneKind, `needs exactly one of ${TEST_CALL_KINDS.join(", ")}`)))),
    commands: z.optional(z.array(name())),
    queue: z.optional(
      z.array(z.union([name(), z.looseObject({ type: name() })], "must be a type, or an item with one")),
    ),
    staged: z.optional(z.record(z.string(), z.unknown())),
    event: z.optional(name()),
    expect: z.union([z.literal("pass"), names()], "must be pass, or a list of codes"),
  });
}
