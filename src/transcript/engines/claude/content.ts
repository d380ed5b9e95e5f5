import type { JsonObject } from "../../../base/json.ts";
import { asList, asObject, asText } from "../../../base/json.ts";
import { joinTextBlocks } from "../../events.ts";

export function selectBlocks(content: unknown, type: string): JsonObject[] {
  return asList(content)
    .map(asObject)
    .filter((block) => block.type === type);
}

/** A message's content is a string or a list of blocks. */
export function getContentText(content: unknown): string {
  return asText(content) ?? joinTextBlocks(selectBlocks(content, "text"));
}

/** Formats a status or a name for a message that is saved, so anything but an identifier is left out. */
export function formatIdentifier(value: unknown): string {
  return typeof value === "string" && /^[\w.-]{1,40}$/.test(value) ? `"${value}"` : "(not shown)";
}
