// Turns zod's issues into problems that name the key, the value and the likely spelling.
import * as z from "zod/mini";
import { asText } from "../base/json.ts";
import { quote } from "../base/message-format.ts";
import { suggestSpelling } from "../base/spelling.ts";
import type { PolicyProblem } from "./document.ts";

type Issue = z.core.$ZodIssue;

const TYPE_NAMES: Readonly<Record<string, string>> = {
  array: "a list, such as [a, b]",
  object: "a mapping of keys to values",
  string: "a string",
  boolean: "true or false",
  number: "a number",
  int: "an integer",
};

/** zod's message for an issue whose schema gives none. */
const DEFAULT_MESSAGE = "Invalid input";

/** Returns `data` only if there are no `problems`. */
export function parseWithSchema<T>(schema: z.ZodMiniType<T>, value: unknown): { data?: T; problems: PolicyProblem[] } {
  const parsed = schema.safeParse(value, { reportInput: true });
  return parsed.success ? { data: parsed.data, problems: [] } : { problems: listProblems(parsed.error.issues, schema) };
}

/** A misspelled key is also reported as a missing one, so unknown keys come first. */
function listProblems(issues: readonly Issue[], schema: z.core.$ZodType): PolicyProblem[] {
  const getRank = (issue: Issue): number => (issue.code === "unrecognized_keys" ? 0 : 1);
  return issues.toSorted((a, b) => getRank(a) - getRank(b)).flatMap((issue) => toProblems(issue, schema));
}

function toProblems(issue: Issue, schema: z.core.$ZodType): PolicyProblem[] {
  const { path, input } = issue;
  const actual = input === undefined ? "is missing" : `is ${quote(input)}`;
  const memberIssues = issue.code === "invalid_union" ? selectMemberIssues(issue) : undefined;
  if (memberIssues) {
    const prefixedIssues = memberIssues.map((inner) => ({ ...inner, path: [...path, ...inner.path] }));
    return listProblems(prefixedIssues, schema);
  }
  if (issue.code === "unrecognized_keys") {
    const knownKeys = [...new Set(listSchemaKeys(schema, path))].filter((key) => key !== "$schema");
    return issue.keys.map((key) => {
      const advice = knownKeys.includes(key) ? "does not go with the other keys" : undefined;
      return { path: [...path, key], message: advice ?? `is not a known key. ${suggestSpelling(key, knownKeys)}` };
    });
  }
  if (issue.code === "invalid_value") {
    const choices = issue.values.map(String);
    const advice = choices.length > 1 ? suggestSpelling(asText(input) ?? "", choices) : `It must be ${choices[0]}.`;
    return [{ path, message: `${actual}. ${advice}` }];
  }
  if (issue.code === "invalid_type") {
    return [{ path, message: `${actual}, but must be ${TYPE_NAMES[issue.expected] ?? issue.expected}` }];
  }
  return [{ path, message: issue.message }];
}

/** Returns the issues of the member of a union that the value is nearest to, unless the union's own message is better. */
function selectMemberIssues(union: z.core.$ZodIssueInvalidUnion): readonly Issue[] | undefined {
  const [nearest] = union.errors.filter(hasMatchingType).sort((a, b) => countFaults(a) - countFaults(b));
  return nearest ?? (union.message === DEFAULT_MESSAGE ? union.errors[0] : undefined);
}

/** Whether a member with these issues accepts the type of the value, and rejects only its content. */
function hasMatchingType(issues: readonly Issue[]): boolean {
  return issues.every((issue) => {
    if (issue.path.length > 0) return true;
    if (issue.code === "invalid_union") return issue.errors.some(hasMatchingType);
    return issue.code !== "invalid_type" && issue.code !== "invalid_value";
  });
}

function countFaults(issues: readonly Issue[]): number {
  return issues.reduce((sum, issue) => sum + (issue.code === "unrecognized_keys" ? issue.keys.length : 1), 0);
}

function listSchemaKeys(schema: z.core.$ZodType | undefined, path: readonly PropertyKey[]): string[] {
  const [segment, ...rest] = path;
  if (schema instanceof z.ZodMiniOptional) return listSchemaKeys(schema.def.innerType, path);
  if (schema instanceof z.ZodMiniUnion) return schema.def.options.flatMap((member) => listSchemaKeys(member, path));
  if (schema instanceof z.ZodMiniArray)
    return typeof segment === "number" ? listSchemaKeys(schema.def.element, rest) : [];
  if (!(schema instanceof z.ZodMiniObject)) return [];
  return segment === undefined ? Object.keys(schema.shape) : listSchemaKeys(schema.shape[String(segment)], rest);
}
