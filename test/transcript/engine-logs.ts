import { parseLogs } from "../../src/transcript/log-parser.ts";

/** Each part is a file's name and records to append to it. The records get timestamps in the order given. */
export async function parseTimedLogs(...parts) {
  const textsByName = new Map<string, string>();
  let time = Date.UTC(2026, 0, 1);
  for (const [name, ...records] of parts) {
    for (const record of records.flat(2)) {
      time += 1000;
      const line = JSON.stringify({ timestamp: new Date(time).toISOString(), ...record });
      textsByName.set(name, `${textsByName.get(name) ?? ""}${line}\n`);
    }
  }
  return (await parseLogs([...textsByName].map(([name, text]) => ({ name, open: () => [Buffer.from(text)] })))).value;
}

export const describeDispatches = ({ dispatches, content }) =>
  dispatches.map(({ role, status, cause }, index) =>
    [role, status, cause ?? content.texts[index].answer].filter(Boolean).join(" "),
  );

export const describeCalls = ({ content }) =>
  content.calls.map(({ script, toolName, outcome, result }) =>
    [script?.commands[0].words[0] ?? toolName, outcome, result?.isStatusHidden ? "hidden" : result?.exitCode]
      .join(" ")
      .trim(),
  );
