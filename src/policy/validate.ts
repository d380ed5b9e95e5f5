import { dirname, isAbsolute, join } from "node:path";
import { readSettingsFile } from "../base/disk.ts";
import { UserError } from "../base/errors.ts";
import { asObject, asText } from "../base/json.ts";
import { quote } from "../base/message-format.ts";
import { resolveLinks } from "../base/paths.ts";
import { suggestSpelling } from "../base/spelling.ts";
import { parseYaml } from "../base/yaml.ts";
import type { PolicyDocument, PolicyProblem } from "./document.ts";
import { isPresetName, PRESET_NAMES } from "./document.ts";
import { listInheritedRules, mergeDocuments } from "./inheritance.ts";
import { createPolicySchema } from "./schema.ts";
import { parseWithSchema } from "./schema-problems.ts";
import { checkHasEnabledRule, findSemanticProblems } from "./semantic-validation.ts";

const MAX_PROBLEMS_SHOWN = 5;

interface PolicyFile {
  readonly path: string;
  readonly value: unknown;
  createError(problems: readonly PolicyProblem[]): UserError;
}

/** Returns the policy at `path`, merged with the files that it extends. */
export function readPolicyFile(path: string): PolicyDocument {
  const file = openPolicyFile(
    path,
    `Set --policy to a YAML or JSON file, or one of the presets: ${PRESET_NAMES.join(", ")}.`,
  );
  const document = readDocument(file, []);
  // A file that is only extended may have nothing to run.
  const problems = checkHasEnabledRule(document);
  if (problems.length > 0) throw file.createError(problems);
  return document;
}

function openPolicyFile(path: string, advice: string): PolicyFile {
  const { value, findLine } = parseYaml(readSettingsFile(path, "policy", advice), `The policy ${path}`);
  const createError = (problems: readonly PolicyProblem[]): UserError => {
    const sentences = problems
      .slice(0, MAX_PROBLEMS_SHOWN)
      .map((problem) => `line ${findLine(problem.path)}: ${formatProblem(problem)}`);
    return new UserError(`The policy ${path} is invalid at ${sentences.join(" And at ")}`);
  };
  return { path, value: value ?? {}, createError };
}

/** `extendingPaths` are the files that lead to `file` through `extends`, the outermost first. */
function readDocument(file: PolicyFile, extendingPaths: readonly string[]): PolicyDocument {
  const base = readBaseDocument(file, [...extendingPaths, file.path]);
  const schema = createPolicySchema(listInheritedRules(base), Object.keys(asObject(file.value)));
  const { data, problems: schemaProblems } = parseWithSchema(schema, file.value);
  if (!data) throw file.createError(schemaProblems);
  const { document, problems: mergeProblems } = mergeDocuments(base, data);
  const problems = [...mergeProblems, ...findSemanticProblems(data, base)];
  if (problems.length > 0) throw file.createError(problems);
  return document;
}

/** Returns what `file` extends: a preset, another file, or nothing. */
function readBaseDocument(file: PolicyFile, chain: readonly string[]): PolicyDocument {
  const name = asText(asObject(file.value).extends);
  if (name === undefined || isPresetName(name)) return { version: 1, extends: name };
  const createError = (message: string): UserError => file.createError([{ path: ["extends"], message }]);
  if (!/[./]/.test(name)) {
    throw createError(`is ${quote(name)}. ${suggestSpelling(name, PRESET_NAMES)} For a file, write ./${name}`);
  }
  const path = isAbsolute(name) ? name : join(dirname(file.path), name);
  if (chain.map(resolveLinks).includes(resolveLinks(path))) {
    throw createError(`forms a cycle: ${[...chain, path].join(" extends ")}`);
  }
  let baseFile: PolicyFile;
  try {
    baseFile = openPolicyFile(path, "The path is relative to the file that has `extends`.");
  } catch (thrown) {
    throw thrown instanceof UserError ? createError(`cannot be loaded. ${thrown.message}`) : thrown;
  }
  return readDocument(baseFile, chain);
}

function formatProblem({ path, message }: PolicyProblem): string {
  const keyPath = path
    .map((segment) => (typeof segment === "number" ? `[${segment}]` : `.${String(segment)}`))
    .join("");
  return `${keyPath.slice(1) || "it"} ${message}${/[.?]$/.test(message) ? "" : "."}`;
}
