// Computes all that `init` writes for each workflow, so that a refusal comes before the first write.
import { readFileSync } from "node:fs";
import { join, parse, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { UserError } from "../../base/errors.ts";
import { getRelativeSegments } from "../../base/paths.ts";
import { findInstallation } from "../doctor/gate-call.ts";
import type { GateSource } from "../gate-source.ts";
import { describeGateSource } from "../gate-source.ts";
import { findRepositoryRoot, getRepositoryRoot } from "../repository.ts";
import type { FrontmatterEdit } from "./edit-workflow.ts";
import { addGateToFrontmatter } from "./edit-workflow.ts";
import { findGateSteps, listSteps } from "./gate-steps.ts";
import type { Installation } from "./steps.ts";
import { GATE_DIRECTORY, TARBALL_PATH } from "./steps.ts";
import type { WorkflowFile } from "./workflow-file.ts";
import { readWorkflowFiles } from "./workflow-file.ts";
import type { Workflow } from "./workflow-source.ts";
import { readWorkflow } from "./workflow-source.ts";

export interface PlanOptions {
  readonly write?: boolean;
  readonly out?: string;
  readonly policy?: string;
  readonly source?: GateSource;
}

export interface WorkflowPlan {
  readonly file: WorkflowFile;
  readonly workflow: Workflow;
  readonly installation: Installation;
  /** Without `--write`, the edit of an empty frontmatter. */
  readonly edit: FrontmatterEdit;
  /** The workflow's new text. `undefined` if it is up to date, and without `--write`. */
  readonly editedText: string | undefined;
  /** Where the policy and the gate go on this machine. `undefined` if their repository is not here. */
  readonly outputPaths: { readonly policy: string; readonly tarball: string } | undefined;
}

/** Earlier releases had a version in the name, and an edited step still fetches that. */
const FETCHED_TARBALL = /\.github\/dispatch-gate\/dispatch-gate[\w.-]*\.tgz/;
const BYTE_ORDER_MARK = "\ufeff";

/** `skippedPaths` are those of `paths` that are not workflows. */
export function planWorkflows(
  paths: readonly string[],
  options: PlanOptions,
): { plans: WorkflowPlan[]; skippedPaths: string[] } {
  const { files, skippedPaths } = readWorkflowFiles(paths);
  const plans = files.map((file) => planWorkflow(file, options));
  requireUneditedImports(plans);
  return { plans, skippedPaths };
}

/** gh-aw merges an import's steps into the workflow, which would then have the gate's steps twice. */
function requireUneditedImports(plans: readonly WorkflowPlan[]): void {
  const editedPaths = new Set(plans.flatMap(({ file, editedText }) => (editedText ? resolve(file.path) : [])));
  for (const { file, workflow } of plans) {
    const editedImport = workflow.imports.find(({ path, yaml }) => yaml !== "" && editedPaths.has(resolve(path)));
    if (!editedImport) continue;
    throw new UserError(
      `${file.path} imports ${editedImport.path}, so nothing was written. Run init on the import first, and then on both.`,
    );
  }
}

function planWorkflow(file: WorkflowFile, options: PlanOptions): WorkflowPlan {
  const { path } = file;
  const workflow = readWorkflow(file);
  const current = findInstallation([file, ...workflow.imports].flatMap(({ frontmatter }) => listSteps(frontmatter)));
  const source = options.source ?? current?.source;
  const outputRoot = source ? findSourceRoot(source, options) : getRepositoryRoot(path);
  const policyPath =
    options.policy ??
    (outputRoot && resolveOutOption(outputRoot, options)) ??
    current?.policyPath ??
    `${GATE_DIRECTORY}/${parse(path).name}.yml`;
  const installation = { source, policyPath };

  const { edit, editedText } = options.write
    ? editWorkflowFile(file, workflow, installation)
    : { edit: addGateToFrontmatter("", workflow, installation), editedText: undefined };
  const tarballPath = FETCHED_TARBALL.exec(findGateSteps(edit.steps).install?.script ?? "")?.[0] ?? TARBALL_PATH;
  const outputPaths = outputRoot
    ? { policy: options.out ?? join(outputRoot, policyPath), tarball: join(outputRoot, tarballPath) }
    : undefined;
  return { file, workflow, installation, edit, editedText, outputPaths };
}

/** Returns the root of the checkout of `source` that has `--out`, if that is set. */
function findSourceRoot({ repository }: GateSource, { out }: PlanOptions): string | undefined {
  if (out === undefined) return undefined;
  const root = findRepositoryRoot(out);
  if (root) return root;
  throw new UserError(`--out ${out} is not in a git checkout. Pass the policy's path in a checkout of ${repository}.`);
}

/** Returns the path of `--out` in the repository, if it is set and inside it. */
function resolveOutOption(repositoryRoot: string, { out, write }: PlanOptions): string | undefined {
  if (out === undefined) return undefined;
  const relativePath = getRelativeSegments(repositoryRoot, out)?.join("/");
  if (relativePath?.startsWith(".github/workflows/")) {
    throw new UserError(`GitHub would parse --out ${out} as a workflow. Pass a path outside .github/workflows.`);
  }
  if (write && !relativePath) {
    throw new UserError(`--out ${out} is outside the repository, from which the workflow fetches its policy.`);
  }
  return relativePath;
}

function editWorkflowFile(
  { path, opening, yaml, body }: WorkflowFile,
  workflow: Workflow,
  installation: Installation,
): Pick<WorkflowPlan, "edit" | "editedText"> {
  try {
    const rawText = readFileSync(path, "utf8");
    const prefix = rawText.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
    if (rawText !== prefix + opening + yaml + body) throw new UserError("It is not encoded as UTF-8.");
    const edit = addGateToFrontmatter(yaml, workflow, installation, opening.endsWith("\r\n") ? "\r\n" : "\n");
    requireInstallation(findInstallation(edit.steps), installation);
    return { edit, editedText: edit.yaml === yaml ? undefined : prefix + opening + edit.yaml + body };
  } catch (thrown) {
    if (!(thrown instanceof UserError)) throw thrown;
    throw new UserError(
      `${path} cannot be edited safely, so nothing was written. ${thrown.message} Change that, or run init without --write and paste its output.`,
    );
  }
}

function requireInstallation(actual: Installation | undefined, expected: Installation): void {
  if (!actual || isDeepStrictEqual(actual, expected)) return;
  const origin = actual.source ? describeGateSource(actual.source) : "its own repository";
  throw new UserError(`The step that fetches ${actual.policyPath} from ${origin} was edited, or comes from an import.`);
}
