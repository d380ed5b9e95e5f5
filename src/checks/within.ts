import { selectItems } from "../run/queue.ts";
import { checkField } from "./field.ts";
import { resolveReference } from "./references.ts";
import { defineRule } from "./rule.ts";
import { toStagedInputName } from "./staged-values.ts";
import { getItemField, listElementTexts } from "./values.ts";

export const within = defineRule({
  id: "within",
  summary: "A field's values come from a staged list.",
  codes: {
    within: {
      when: "an item's `field`, or an element of it, is not in the list at `pointer` in `file`, or that list is missing",
      remedy: "Have the agent choose from the list, and stage the list before the agent starts.",
    },
  },
  createOptionsSchema: (z) => z.strictObject({ type: z.name(), field: z.fieldName(), ...z.stagedValue() }),
  listItemTypes: ({ type }) => [type],
  listSealedInputs: (_, { file }) => [toStagedInputName(file)],

  evaluate(context, { type, field, file, pointer }) {
    const queuedItems = selectItems(context.run.queue, type);
    // An empty list is `one-of` nothing, but it is within any list that exists. This throws if the staged one does not.
    if (queuedItems.length > 0) resolveReference(context, { file, pointer });
    const items = queuedItems.filter((item) => listElementTexts(getItemField(item, field)).length > 0);
    return checkField(context, items, { type, name: field, "one-of": { file, pointer } });
  },
});
