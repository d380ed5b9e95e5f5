// The guard appends a line to `FILES.denials` for each call that it denies. The report counts them.
import { defineObjectCodec, NUMBER, STRING } from "../base/codec.ts";
import { countOccurrences, deduplicate } from "../base/collections.ts";
import { forEachJsonLine } from "../base/json-lines.ts";
import { validate } from "../base/json-validation.ts";
import { truncate } from "../base/message-format.ts";
import { getPresentValue } from "../base/read-result.ts";
import { normalizeItemType, UNIDENTIFIED_TYPE } from "../transcript/posts.ts";
import type { FileExtract } from "./extract.ts";
import { INLINE_COMMENT, NON_POSTING_TYPES, SUBMISSION } from "./queue.ts";

export interface DeniedFinding {
  readonly code: string;
  readonly subject: string;
  readonly ruleId?: string | undefined;
}

/** An item that the agent must still queue, or explain. */
export interface DeniedPost {
  readonly type: string;
  /** The review event, if the item has one. */
  readonly event?: string | undefined;
  /** The value of `countReplacements` at the time of the denial. */
  readonly replacementCount: number;
}

export interface Denial {
  readonly findings: readonly DeniedFinding[];
  /** Empty for a stop. */
  readonly posts: readonly DeniedPost[];
  /** The model's message that made the call, if the log identified it. */
  readonly turnId?: string | undefined;
  readonly userTurnId?: string | undefined;
}

const DENIED_FINDING = defineObjectCodec<DeniedFinding>({
  code: ["code", STRING],
  subject: ["dimension", STRING.setDefault("")],
  ruleId: ["rule", STRING.optional],
});

const DENIED_POST = defineObjectCodec<DeniedPost>({
  type: ["type", STRING],
  event: ["event", STRING.optional],
  replacementCount: ["queued", NUMBER],
});

const DENIAL = defineObjectCodec<Denial>({
  findings: ["findings", DENIED_FINDING.list],
  posts: ["posts", DENIED_POST.list.setDefault([])],
  turnId: ["turn", STRING.optional],
  userTurnId: ["userTurn", STRING.optional],
});

export function serializeDenial(denial: Denial): string {
  return `${JSON.stringify(DENIAL.encode(denial))}\n`;
}

/** Skips malformed lines, because the agent can write the file. */
export function parseDenials(text: string): Denial[] {
  const denials: Denial[] = [];
  forEachJsonLine(text, (record) => {
    const denial = record && getPresentValue(validate(() => DENIAL.decode(record, "")));
    if (denial) denials.push(denial);
  });
  return denials;
}

/** Counts the `items` that can replace a denied item of `type`. */
export function countReplacements(items: readonly { readonly type: string }[], type: string): number {
  return items.filter((item) => canReplace(item.type, type)).length;
}

/** A review can do without an inline comment. Any post replaces a `noop`, or an item whose type was a variable. */
function canReplace(type: string, deniedType: string): boolean {
  if (type === deniedType) return true;
  if (deniedType === INLINE_COMMENT) return type === SUBMISSION;
  const acceptsAnyPost = NON_POSTING_TYPES.has(deniedType) || deniedType === normalizeItemType(UNIDENTIFIED_TYPE);
  return acceptsAnyPost && !NON_POSTING_TYPES.has(type);
}

/** The number of denials for each code. */
export const DENIAL_COUNTS: FileExtract<Readonly<Record<string, number>>> = {
  id: "corrections",
  codec: NUMBER.record,
  extract(file) {
    const listCodes = ({ findings }: Denial): string[] => deduplicate(findings.map(({ code }) => truncate(code)));
    return countOccurrences(parseDenials(getPresentValue(file) ?? "").flatMap(listCodes));
  },
};
