import { resolve } from "node:path";
import { isObject } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import type { ReadResult } from "../../base/read-result.ts";
import { getPresentValue } from "../../base/read-result.ts";
import { parseJsonFile, readTextFile } from "../../run/text-files.ts";
import type { ToolAction } from "../../transcript/tool-action.ts";
import type { WriteRequest } from "../../transcript/write-operations/write-request.ts";

/** Returns `request` with the fields that it reads from a file, unless its own script writes that file first. */
export function readRequestFiles(
  request: WriteRequest,
  { script }: ToolAction,
  workingDirectory: string,
): WriteRequest {
  const { payloadFile, bodyFile, partialFields, commandIndex = 0 } = request;
  const path = payloadFile ?? bodyFile;
  const commands = script?.commands ?? [];
  if (!path || commands.some(({ outputFiles }) => outputFiles.includes(path))) return request;
  const directory = resolve(workingDirectory, commands[commandIndex]?.directory ?? ".");
  const text = readTextFile(resolve(directory, path), LIMITS.stagedBytes);
  const fields = payloadFile ? getPresentValue(parseJsonFile(text)) : addBody(partialFields, text);
  return isObject(fields) ? { ...request, fields } : request;
}

function addBody(fields: WriteRequest["partialFields"], body: ReadResult<string>): unknown {
  return body.state === "present" ? { ...fields, body: body.value } : undefined;
}
