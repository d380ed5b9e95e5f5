import type { Command } from "commander";
import { UserError } from "../base/errors.ts";
import { formatList, pluralize } from "../base/message-format.ts";
import { loadPolicy } from "../policy/load.ts";
import type { Audit } from "../replay/audit/aggregate.ts";
import { countFailures } from "../replay/audit/aggregate.ts";
import { auditRuns } from "../replay/audit/audit.ts";
import { formatAuditCsv } from "../replay/audit/csv.ts";
import { findInputs } from "../replay/audit/find-inputs.ts";
import { formatAuditHtml } from "../replay/audit/html.ts";
import { formatAuditJson } from "../replay/audit/json.ts";
import { formatAuditMarkdown } from "../replay/audit/markdown.ts";
import { formatAuditText } from "../replay/audit/text.ts";
import { formatPercent } from "../replay/audit/text-format.ts";
import { escapeLogLine } from "../report/escape.ts";
import type { Style } from "../report/terminal-output.ts";
import type { Format, Host } from "./host.ts";
import { EXIT } from "./host.ts";
import {
  createFormatOption,
  createPolicyOption,
  formatExamples,
  parsePercentage,
  REPLAY_POLICY_HELP,
} from "./options.ts";
import type { Cli } from "./program.ts";

interface AuditOptions {
  readonly policy?: string;
  readonly baseline?: string;
  readonly failOnChange?: boolean;
  readonly maxRate?: number;
  readonly format: Format | "csv" | "markdown" | "html";
}

const MAX_LISTED_LINKS = 30;

const FORMATTERS: Readonly<Record<AuditOptions["format"], (audit: Audit, style: Style) => string>> = {
  text: formatAuditText,
  json: formatAuditJson,
  csv: formatAuditCsv,
  markdown: formatAuditMarkdown,
  html: formatAuditHtml,
};

export function registerAuditCommand({ program, host, createAction }: Cli): void {
  program
    .command("audit")
    .description("report the violation rate of the downloaded runs and session logs below some paths")
    .argument("<paths...>", "directories, zips, session logs, or quoted glob patterns")
    .addOption(createPolicyOption(REPLAY_POLICY_HELP))
    .option("--baseline <name|file>", "also evaluate this policy, and list the runs whose outcome differs")
    .option("--fail-on-change", "exit 1 if a run is newly blocked or newly allowed")
    .option("--max-rate <percent>", "exit 1 if the rate of violations and live errors is above this", parsePercentage)
    .addOption(createFormatOption("csv", "markdown", "html"))
    .addHelpText(
      "after",
      formatExamples(
        "dispatch-gate audit ~/.claude/projects",
        "gh aw logs --artifacts all --output runs && dispatch-gate audit runs",
        "dispatch-gate audit runs --format html > audit.html",
        "dispatch-gate audit runs --policy new.yml --baseline old.yml --fail-on-change",
      ),
    )
    .action(
      createAction((paths: string[], options: AuditOptions, command: Command) => {
        if (options.failOnChange && !options.baseline) command.error("error: --fail-on-change needs --baseline");
        return runAuditCommand(paths, options, host);
      }),
    );
}

async function runAuditCommand(paths: readonly string[], options: AuditOptions, host: Host): Promise<number> {
  const policy = options.policy === undefined ? undefined : await loadPolicy(options.policy);
  const baseline = options.baseline === undefined ? undefined : await loadPolicy(options.baseline);
  const skippedLinks: string[] = [];
  const inputs = await findInputs(paths, skippedLinks);
  const terminal = host.getTerminal();
  const startProgress =
    terminal && (await import("../replay/audit/progress.ts")).startProgress.bind(undefined, terminal);
  const audit = await auditRuns(inputs, { policy, baseline, startProgress });
  reportSkippedLinks(skippedLinks, host);
  if (audit.totals.runCount === 0) {
    const remedy =
      "Pass an engine's session logs, or download runs with `gh aw logs --artifacts all --output DIR` or `gh run download`.";
    throw new UserError(`No run was found below ${formatList(paths)}. ${remedy}`);
  }
  host.writeStdout(FORMATTERS[options.format](audit, host.getStyle()));

  const failures = [...checkFailOnChange(audit, options), ...checkMaxRate(audit, options)];
  for (const failure of failures) host.writeStderr(`dispatch-gate: ${failure}\n`);
  return failures.length > 0 ? EXIT.findings : EXIT.ok;
}

function reportSkippedLinks(skippedLinks: readonly string[], host: Host): void {
  if (skippedLinks.length === 0) return;
  const count = pluralize(skippedLinks.length, "link");
  const names = escapeLogLine(formatList(skippedLinks, MAX_LISTED_LINKS));
  host.writeStderr(`dispatch-gate: skipped ${count}, because links are not followed: ${names}\n`);
}

function checkFailOnChange({ totals, changes }: Audit, { failOnChange }: AuditOptions): string[] {
  if (!failOnChange || !changes) return [];
  if (changes.notCompared.length === totals.runCount) throw createNoEvaluatedRunError("--fail-on-change");
  const changedCount = changes.newlyBlocked.length + changes.newlyAllowed.length;
  return changedCount > 0 ? [`The outcome of ${pluralize(changedCount, "run")} differs from the baseline's.`] : [];
}

function checkMaxRate({ totals, failureRate }: Audit, { maxRate }: AuditOptions): string[] {
  if (maxRate === undefined || totals.idleCount === totals.runCount) return [];
  if (!failureRate) throw createNoEvaluatedRunError("--max-rate");
  // `failureRate.percent` is rounded, so the counts are compared.
  const { failedCount, totalCount } = countFailures(totals);
  if (failedCount * 100 <= maxRate * totalCount) return [];
  const name = totals.liveErrorCount > 0 ? "rate of violations and live errors" : "violation rate";
  return [`The ${name}, ${formatPercent(failureRate)}, is above --max-rate ${maxRate}.`];
}

function createNoEvaluatedRunError(flag: string): UserError {
  return new UserError(`${flag} cannot be checked, because no run could be evaluated. The output gives the reasons.`);
}
