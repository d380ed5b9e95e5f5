import { STRING } from "../../../base/codec.ts";
import { deduplicate } from "../../../base/collections.ts";
import { asText } from "../../../base/json.ts";
import { pluralize, truncate } from "../../../base/message-format.ts";
import { findLogErrorBeforeDeadline } from "../../../checks/log-evidence.ts";
import type { RuleFinding } from "../../../checks/rule.ts";
import { defineRule, skipRule } from "../../../checks/rule.ts";
import type { BaselineContext } from "../evidence.ts";
import { reportUnknown } from "../evidence.ts";
import { listUnseenPaths } from "../unseen-paths.ts";

/** Each path is searched for in the whole log. */
const MAX_PATH_COUNT = 100;

export const commentedFiles = defineRule({
  id: "commented-files",
  summary: "Each inline comment is on a file that appears in the log.",
  codes: {
    "file-not-seen": {
      isWarning: true,
      when: "an inline comment is on a file that no call, prompt or answer names, and no call's output can have shown it",
      remedy: "Check that the comment is about this file. Have the agent read a file or its diff before it comments.",
    },
  },
  createOptionsSchema: (z) => z.strictObject({}),
  defaults: {},

  evaluate({ run, baseline }: BaselineContext) {
    const commentPaths = run.queue.inlineComments.flatMap(({ fields }) => asText(fields.path) || []);
    const paths = deduplicate(commentPaths).slice(0, MAX_PATH_COUNT);
    if (paths.length === 0) return skipRule("no inline comment is queued");
    const logError = findLogErrorBeforeDeadline(run, baseline.deadline);
    if (logError) return reportUnknown(logError);
    const unseenPaths = run.extractFromLog({
      id: `unseen files among ${JSON.stringify(paths)}`,
      codec: STRING.list,
      extract: (content) => listUnseenPaths(content, paths),
    });
    const warnings = (unseenPaths ?? []).map(reportPath);
    return { reason: `the log lacks ${pluralize(warnings.length, "commented file")}`, warnings };
  },
});

function reportPath(path: string): RuleFinding<"file-not-seen"> {
  const name = truncate(path);
  return {
    code: "file-not-seen",
    subject: name,
    detail: `An inline comment is queued in ${name}, but that file appears nowhere in the engine's log.`,
    agentInstruction: `Read ${name} or its diff before you comment on it.`,
  };
}
