import { loadPolicy } from "../policy/load.ts";
import type { Replay } from "../replay/replay.ts";
import { createFailedReplay } from "../replay/replay.ts";
import { replayPath } from "../replay/replay-path.ts";
import { encodeReplayReport, toReplayReport } from "../replay/replay-report.ts";
import { formatReplayText } from "../replay/replay-text.ts";
import { toJson } from "../report/escape.ts";
import type { Format, Host } from "./host.ts";
import { EXIT_BY_OUTCOME } from "./host.ts";
import { createFormatOption, createPolicyOption, formatExamples, REPLAY_POLICY_HELP } from "./options.ts";
import type { Cli } from "./program.ts";

interface ReplayOptions {
  readonly policy?: string;
  readonly format: Format;
}

export function registerReplayCommand({ program, host, createAction }: Cli): void {
  program
    .command("replay")
    .description("show the verdict of a downloaded run and evaluate it again, or evaluate one session")
    .argument("<path>", "a run's directory or zip, or a session's log")
    .addOption(createPolicyOption(REPLAY_POLICY_HELP))
    .addOption(createFormatOption())
    .addHelpText(
      "after",
      formatExamples(
        "gh run download 123456789 --dir run && dispatch-gate replay run",
        "dispatch-gate replay ~/.claude/projects/PROJECT/SESSION.jsonl",
      ),
    )
    .action(createAction((path: string, options: ReplayOptions) => runReplayCommand(path, options, host)));
}

async function runReplayCommand(path: string, { policy, format }: ReplayOptions, host: Host): Promise<number> {
  const replay = await (policy === undefined ? replayPath(path, undefined) : replayWithPolicy(path, policy));
  host.writeStdout(
    format === "json" ? toJson(encodeReplayReport(toReplayReport(replay))) : formatReplayText(replay, host.getStyle()),
  );
  return EXIT_BY_OUTCOME[replay.verdict.outcome];
}

/** An invalid policy gives an `error` verdict, so that `--format json` always prints a report. */
async function replayWithPolicy(path: string, nameOrFile: string): Promise<Replay> {
  try {
    return await replayPath(path, await loadPolicy(nameOrFile));
  } catch (thrown) {
    return createFailedReplay(thrown, { name: nameOrFile, sha256: undefined });
  }
}
