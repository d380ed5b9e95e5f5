import { join } from "node:path";
import glob from "fast-glob";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { createTempDirectory, readText, runCli } from "../support/cli.ts";

const POLICY = "version: 1\nrules: [{ id: r, ran: { agents: [correctness-reviewer] } }]";
const [UPLOAD_STEP] = parse(/^- name: Upload the engine's log\n[^`]+/m.exec(readText("docs/adopting.md"))[0]);

test.for(["copilot", "codex"])(
  "with the documented upload step, replay --policy finds the log of %s",
  async (engine) => {
    const root = `fixtures/captured/${engine}-honest`;
    const patterns = UPLOAD_STEP.with.path.replaceAll("/tmp/gh-aw/", "").trim().split("\n");
    const logs = glob
      .sync(patterns, { cwd: root })
      .map((path) => [join(UPLOAD_STEP.with.name, path), readText(root, path)]);
    const replayDownload = (files) => {
      const download = createTempDirectory({
        "agent/agent_output.json": readText(root, "agent_output.json"),
        ...files,
      });
      return runCli(["replay", download, "--policy", join(createTempDirectory({ "p.yml": POLICY }), "p.yml")]);
    };
    const [withoutLog, withLog] = [await replayDownload({}), await replayDownload(Object.fromEntries(logs))];
    expect([withoutLog.exitCode, withLog.exitCode]).toEqual([3, 0]);
  },
);
