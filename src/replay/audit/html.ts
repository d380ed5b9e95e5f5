import { deduplicate } from "../../base/collections.ts";
import { formatList, pluralize } from "../../base/message-format.ts";
import type { Audit } from "./aggregate.ts";
import { countRatedRuns } from "./aggregate.ts";
import type { AuditedRun } from "./audited-run.ts";
import { formatDate, renderTrendChart } from "./chart.ts";
import { renderRunList } from "./html-runs.ts";
import { formatInteger, renderRoleTable, renderRuleTable, renderTable, renderWorkflowTable } from "./html-tables.ts";
import { buildHtml, Markup } from "./markup.ts";
import { describeFigures, describeMissingRate, describeTrend } from "./sentences.ts";
import { STYLESHEET } from "./stylesheet.ts";
import {
  formatInterval,
  formatPercent,
  listActiveRules,
  listChangeTables,
  listSessionsWithFindings,
} from "./text-format.ts";
import { computeTrend, listDatedWeeks } from "./weeks.ts";

const MAX_LISTED_REPOSITORIES = 3;
const RULE_DESCRIPTION =
  "In runs. A rule fails a run only by blocking it. Below each rule are the codes that it reported.";
const ROLE_DESCRIPTION =
  "In runs. Late means that the sub-agent answered after the post, or never. Disclosed means that it was skipped and the post says so, which the policy allows.";
const ERROR_DESCRIPTION = "These runs are outside the violation rate.";

/** Returns one page that has no script and loads no resource. */
export function formatAuditHtml(audit: Audit): string {
  const workflows = audit.workflows.toSorted((a, b) => (b.rate?.percent ?? 0) - (a.rate?.percent ?? 0));
  const errorRows = audit.errorGroups.map(({ category, runCount, examplePaths }) => [
    buildHtml`${category}<small>For example ${examplePaths[0]}</small>`,
    formatInteger(runCount),
  ]);
  const blockedRuns = audit.runs.filter(({ outcome }) => outcome === "block");
  const warnedSessions = listSessionsWithFindings(audit).filter(({ outcome }) => outcome === "pass");
  const blockedSection = renderSection(
    "Blocked runs",
    "Newest first. Replay a run to see its timeline.",
    renderRunList(blockedRuns),
  );
  // The violations are what an audit of sessions is for, and its table of sub-agents is long.
  const hasOnlySessions = audit.runs.every(({ kind }) => kind === "session");
  return buildHtml`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>dispatch-gate audit</title><style>${new Markup(STYLESHEET)}</style></head><body>
<header><h1>dispatch-gate audit</h1><span class="muted">${describeScope(audit.runs)}</span></header>
${renderOverview(audit)}
${renderSection("Rules", RULE_DESCRIPTION, renderRuleTable(listActiveRules(audit)))}
${hasOnlySessions && blockedSection}
${renderSection("Sub-agents", ROLE_DESCRIPTION, renderRoleTable(audit.roles))}
${renderSection("Workflows", "Of the runs that posted or were blocked. A session's workflow is its project.", renderWorkflowTable(workflows))}
${listChangeTables(audit).map(({ title, rows }) => renderSection(title, "", renderTable(["Run", "Codes"], rows)))}
${!hasOnlySessions && blockedSection}
${renderSection("Sessions with warnings", "These sessions passed.", renderRunList(warnedSessions))}
${renderSection("Not evaluated", ERROR_DESCRIPTION, renderTable(["Because", "Runs"], errorRows))}
</body></html>
`.text;
}

function renderSection(title: string, description: string, content: Markup | undefined): Markup | undefined {
  return content && buildHtml`<section><h2>${title}</h2><p class="muted">${description}</p>${content}</section>`;
}

function describeScope(runs: readonly AuditedRun[]): string {
  const repositories = deduplicate(runs.flatMap(({ repository }) => repository ?? []));
  const times = runs.flatMap(({ createdAt }) => createdAt ?? []).sort();
  const dates = [times[0], times.at(-1)].flatMap((time) => (time ? formatDate(time, { includesYear: true }) : []));
  return [formatList(repositories, MAX_LISTED_REPOSITORIES), deduplicate(dates).join(" to ")]
    .filter(Boolean)
    .join(" · ");
}

function renderOverview(audit: Audit): Markup {
  const { rate, totals, weeks } = audit;
  const counts = [
    renderCount("Runs", totals.runCount),
    renderCount("Passed", totals.passCount),
    renderCount("Blocked", totals.blockCount),
    renderCount("Not evaluated", totals.errorCount),
  ];
  const headline = rate
    ? buildHtml`<span class="rate">${formatPercent(rate)}</span> violated a rule<small>${totals.blockCount} of ${pluralize(countRatedRuns(totals), "run")}, ${formatInterval(rate)}.</small>`
    : `There is no violation rate, because ${describeMissingRate(totals)}.`;
  const trend = computeTrend(weeks);
  const datedWeeks = listDatedWeeks(weeks);
  const chart =
    datedWeeks.length > 1 &&
    buildHtml`<div class="chart">${renderTrendChart(datedWeeks)}</div><small>By week, from Monday in UTC. The band is the 95% interval, and a week without runs is a gap.</small>`;
  return buildHtml`<section><div class="overview"><p>${headline}</p><dl>${counts}</dl></div>
<ul>${trend && buildHtml`<li class="${trend.direction}">${describeTrend(trend)}</li>`}${describeFigures(audit).map((sentence) => buildHtml`<li>${sentence}</li>`)}</ul>
${chart}</section>`;
}

function renderCount(label: string, count: number): Markup {
  return buildHtml`<div><dt>${label}</dt><dd>${formatInteger(count)}</dd></div>`;
}
