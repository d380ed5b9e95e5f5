// `CAPTURE=1 npm run test:engines` saves some runs as fixtures, without the vendors' prompts or this machine's paths.
import { rmSync } from "node:fs";
import { writeFiles } from "../support/build.ts";
import { readDirectoryTree } from "../support/cli.ts";

const CAPTURED_PATH =
  /^(policy\.yml|gh-aw\/(agent_output\.json|agent-stdio\.log|.*refusals\.jsonl|review\/.*\.json|.*\/events\.jsonl|mcp-config\/sessions\/.*))$/;
const OMITTED_RECORD =
  /"type":"(system\.message|world_state|response_item|assistant\.turn_\w+|hook\.\w+|session\.(usage_record|model_change)|subagent\.(selected|configured))"|"(thread_settings_applied|token_count|task_progress)"/;
const OMITTED_KEY =
  /^(tools|slash_commands|skills|agents|plugins|base_instructions|capabilities|memory_paths|messaging_socket_path|output_?[fF]ile|\w+Metrics|modelUsage|toolTelemetry|transformedContent|tool_result_meta|subagent_stats|usageAccountingWatermarks)$/;
const SCENARIO_TEXT = /^(\{"findings"|printf |cat |Agent terminated|.{0,90}dispatch-gate denied)/s;

function redactField(key, value) {
  const isToolDescription = key === "description" && /^(Call this|Invoke a)/.test(value);
  if (OMITTED_KEY.test(key) || isToolDescription) return undefined;
  const isVendorText = typeof value === "string" && value.length > 100 && !SCENARIO_TEXT.test(value);
  return isVendorText ? "[cut]" : value;
}

function redactLine(line) {
  try {
    return OMITTED_RECORD.test(line) ? [] : `${JSON.stringify(JSON.parse(line), redactField)}\n`;
  } catch {
    return [];
  }
}

export function captureFixture(directory, name, logDirectory) {
  const files = Object.entries(
    readDirectoryTree(
      directory,
      (path) => CAPTURED_PATH.test(path) || (logDirectory && path.startsWith(logDirectory) && path.endsWith(".jsonl")),
    ),
  ).map(([path, bytes]) => {
    const text = String(bytes)
      .replaceAll(`${directory}/gh-aw`, "/tmp/gh-aw")
      .replaceAll(`${directory}/work`, "/home/runner/work/shop/shop")
      .replaceAll(directory, "/home/runner");
    const isLog = /\.(log|jsonl)$/.test(path);
    const isUnusedLog = path.endsWith(".log") && !name.startsWith("claude");
    const content = isLog ? text.split("\n").flatMap(redactLine).join("") : text;
    return [path.replace(/^gh-aw\/|^.*\/(?=chats\/)/, ""), isUnusedLog ? undefined : content];
  });
  rmSync(`fixtures/captured/${name}`, { recursive: true, force: true });
  writeFiles(`fixtures/captured/${name}`, Object.fromEntries(files));
}
