import type { RunGroup } from "./aggregate.ts";
import type { Markup } from "./markup.ts";
import { buildHtml } from "./markup.ts";
import type { Rate } from "./statistics.ts";
import { WEEK_MILLISECONDS } from "./statistics.ts";
import { formatPercent } from "./text-format.ts";

const WIDTH = 960;
const HEIGHT = 280;
const AXIS_X = 44;
const PLOT = { left: 56, right: 936, top: 14, bottom: 250 };
const MIN_LABEL_SPACING = 86;
const GRID_STEPS = [1, 2, 5, 10, 20];
const MAX_GRID_STEP = 25;
const MAX_GRID_INTERVALS = 5;

interface Point extends Rate {
  readonly week: RunGroup;
  /** Milliseconds since the epoch. */
  readonly time: number;
}

/** Renders the weekly violation rate as an SVG line, with its 95% interval as a band. A week without runs is a gap. */
export function renderTrendChart(weeks: readonly RunGroup[]): Markup {
  const points = weeks.flatMap((week) => (week.rate ? { ...week.rate, week, time: Date.parse(week.name) } : []));
  const { gridStep, axisMax } = computeRateAxis(points);
  const startTime = points[0]?.time ?? 0;
  const duration = (points.at(-1)?.time ?? 0) - startTime;
  const toX = (time: number): number =>
    computeCoordinate(PLOT.left, PLOT.right, duration > 0 ? (time - startTime) / duration : 0.5);
  const toY = (percent: number): number =>
    computeCoordinate(PLOT.bottom, PLOT.top, Math.min(percent, axisMax) / axisMax);
  const renderSegment = (segment: readonly Point[]): Markup => {
    const listCoordinates = (key: keyof Rate): string[] =>
      segment.map((point) => `${toX(point.time)},${toY(point[key])}`);
    const band = [...listCoordinates("upperBound"), ...listCoordinates("lowerBound").reverse()];
    return buildHtml`<polygon class="band${segment.length === 1 && " single"}" points="${band.join(" ")}"/><polyline class="trend" points="${listCoordinates("percent").join(" ")}"/>`;
  };

  const gridPercents = Array.from({ length: axisMax / gridStep + 1 }, (_, index) => index * gridStep);
  const gridLines = gridPercents.map((percent) => renderGridLine(percent, toY(percent)));
  const markers = points.map((point) => renderMarker(point.week, toX(point.time), toY(point.percent)));
  return buildHtml`<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="The violation rate by week">${gridLines}
${splitAtGaps(points).map(renderSegment)}${markers}${renderDateLabels(points, toX)}</svg>`;
}

/** Returns a date such as "7 Jan", in UTC. */
export function formatDate(time: number | string, { includesYear = false } = {}): string {
  const [, day = "", month, year] = new Date(time).toUTCString().split(" ");
  return `${Number(day)} ${month}${includesYear ? ` ${year}` : ""}`;
}

/** Returns each sequence of consecutive weeks. */
function splitAtGaps(points: readonly Point[]): Point[][] {
  const segments: Point[][] = [];
  for (const point of points) {
    const segment = segments.at(-1);
    if (segment?.at(-1)?.time === point.time - WEEK_MILLISECONDS) segment.push(point);
    else segments.push([point]);
  }
  return segments;
}

function computeRateAxis(points: readonly Point[]): { gridStep: number; axisMax: number } {
  // A week with few runs has a wide interval, which is clipped so that it does not flatten the line.
  const clipUpperBound = ({ percent, upperBound }: Point): number => Math.min(upperBound, 1.5 * percent + 5);
  const maxPercent = points.reduce((max, point) => Math.max(max, clipUpperBound(point)), 0);
  const gridStep = GRID_STEPS.find((step) => maxPercent <= step * MAX_GRID_INTERVALS) ?? MAX_GRID_STEP;
  return { gridStep, axisMax: Math.min(100, Math.max(1, Math.ceil(maxPercent / gridStep)) * gridStep) };
}

function computeCoordinate(start: number, end: number, fraction: number): number {
  return Math.round((start + fraction * (end - start)) * 10) / 10;
}

function renderGridLine(percent: number, y: number): Markup {
  return buildHtml`<line class="grid" x1="${AXIS_X}" x2="${WIDTH}" y1="${y}" y2="${y}"/><text x="${AXIS_X - 8}" y="${y + 4}" text-anchor="end">${percent}%</text>`;
}

function renderMarker({ name, rate, blockedCount, ratedCount }: RunGroup, x: number, y: number): Markup {
  const tooltip = `Week of ${name}: ${formatPercent(rate)}, ${blockedCount} of ${ratedCount}`;
  return buildHtml`<circle cx="${x}" cy="${y}" r="4"><title>${tooltip}</title></circle>`;
}

function renderDateLabels(points: readonly Point[], toX: (time: number) => number): Markup[] {
  const labels: Markup[] = [];
  let previousX = Number.NEGATIVE_INFINITY;
  for (const { time } of points) {
    const x = toX(time);
    if (x - previousX < MIN_LABEL_SPACING) continue;
    previousX = x;
    labels.push(buildHtml`<text x="${x}" y="${HEIGHT - 8}" text-anchor="middle">${formatDate(time)}</text>`);
  }
  return labels;
}
