import * as z from "zod/mini";
import { describeCause } from "../base/errors.ts";
import { compileGlob } from "../base/glob.ts";
import { JSON_POINTER } from "../base/json.ts";
import { parseCommandPattern } from "../transcript/command-matching.ts";
import { compilePattern } from "./patterns.ts";

/** Rules receive these as an argument and do not import them, so that only a policy file loads zod. */
export const OPTION_TYPES = {
  array: z.array,
  boolean: z.boolean,
  enum: z.enum,
  literal: z.literal,
  minLength: z.minLength,
  optional: z.optional,
  refine: z.refine,
  strictObject: z.strictObject,
  string: z.string,
  union: z.union,
  describeOptional,
  name: createNameSchema,
  names: createNameListSchema,
  scalar: createScalarSchema,
  stagedValue: createStagedValueShape,
  integer: createIntegerSchema,
  fieldName: createFieldNameSchema,
  pattern: createPatternSchema,
  glob: createGlobSchema,
  toolGlob: createToolGlobSchema,
  command: createCommandSchema,
  oneOrMore: createOneOrMoreSchema,
  reference: createReferenceSchema,
  orReference: createOrReferenceSchema,
};

/** Stands for values of the run, where an option would otherwise have literal ones. `references.ts` resolves it. */
export type Reference =
  | { readonly file: string; readonly pointer: string }
  | { readonly type: string; readonly field: string }
  | { readonly agent: string; readonly pointer: string };

export type OptionTypes = typeof OPTION_TYPES;

/** Makes `schema` optional, and registers `description` for the JSON schema and `explain`. */
function describeOptional<Schema extends z.ZodMiniType>(
  description: string,
  schema: Schema,
): z.ZodMiniOptional<Schema> {
  z.globalRegistry.add(schema, { description });
  return z.optional(schema);
}

function createNameSchema(): z.ZodMiniString<string> {
  return z.string().check(z.trim(), z.minLength(1, "must not be empty"));
}

function createNameListSchema(): z.ZodMiniArray<z.ZodMiniString<string>> {
  return z.array(createNameSchema()).check(z.minLength(1, "must list at least one"));
}

function createIntegerSchema(minimum: number): z.ZodMiniNumber<number> {
  return z.int().check(z.gte(minimum, `must be ${minimum} or more`));
}

function createScalarSchema(): z.ZodMiniType<string | number | boolean> {
  return z.union([z.string(), z.number(), z.boolean()], "must be a string, a number, true or false");
}

const RELATIVE_PATH_WITHOUT_PARENT = /^(?![/~]|[a-zA-Z]:)(?!(?:.*\/)?\.\.(?:\/|$))[^\\]+$/;

/** The keys that name a value in a staged file. */
function createStagedValueShape(): { file: z.ZodMiniString<string>; pointer: z.ZodMiniString<string> } {
  return {
    file: createNameSchema().check(
      z.regex(RELATIVE_PATH_WITHOUT_PARENT, "must be a path inside the staging directory, with / and without .."),
    ),
    pointer: z.string().check(z.regex(JSON_POINTER, 'must be a JSON Pointer, such as "/allowed", or "" for all')),
  };
}

function createFieldNameSchema(): z.ZodMiniString<string> {
  const isKeyOrPointer = (name: string): boolean => !name.startsWith("/") || JSON_POINTER.test(name);
  return createNameSchema().check(z.refine(isKeyOrPointer, 'must be a key, or a JSON Pointer such as "/value/id"'));
}

function createPatternSchema(): z.ZodMiniString<string> {
  return z.string().check(z.minLength(1, "must not be empty"), createSyntaxCheck("RE2 pattern", compilePattern));
}

function createGlobSchema(): z.ZodMiniString<string> {
  return createNameSchema().check(createSyntaxCheck("glob", compileGlob));
}

function createToolGlobSchema(): z.ZodMiniString<string> {
  const message = "must be a tool's name or SERVER.TOOL, without arguments. For a shell command, use `runs`";
  return createGlobSchema().check(z.refine((glob) => !/[\s()]/.test(glob), message));
}

function createCommandSchema(): z.ZodMiniString<string> {
  const isOneCommand = (text: string): boolean => parseCommandPattern(text) !== undefined;
  const hasNoWildcard = (text: string): boolean => !text.replace(/'[^']*'|"[^"]*"/g, "").includes("*");
  return createNameSchema().check(
    z.refine(isOneCommand, "must be one command, such as `npm test`"),
    z.refine(hasNoWildcard, "has a *, but is compared with a command's first words. Remove it, or quote a literal one"),
  );
}

function createSyntaxCheck(syntaxName: string, compile: (source: string) => unknown): z.core.$ZodCheck<string> {
  return z.superRefine((source: string, context) => {
    try {
      compile(source);
    } catch (thrown) {
      context.addIssue({ code: "custom", message: `is not a valid ${syntaxName}: ${describeCause(thrown)}` });
    }
  });
}

function createOneOrMoreSchema(element: z.ZodMiniType<string>): z.ZodMiniType<string | string[]> {
  const list = z.array(element).check(z.minLength(1, "must list at least one"));
  return z.union([element, list], "must be a string, or a list of strings");
}

function createReferenceSchema(): z.ZodMiniType<Reference> {
  const { file, pointer } = createStagedValueShape();
  return z.union(
    [
      z.strictObject({ file, pointer }),
      z.strictObject({ type: createNameSchema(), field: createFieldNameSchema() }),
      z.strictObject({ agent: createNameSchema(), pointer }),
    ],
    "must be a reference: {file, pointer}, {type, field} or {agent, pointer}",
  );
}

function createOrReferenceSchema<T>(literal: z.ZodMiniType<T>): z.ZodMiniType<T | Reference> {
  return z.union([literal, createReferenceSchema()]);
}
