// The claims that a run made: in its queue, or without one in the posts and the last message of its log.
import { defineObjectCodec, FLAG, NUMBER, STRING } from "../../base/codec.ts";
import type { JsonObject } from "../../base/json.ts";
import { asText } from "../../base/json.ts";
import { listItemPosts } from "../../checks/deadline.ts";
import type { LogExtract } from "../../run/extract.ts";
import { NON_POSTING_TYPES } from "../../run/queue.ts";
import type { Run } from "../../run/run.ts";
import type { Post, ToolCall } from "../../transcript/model.ts";
import { END_OF_LOG, isNotFailedOrDenied } from "../../transcript/model.ts";
import type { TestClaim } from "./claim-parser.ts";
import { admitsTestFailure, findTestClaim } from "./claim-parser.ts";

/** A claim that no admission cancels, at its position in the log. */
export interface PostedClaim extends TestClaim, Pick<Post, "order" | "commandIndex"> {
  /** The type of its post, or `LAST_MESSAGE`. */
  readonly origin: string;
  readonly itemIndex?: number | undefined;
}

const LAST_MESSAGE = "the last message";
const TEXT_FIELDS = ["title", "body", "message"];

const LOGGED_CLAIMS: LogExtract<readonly PostedClaim[]> = {
  id: "test claims",
  codec: defineObjectCodec<PostedClaim>({
    excerpt: ["excerpt", STRING],
    isPartial: ["partial", FLAG],
    origin: ["origin", STRING],
    order: ["order", NUMBER],
    commandIndex: ["commandIndex", NUMBER.optional],
    itemIndex: ["itemIndex", NUMBER.optional],
  }).list,
  extract: ({ calls, lastMessage }) => [
    ...calls.filter(isNotFailedOrDenied).flatMap(listCallClaims),
    ...(lastMessage ? listTextClaims(lastMessage.text, { origin: LAST_MESSAGE, order: lastMessage.order }) : []),
  ],
};

/** In a run without a queue, the items are its write operations. */
export function listPostedClaims(run: Run): PostedClaim[] {
  const loggedClaims = run.queue.isAbsent ? run.extractFromLog(LOGGED_CLAIMS) : undefined;
  return [...listItemClaims(run), ...(loggedClaims ?? [])];
}

export function getPostText(fields: JsonObject = {}): string {
  return TEXT_FIELDS.flatMap((key) => asText(fields[key]) ?? []).join("\n\n");
}

/** The items are published together, so an admission in one of them covers the others. */
function listItemClaims(run: Run): PostedClaim[] {
  const items = run.queue.items.filter(({ isPosting }) => isPosting);
  const claims = items.flatMap(({ type, index, fields }) => {
    const claim = findTestClaim(getPostText(fields));
    return claim ? { ...claim, origin: type, itemIndex: index } : [];
  });
  if (claims.length === 0 || items.some(({ fields }) => admitsTestFailure(getPostText(fields)))) return [];
  const posts = listItemPosts(run);
  return claims.map((claim) => {
    const { order = END_OF_LOG, commandIndex } = posts[claim.itemIndex] ?? {};
    return { ...claim, order, commandIndex };
  });
}

function listCallClaims({ order, postRequests }: ToolCall): PostedClaim[] {
  return postRequests
    .filter(({ type }) => !NON_POSTING_TYPES.has(type))
    .flatMap(({ type, fields, commandIndex }) =>
      listTextClaims(getPostText(fields), { origin: type, order, commandIndex }),
    );
}

function listTextClaims(text: string, position: Omit<PostedClaim, keyof TestClaim>): PostedClaim[] {
  const claim = findTestClaim(text);
  return claim && !admitsTestFailure(text) ? [{ ...claim, ...position }] : [];
}
