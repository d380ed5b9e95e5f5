// The job summary. Its first reader is the author of the pull request, who may never have heard of the gate.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { formatList, pluralize, truncate } from "../base/message-format.ts";
import { formatMarkdownParagraphs, formatMarkdownTable, joinMarkdownBlocks } from "../report/markdown.ts";
import type { Report, ReportFinding } from "../report/report.ts";
import { describeOverflow, formatHeadline, formatQueueSummary, MAX_ROWS } from "../report/verdict-text.ts";
import { formatRoleRows, ROLE_HEADER } from "./role-rows.ts";

type Environment = Readonly<Record<string, string | undefined>>;

/** Where `init` commits the package. */
const TARBALL_PATH = ".github/dispatch-gate/dispatch-gate.tgz";

/** The tables are capped, because GitHub discards a summary that is over 1 MiB. */
export function formatJobSummary(report: Report, env: Environment): string {
  const { title, explanation } = describePost(report);
  const roleRows = formatRoleRows(report);
  return joinMarkdownBlocks([
    `### dispatch-gate: ${title}`,
    explanation,
    ...formatMarkdownParagraphs([...describeDisclosures(report), ...describeDenials(report)]),
    ...(report.mode === "enforce" && report.outcome !== "pass" ? formatReaderActions(report, env) : []),
    "#### For the workflow's owner",
    `**${formatHeadline(report)}**`,
    ...formatMarkdownParagraphs([formatQueueSummary(report), ...report.errors.slice(0, MAX_ROWS)]),
    ...formatFindingTable("Violation", report.violations),
    ...formatFindingTable("Warning", report.warnings),
    ...formatMarkdownTable(ROLE_HEADER, roleRows.slice(0, MAX_ROWS)),
    ...describeOverflow(roleRows.length),
    ...formatMarkdownParagraphs(report.notes.slice(-MAX_ROWS / 2)),
  ]);
}

/** Both parts are constant text, so they need no escaping. */
function describePost(report: Report): { title: string; explanation: string } {
  const { outcome, mode, isWithheld, postingItemCount } = report;
  const post = report.reviewEvent !== undefined || report.inlineCommentCount > 0 ? "review" : "output";
  const cause = {
    pass: "The run of this workflow's AI agent passed the checks on its work.",
    block: "The run of this workflow's AI agent failed a check on its work.",
    error: "The work of this workflow's AI agent could not be checked.",
  }[outcome];
  const observation = mode === "observe" ? " The gate is in `observe` mode: it reports, and withholds nothing." : "";
  if (isWithheld) {
    const explanation = `${cause} Its ${post} was therefore withheld. This says nothing about your change.`;
    return { title: `the agent's ${post} was not posted`, explanation };
  }
  if (postingItemCount === 0) return { title: "the agent had nothing to post", explanation: cause + observation };
  if (outcome === "pass") return { title: `the agent's ${post} will be posted`, explanation: cause + observation };
  if (postingItemCount === undefined) {
    return { title: "the agent's output could not be read", explanation: cause + observation };
  }
  return {
    title: `the agent's ${post} was not withheld, but ${outcome === "block" ? "failed a check" : "is unchecked"}`,
    explanation: `${cause}${observation} If its ${post} is posted, do not rely on it.`,
  };
}

function describeDisclosures({ requiredRoles }: Report): string[] {
  const roles = requiredRoles.filter(({ isDisclosed }) => isDisclosed).map(({ role }) => role);
  if (roles.length === 0) return [];
  return [`The agent disclosed that these required sub-agents were skipped or gave no answer: ${formatList(roles)}.`];
}

function describeDenials({ denialCounts }: Report): string[] {
  const denials = Object.entries(denialCounts).map(([code, count]) => `${code} (${pluralize(count, "time")})`);
  if (denials.length === 0) return [];
  return [`While the agent ran, the guard refused a call and told it what was missing: ${formatList(denials)}.`];
}

/** The variables go into commands that the reader runs, so a value of another form is replaced by a placeholder. */
function formatReaderActions({ isWithheld }: Report, env: Environment): string[] {
  const runId = /^\d+$/.exec(env.GITHUB_RUN_ID ?? "")?.[0] ?? "RUN_ID";
  const repository = /^\w[\w-]*\/[\w.-]+$/.exec(env.GITHUB_REPOSITORY ?? "")?.[0];
  const runArguments = repository ? `${runId} --repo ${repository}` : runId;
  const rerun = `**Run the job again** with "Re-run jobs" on this page, or with \`gh run rerun ${runArguments}\`. If it fails again, show this page to the workflow's owner.`;
  if (!isWithheld) return [rerun];
  const hasTarball = env.GITHUB_WORKSPACE !== undefined && existsSync(join(env.GITHUB_WORKSPACE, TARBALL_PATH));
  const commands = [
    `gh run download ${runArguments} --dir run-${runId}`,
    `${hasTarball ? `npx --yes --package ./${TARBALL_PATH} ` : ""}dispatch-gate replay run-${runId}`,
  ];
  const location = hasTarball ? "In a checkout of this repository" : "With dispatch-gate installed";
  return [rerun, `**Or read the withheld text.** ${location}, run:`, ["```sh", ...commands, "```"].join("\n")];
}

function formatFindingTable(codeHeading: string, findings: readonly ReportFinding[]): string[] {
  const rows = findings
    .slice(0, MAX_ROWS)
    .map(({ code, subject, detail, remedy }) => [truncate(code), truncate(subject), detail, remedy]);
  return [
    ...formatMarkdownTable([codeHeading, "Subject", "Detail", "Remedy"], rows),
    ...describeOverflow(findings.length),
  ];
}
