import { truncate } from "../base/message-format.ts";
import { escapeLogLine } from "../report/escape.ts";
import type { ReportFinding } from "../report/report.ts";
import type { GateResult } from "./gate.ts";

/** GitHub shows ten annotations of each level for a step, and truncates each at 4,096 characters. */
const MAX_ANNOTATIONS = 10;
const MAX_ANNOTATION_LENGTH = 4000;

/** The upload action gets its paths in one environment variable, and Linux starts no process with one over 128 KiB. */
const MAX_UPLOAD_PATTERN_BYTES = 100_000;
/** No pattern can equal it, because each is one line and an absolute path. */
const OUTPUT_DELIMITER = "END_OF_FILES";

interface Annotation {
  readonly title: string;
  readonly message: string;
}

/** A step that succeeds gets only warnings. */
export function formatAnnotations({ report, alerts, shouldFail }: GateResult): string {
  const messages = [...alerts, ...report.errors].map((message) => ({ title: "dispatch-gate", message }));
  const errors = [...messages, ...report.violations.map(toAnnotation)];
  const warnings = report.warnings.map(toAnnotation);
  if (!shouldFail) return formatWorkflowCommands("warning", [...errors, ...warnings]);
  return formatWorkflowCommands("error", errors) + formatWorkflowCommands("warning", warnings);
}

function toAnnotation({ code, detail, remedy }: ReportFinding): Annotation {
  return { title: `dispatch-gate: ${code}`, message: `${detail} ${remedy}` };
}

function formatWorkflowCommands(level: "error" | "warning", annotations: readonly Annotation[]): string {
  const escapeData = (text: string): string =>
    truncate(escapeLogLine(text), MAX_ANNOTATION_LENGTH).replaceAll("%", "%25");
  const escapeProperty = (text: string): string => escapeData(text).replaceAll(":", "%3A").replaceAll(",", "%2C");
  return annotations
    .slice(0, MAX_ANNOTATIONS)
    .map(({ title, message }) => `::${level} title=${escapeProperty(title)}::${escapeData(message)}\n`)
    .join("");
}

export function formatStepOutputs({ report, reportPath }: GateResult, uploadPatterns: readonly string[]): string {
  const lines = [
    `outcome=${report.outcome}`,
    `report=${escapeLogLine(reportPath ?? "")}`,
    `files<<${OUTPUT_DELIMITER}`,
    ...uploadPatterns,
    OUTPUT_DELIMITER,
  ];
  return `${lines.join("\n")}\n`;
}

/**
 * Converts each of the absolute `paths` to an `actions/upload-artifact` pattern that matches only that file. A path is
 * omitted if it has a line break or another control character, or does not fit in `MAX_UPLOAD_PATTERN_BYTES`.
 */
export function toUploadPatterns(paths: readonly string[]): { patterns: string[]; omittedPaths: string[] } {
  const patterns: string[] = [];
  const omittedPaths: string[] = [];
  let byteCount = 0;
  for (const path of paths) {
    const pattern = path.replaceAll("\\", "\\\\").replace(/[[*?]/g, "[$&]");
    const newByteCount = byteCount + Buffer.byteLength(pattern) + 1;
    if (/[\p{Cc}\u2028\u2029]/u.test(path) || newByteCount > MAX_UPLOAD_PATTERN_BYTES) {
      omittedPaths.push(path);
    } else {
      patterns.push(pattern);
      byteCount = newByteCount;
    }
  }
  return { patterns, omittedPaths };
}
