import { formatList, pluralize } from "../base/message-format.ts";
import { selectItems } from "../run/queue.ts";
import { isReference, resolveList, resolveNumber } from "./references.ts";
import { ANY_LATER_ACTION, defineRule } from "./rule.ts";

export const count = defineRule({
  id: "count",
  summary: "The number of items of some types is in range.",
  codes: {
    count: {
      when: "the queue has fewer than `min` or more than `max` items of those `types`",
      remedy: "Have the agent queue the number of items that the policy requires.",
    },
  },
  createOptionsSchema: (z) =>
    z
      .strictObject({
        types: z.describeOptional("The item types. The default is all that post.", z.orReference(z.names())),
        min: z.optional(z.orReference(z.integer(0))),
        max: z.optional(z.orReference(z.integer(0))),
      })
      .check(
        z.refine(({ min, max }) => min !== undefined || max !== undefined, "needs min or max"),
        z.refine(
          ({ min = 0, max = min }) => isReference(min) || isReference(max) || min <= max,
          "has a min above its max",
        ),
      ),
  listItemTypes: ({ types = [] }) => (isReference(types) ? [] : types),

  evaluate(context, options) {
    const { queue } = context.run;
    const types = options.types && resolveList(context, options.types);
    const min = resolveNumber(context, options.min ?? 0);
    const max = resolveNumber(context, options.max ?? Number.POSITIVE_INFINITY);
    const items = types ? selectItems(queue, ...types) : queue.items.filter(({ isPosting }) => isPosting);
    const subject = types ? formatList(types) : "any type that posts";
    const reason = `the queue has ${pluralize(items.length, "item")} of ${subject}`;
    const hasTooFew = items.length < min;
    if (!hasTooFew && items.length <= max) return { reason };

    const violatedBound = hasTooFew ? `at least ${min}` : `at most ${max}`;
    const detail = `The policy requires ${min === max ? `exactly ${min}` : violatedBound}, but ${reason}.`;
    const cause = hasTooFew
      ? { resolvableBy: ANY_LATER_ACTION }
      : { itemIndex: items.at(-1)?.index, forbidsItem: true as const };
    return { reason, violations: [{ subject, detail, agentInstruction: detail, ...cause }] };
  },
});
