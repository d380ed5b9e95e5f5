// A typed file is one whose content an agent wrote literally. It is therefore not the output of a script.
import { defineObjectCodec, NUMBER, STRING } from "../../base/codec.ts";
import type { LogExtract } from "../../run/extract.ts";
import type { Run } from "../../run/run.ts";
import { readIfUploaded } from "../../run/run-errors.ts";
import { listLiterallyWrittenFiles } from "../../transcript/file-writes.ts";
import type { ToolCall } from "../../transcript/model.ts";

type FileWrite = Pick<ToolCall, "order" | "location">;

/** Only the end of a path is matched, because a replay does not know the staging directory. */
const STAGED_PATH = /(?:^|\/)(out\/[^/]+\.json|(?:dispatch-result|submission-plan|rereview-plan)\.json)$/;

const TYPED_FILES: LogExtract<Readonly<Record<string, FileWrite>>> = {
  id: "typed files",
  codec: defineObjectCodec<FileWrite>({ order: ["order", NUMBER], location: ["where", STRING] }).record,
  extract({ calls }) {
    const writes: Record<string, FileWrite> = {};
    for (const call of calls) {
      const mayWriteJson = !call.script || call.script.getCommandsIfMentioned(".json").length > 0;
      if (!mayWriteJson) continue;
      for (const path of listLiterallyWrittenFiles(call)) {
        const file = STAGED_PATH.exec(path)?.[1];
        if (file) writes[file] = { order: call.order, location: call.location };
      }
    }
    return writes;
  },
};

/** Returns the last call that typed `file`, which is relative to the staging directory. */
export function findLiteralWrite(run: Run, file: string): FileWrite | undefined {
  const writes = readIfUploaded(() => run.extractFromLog(TYPED_FILES));
  return writes && Object.hasOwn(writes, file) ? writes[file] : undefined;
}
