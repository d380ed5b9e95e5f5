import type * as z from "zod/mini";
import type { ReadFailure } from "../base/read-result.ts";
import { describeReadFailure } from "../base/read-result.ts";
import type { Run } from "../run/run.ts";
import type { InputName } from "../run/source.ts";
import type { Post } from "../transcript/model.ts";
import type { OptionTypes } from "./option-types.ts";

/** A rule of a preset, or a check that a policy uses under an id of its own. */
export interface Rule<Options = unknown, Code extends string = string, Context extends RuleContext = RuleContext> {
  readonly id: string;
  readonly summary: string;
  /** A check has exactly one code, which is its `id`. */
  readonly codes: Readonly<Record<Code, CodeDocs>>;
  createOptionsSchema(types: OptionTypes): z.ZodMiniType<Options>;
  /** Only a preset's rule has defaults. A policy's `adjust` overrides them. */
  readonly defaults?: NoInfer<Options>;
  /** Unless the policy sets `for`, the rule applies only if the queue has a posting item. */
  readonly appliesOnlyToPosts?: true;
  /** The rule can evaluate a run that has no queue. */
  readonly supportsNoQueue?: true;
  readonly needsLog?: true;
  /** The rule accepts `unless-disclosed`. */
  readonly supportsDisclosure?: true;
  /** Whether the rule is skipped in a run that does not stage its input, so that a replay does not need the input. */
  isOptional?(options: Options): boolean;
  /** Returns the item types that `options` names, which `doctor` looks up in the workflow. */
  listItemTypes?(options: Options): readonly string[];
  /** Returns the inputs that define the rule's requirement. `arm` seals them, so that the agent cannot change it. */
  listSealedInputs?(context: Context, options: Options): readonly InputName[];
  /** Returns the sub-agents that `options` names, so that rules do not count one dispatch for two names. */
  listNamedAgents?(options: Options): readonly NamedAgent[];
  evaluate(context: Context, options: Options): RuleResult<NoInfer<Code>>;
}

export interface RuleContext {
  readonly run: Run;
  readonly scope: RuleScope;
  readonly roles: RoleCatalog;
  readonly namedAgents: readonly NamedAgent[];
  /** The post at which the rule is evaluated, if that is not its last. Rules call `findRuleDeadline`. */
  readonly deadline?: Post;
}

/** A sub-agent that a rule of the policy names. */
export interface NamedAgent {
  readonly name: string;
  readonly by: "role" | "description" | "prompt";
  /** The number of dispatches without which the rule fails. */
  readonly requiredCount: number;
}

/** The keys of a policy's rule that say when it applies. */
export interface RuleScope {
  readonly for?: readonly string[] | undefined;
  readonly when?: { readonly verdict?: string | undefined } | undefined;
  readonly unlessDisclosed?: boolean | undefined;
}

/** What presets know about sub-agent roles. The policy passes it to the general checks, which import no preset. */
export interface RoleCatalog {
  /** Returns every role name and alias that a disclosure can contain. */
  listKnownNames(): readonly string[];
  /** Returns the other name by which a disclosure can refer to `role`. */
  getAlias(role: string): string | undefined;
  /** Returns the top-level keys that identify a JSON object as an answer of `role`. */
  getAnswerKeys(role: string): readonly string[];
}

export interface CodeDocs {
  /** Completes "Reported when ...". */
  readonly when: string;
  readonly remedy: string;
  /** The code never blocks. */
  readonly isWarning?: true;
}

export interface RuleFinding<Code extends string = string> {
  /** A check omits it: its code is the id that the policy gives the rule. */
  readonly code?: Code;
  /** The role, task or field that the finding concerns. */
  readonly subject: string;
  readonly detail: string;
  readonly file?: string | undefined;
  /** The index of the queue item that the finding concerns. */
  readonly itemIndex?: number | undefined;
  /** The fields of that item on which the finding depends. The default is all of them, or none with `forbidsItem`. */
  readonly itemFields?: readonly string[] | undefined;
  /** The file and line of the log record that contradicts the queue. */
  readonly logLocation?: string | undefined;
  /** Overrides the remedy of the code. */
  readonly remedy?: string | undefined;
  /** The step that the guard asks of the agent. Without one, the guard denies no call for this finding. */
  readonly agentInstruction?: string | undefined;
  /** Set if a step after the current post can still resolve the finding, so that the guard defers its denial. */
  readonly resolvableBy?: LaterAction | undefined;
  /** The agent resolves the finding by leaving the item out. */
  readonly forbidsItem?: true | undefined;
}

export type LaterAction = { readonly kind: "any" } | { readonly kind: "post"; readonly types: readonly string[] };

export const ANY_LATER_ACTION: LaterAction = { kind: "any" };

/** The result of a role that a rule requires. */
export interface RoleStatus {
  readonly role: string;
  readonly status: "finished" | "skipped" | "failed" | "late";
  readonly cause?: string | undefined;
  /** It did not finish, and the rule accepted a disclosure of that. */
  readonly isDisclosed?: boolean | undefined;
}

export interface RuleResult<Code extends string = string> {
  /**
   * Omitted if the rule passed or failed. `unknown` leaves the outcome as it is, and `undecidable` makes it an error
   * if the rule's severity is `block`. The verdict lists both as `unknown`.
   */
  readonly status?: "skipped" | "unknown" | "undecidable";
  readonly reason: string;
  readonly violations?: readonly RuleFinding<Code>[];
  readonly warnings?: readonly RuleFinding<Code>[];
  readonly notes?: readonly string[];
  readonly requiredRoles?: readonly RoleStatus[];
}

/** Infers `Options` and `Code`. A preset's rule sets `Context` by annotating the first parameter of `evaluate`. */
export function defineRule<Options, Code extends string, Context extends RuleContext = RuleContext>(
  rule: Rule<Options, Code, Context>,
): Rule<Options, Code, Context> {
  return rule;
}

export function skipRule(reason: string): { readonly status: "skipped"; readonly reason: string } {
  return { status: "skipped", reason };
}

/** Several rules report this code, because a damaged input must not disable a rule. */
export const INPUT_UNREADABLE = {
  "input-unreadable": {
    when: "a file that a rule needs is damaged or of the wrong shape, or its directory is a link or cannot be listed",
    remedy: "Fix the step that writes this file, then run the workflow again.",
  },
} satisfies Record<string, CodeDocs>;

/** `cause` is a read failure, or the verb phrase of a sentence whose subject is `file`. */
export function reportUnreadableInput(file: string, cause: ReadFailure | string): RuleFinding<"input-unreadable"> {
  const verbPhrase = typeof cause === "string" ? cause : describeReadFailure(cause);
  const detail = `The queue cannot be checked against ${file}, which ${verbPhrase}.`;
  return { code: "input-unreadable", subject: file, detail, file };
}
