import { pluralize } from "../base/message-format.ts";
import type { Item } from "../run/queue.ts";
import { selectItems } from "../run/queue.ts";
import { normalizeItemType } from "../transcript/posts.ts";
import type { ConstraintOptions } from "./constraints.ts";
import { createConstraintShape, listConstraintFailures, resolveConstraints } from "./constraints.ts";
import { isReference } from "./references.ts";
import type { LaterAction, RuleContext, RuleResult } from "./rule.ts";
import { defineRule, skipRule } from "./rule.ts";
import { getItemField } from "./values.ts";

interface FieldOptions extends ConstraintOptions {
  readonly type: string;
  readonly name: string;
}

export const field = defineRule({
  id: "field",
  summary: "A field of every item of a type meets some conditions.",
  codes: {
    field: {
      when: "such an item's field is not `one-of` the values, fails `contains`, `lacks` or a pattern, or has a length out of range",
      remedy: "Have the agent fill in the field as the policy requires.",
    },
  },
  createOptionsSchema: (z) =>
    z
      .strictObject({ type: z.name(), name: z.fieldName(), ...createConstraintShape(z) })
      .check(
        z.refine(
          (options) => Object.keys(options).length > 2,
          "needs one-of, contains, lacks, matches, not-matches, min-length or max-length",
        ),
      ),
  listItemTypes: ({ type }) => [type],
  evaluate: (context, options) => checkField(context, selectItems(context.run.queue, options.type), options),
});

/** `items` are of `options.type`. */
export function checkField(context: RuleContext, items: readonly Item[], options: FieldOptions): RuleResult<never> {
  const { type, name } = options;
  if (items.length === 0) return skipRule(`no ${type} is queued`);
  const constraints = resolveConstraints(context, options);
  const resolvableBy = getResolvingStep(options);
  const violations = items.flatMap((item) =>
    listConstraintFailures(getItemField(item, name), constraints).map((failure) => {
      const detail = `The ${name} of ${type} ${failure}.`;
      const itemReference = { itemIndex: item.index, itemFields: [name.replace(/^\/([^/]*).*/s, "$1")] };
      return { subject: name, detail, ...itemReference, agentInstruction: detail, resolvableBy };
    }),
  );
  return { reason: `${pluralize(items.length, "item")} checked`, violations };
}

/** If other items supply the choices, the agent may queue those later. */
function getResolvingStep({ "one-of": choices }: FieldOptions): LaterAction | undefined {
  if (!isReference(choices) || !("type" in choices)) return undefined;
  return { kind: "post", types: [normalizeItemType(choices.type)] };
}
