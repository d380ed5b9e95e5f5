import { groupBy } from "../base/collections.ts";
import { formatList, pluralize, quote } from "../base/message-format.ts";
import type { Item } from "../run/queue.ts";
import { normalizeItemType } from "../transcript/posts.ts";
import { isReference, resolveList } from "./references.ts";
import { defineRule } from "./rule.ts";

export const types = defineRule({
  id: "types",
  summary: "No item is denied, and every item that posts is allowed.",
  codes: {
    types: {
      when: "an item's type is in `deny`, or it posts and is not in `allow`",
      remedy: "Keep the agent from queueing that type here, or allow it in the policy.",
    },
  },
  createOptionsSchema: (z) =>
    z
      .strictObject({ allow: z.optional(z.orReference(z.array(z.name()))), deny: z.optional(z.orReference(z.names())) })
      .check(z.refine(({ allow, deny }) => Boolean(allow ?? deny), "needs allow or deny")),
  listItemTypes: ({ allow = [], deny = [] }) => [allow, deny].flatMap((list) => (isReference(list) ? [] : list)),

  evaluate(context, { allow, deny = [] }) {
    const { queue } = context.run;
    const allowedTypes = allow && resolveList(context, allow).map(normalizeItemType);
    const deniedTypes = resolveList(context, deny).map(normalizeItemType);
    const isForbidden = ({ type, isPosting }: Item): boolean =>
      deniedTypes.includes(type) || (isPosting && allowedTypes !== undefined && !allowedTypes.includes(type));
    const forbiddenItems = queue.items.filter(isForbidden);
    const itemsByType = groupBy(forbiddenItems, ({ type }) => type);
    const violations = Array.from(itemsByType, ([type, items]) => {
      const restriction = deniedTypes.includes(type)
        ? "denies that type"
        : `allows only ${formatList(allowedTypes ?? []) || "diagnostics"}`;
      return {
        subject: type,
        detail: `The queue has ${pluralize(items.length, "item")} of type ${quote(type)}, but the policy ${restriction}.`,
        itemIndex: items[0]?.index,
        forbidsItem: true as const,
        agentInstruction: `Do not queue ${quote(type)}: the policy ${restriction}.`,
      };
    });
    return { reason: `${forbiddenItems.length} of ${pluralize(queue.items.length, "item")} forbidden`, violations };
  },
});
