import { formatList, pluralize, quote } from "../base/message-format.ts";
import { defineRule } from "./rule.ts";

export const errors = defineRule({
  id: "errors",
  summary: "gh-aw's ingest rejected nothing.",
  codes: {
    errors: {
      when: "the queue's `errors` list is not empty, so what would post is not all that the agent meant",
      remedy: "Fix the rejected calls, or raise that type's `max` in the workflow's safe outputs.",
    },
  },
  createOptionsSchema: (z) => z.literal("none"),

  evaluate({ run: { queue } }) {
    const reason = `ingest rejected ${pluralize(queue.errors.length, "line")}`;
    if (queue.errors.length === 0) return { reason };
    const detail = `The policy requires an ingest without errors, but ${reason}: ${formatList(queue.errors.map(quote), 3)}.`;
    return { reason, violations: [{ subject: "errors", detail }] };
  },
});
