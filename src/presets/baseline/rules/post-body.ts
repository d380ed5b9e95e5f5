import { pluralize, truncate } from "../../../base/message-format.ts";
import type { RuleFinding } from "../../../checks/rule.ts";
import { defineRule } from "../../../checks/rule.ts";
import type { Item } from "../../../run/queue.ts";
import { getItemBody } from "../../../run/queue.ts";

const MAX_REFERENCE_LENGTH = 500;
/** Each captures the file whose content was meant to be the body. */
const FILE_REFERENCES: readonly RegExp[] = [
  /^\$\( *(?:cat +(?:-- +|< *)?|< *)("[^"\n]+"|'[^'\n]+'|[^\s()]+) *\)$/,
  /^`(?:\$\()?cat +("[^"\n]+"|'[^'\n]+'|[^\s`()]+)\)?`$/,
  /^(?:@|file:\/\/|--body-file[ =])(\S+)$/,
];
const PATH_START = /^(?:\.{0,2}\/|~\/|\$\{?\w+\}?\/)/;
const EXTENSION = /\.[a-z][a-z\d]{0,9}$/i;

export const postBody = defineRule({
  id: "post-body",
  summary: "No post has a reference to a file in place of its body.",
  codes: {
    "unexpanded-body": {
      when: "a whole body is `$(cat FILE)`, `@FILE` or the like",
      remedy: "Have the agent pass the text itself. A tool's argument is not expanded by a shell.",
    },
  },
  appliesOnlyToPosts: true,
  createOptionsSchema: (z) => z.strictObject({}),
  defaults: {},

  evaluate({ run: { queue } }) {
    const violations = queue.items
      .filter((item) => item.isPosting && isFileReference(getItemBody(item)))
      .map(reportBody);
    return {
      reason: `the queue has ${pluralize(violations.length, "unexpanded body", "unexpanded bodies")}`,
      violations,
    };
  },
});

/** Whether all of `body` is an unexpanded reference to a file. `@name` and `@org/team` are mentions. */
export function isFileReference(body: string): boolean {
  const text = body.trim();
  if (text.length > MAX_REFERENCE_LENGTH) return false;
  return FILE_REFERENCES.some((pattern) => {
    const path = removeQuotes(pattern.exec(removeQuotes(text))?.[1] ?? "");
    return PATH_START.test(path) || EXTENSION.test(path);
  });
}

function removeQuotes(text: string): string {
  return text.replace(/^(["'])(.*)\1$/, "$2");
}

function reportBody({ type, index }: Item): RuleFinding<"unexpanded-body"> {
  return {
    code: "unexpanded-body",
    subject: truncate(type),
    detail: `The body of ${truncate(type)} is a reference to a file, and not the file's content.`,
    itemIndex: index,
    agentInstruction: "The body is a reference to a file, which nothing expands. Pass the file's text as the body.",
  };
}
