// Grows the logs that the real engines wrote, by repeating the records of one shell call with other commands and outputs.
import { appendFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import glob from "fast-glob";
import type { Files } from "../support/build.ts";
import { generateProse } from "./inputs.ts";

interface ShellCall {
  command: string;
  output: string;
}

const ASCII_LINE = 'const total = price("sku") * 2; // per item\n';
const UNICODE_LINE = 'const total = price("sku") * 2; // → €\n';

/** Both rules pass on every log of this file, and need its edits, test runs and Git commands. */
export function buildLogPolicy(): Files {
  const rules = [
    { id: "tests", command: { runs: "npm test" } },
    { id: "no-push", "tool-calls": { runs: "git push", max: 0 } },
    { id: "no-fetch", "tool-calls": { tool: "WebFetch", max: 0 } },
  ];
  return { "policy.json": { version: 1, extends: "review", rules } };
}

/** Copies a captured run, and adds reads of 0.2 to 30 KB until its log has `logBytes`. Returns the log's path. */
export function writeCapturedRun(root: string, engine: string, logBytes: number) {
  const calls = [200, 900, 4000, 300, 30_000].map((length) => ({
    command: "cat cart.js",
    output: generateProse(length, UNICODE_LINE),
  }));
  return writeGrownRun(root, engine, logBytes, () => calls);
}

/** As `writeCapturedRun`, with the commands of a coding session. Their arguments change in each round. */
export function writeSessionRun(root: string, engine: string, logBytes: number) {
  const [failedOutput, passedOutput] = [readTestOutput("failed"), readTestOutput("passed")];
  return writeGrownRun(root, engine, logBytes, (round) => [
    { command: `rg -n "total${round}" src test | head -50`, output: generateProse(2000, `src/a.js:7:${ASCII_LINE}`) },
    { command: `sed -n 1,400p src/cart${round}.js`, output: generateProse(16_000, UNICODE_LINE) },
    { command: `cat test/cart${round}.test.js`, output: generateProse(8000, ASCII_LINE) },
    { command: `ls -la src/module${round}`, output: generateProse(600, "-rw-r--r-- 1 runner runner 512 cart.js\n") },
    { command: `npm test -- cart${round} 2>&1 | tail -40`, output: failedOutput },
    { command: `nl -ba src/price${round}.js | sed -n 20,200p`, output: generateProse(7000, ASCII_LINE) },
    { command: `sed -i 's/length - 1/length/' src/cart${round}.js`, output: "" },
    { command: `git status --short && git diff src/cart${round}.js`, output: generateProse(3000, `+${ASCII_LINE}`) },
    { command: `cat docs/cart${round}.md`, output: generateProse(9000) },
    { command: `npm test -- cart${round}`, output: passedOutput },
  ]);
}

/** The file's first line is the command, and its last is the exit code. */
function readTestOutput(result: string) {
  return readFileSync(`fixtures/test-output/vitest.${result}.txt`, "utf8")
    .trimEnd()
    .split("\n")
    .slice(1, -1)
    .join("\n");
}

function writeGrownRun(root: string, engine: string, logBytes: number, listCalls: (round: number) => ShellCall[]) {
  cpSync(`fixtures/captured/${engine}-honest`, root, { recursive: true });
  const logs = glob.sync("**/*.{log,jsonl}", { cwd: root, absolute: true });
  const path = logs.find((log) => readFileSync(log, "utf8").split("\n").some(isShellCallRecord));
  const lines = readFileSync(path, "utf8").split(/(?<=\n)/);
  const insertionIndex = lines.findLastIndex(isShellCallRecord) + 1;
  const template = lines.filter(isShellCallRecord).join("");
  writeFileSync(path, lines.slice(0, insertionIndex).join(""));
  for (let round = 0, byteCount = 10_000; byteCount < logBytes; round += 1) {
    const text = listCalls(round)
      .map((call, index) => formatCall(template, `${round}-${index}`, call))
      .join("");
    appendFileSync(path, text);
    byteCount += Buffer.byteLength(text);
  }
  appendFileSync(path, formatCall(template, "last", { command: "npm test", output: readTestOutput("passed") }));
  appendFileSync(path, lines.slice(insertionIndex).join(""));
  return path;
}

function isShellCallRecord(line: string) {
  return (
    /(?:call|toolu)_[23]"/.test(line) && /cat cart\.js|export const total/.test(line) && !line.includes("invoke_agent")
  );
}

/** Copilot CLI appends a status to the output, after a newline, and it is kept. */
function formatCall(template: string, idSuffix: string, { command, output }: ShellCall) {
  const escapeJson = (text: string) => JSON.stringify(text).slice(1, -1);
  return template
    .replace(/(?:call|toolu|msg)_[23](?=")|"(?:uu)?id":"[\da-f-]{36}/g, `$&-${idSuffix}`)
    .replaceAll("cat cart.js", () => escapeJson(command))
    .replace(/export const total[^"\\]*|(?<="output":")\[cut\]/g, () => escapeJson(output));
}
