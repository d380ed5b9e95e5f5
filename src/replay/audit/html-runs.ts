import { countOccurrences, groupBy } from "../../base/collections.ts";
import { pluralize } from "../../base/message-format.ts";
import type { AuditedRun, FindingSummary } from "./audited-run.ts";
import { formatDate } from "./chart.ts";
import type { Markup } from "./markup.ts";
import { buildHtml } from "./markup.ts";
import { getWeekStart } from "./statistics.ts";
import { formatCounts, formatEvidence, formatRoleStatuses, sortNewestFirst } from "./text-format.ts";

const MAX_EXPANDED_RUNS = 25;

/** Lists `runs` with their findings, newest first, in a collapsible section for each week. */
export function renderRunList(runs: readonly AuditedRun[]): Markup | undefined {
  const runsByWeek = groupBy(sortNewestFirst(runs), ({ createdAt }) => createdAt && getWeekStart(createdAt));
  const sections: Markup[] = [];
  let renderedCount = 0;
  for (const [week, weekRuns] of runsByWeek) {
    const isExpanded = renderedCount + weekRuns.length <= MAX_EXPANDED_RUNS;
    renderedCount += weekRuns.length;
    const title = week ? `Week of ${formatDate(week, { includesYear: true })}` : "No date";
    const codes = weekRuns.flatMap((run) => (run.outcome === "block" ? run.codes : run.warningCodes));
    sections.push(
      buildHtml`<details ${isExpanded && "open"}><summary>${title}: ${pluralize(weekRuns.length, "run")} <span class="muted">· ${formatCounts(countOccurrences(codes))}</span></summary>${weekRuns.map(renderRun)}</details>`,
    );
  }
  return sections.length > 0 ? buildHtml`${sections}` : undefined;
}

function renderRun(run: AuditedRun): Markup {
  const { path, url, runId, repository, workflow, createdAt, violations, warnings, roles } = run;
  const title = url ? buildHtml`<a href="${url}" rel="noreferrer">Run ${runId}</a>` : (workflow ?? path);
  const details = [repository, url && workflow, createdAt && formatDate(createdAt), describeEnforcement(run)];
  const findings = [
    ...violations.map((finding) => renderFinding(finding, "violation")),
    ...warnings.map((finding) => renderFinding(finding, "warning")),
  ];
  const subAgents = roles.length > 0 && buildHtml`<small>Sub-agents: ${formatRoleStatuses(roles)}</small>`;
  return buildHtml`<div class="run"><div>${title}<small>${details.filter(Boolean).join(" · ")}</small></div><div>${findings}${subAgents}${title !== path && buildHtml`<small>${path}</small>`}</div></div>
`;
}

function renderFinding(finding: FindingSummary, className: string): Markup {
  return buildHtml`<p><code class="${className}">${finding.code}</code> ${formatEvidence(finding)}</p>`;
}

function describeEnforcement({ kind, engine, mode, isWithheld }: AuditedRun): string | undefined {
  if (kind === "session") return engine;
  if (isWithheld) return "withheld";
  if (mode === undefined) return "never gated";
  return mode === "observe" ? "observed" : "nothing withheld";
}
