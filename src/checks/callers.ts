// The `caller` option: who made a tool call or a dispatch.
import type * as z from "zod/mini";
import { formatList } from "../base/message-format.ts";
import type { Dispatch } from "../transcript/model.ts";
import { normalizeRole } from "../transcript/roles.ts";
import type { OptionTypes } from "./option-types.ts";

/** A list holds roles, and may also hold the two keywords. */
export type Caller = "orchestrator" | "sub-agents" | readonly string[];

export function createCallerSchema(types: OptionTypes): z.ZodMiniOptional<z.ZodMiniType<Caller>> {
  const schema: z.ZodMiniType<Caller> = types.union(
    [types.enum(["orchestrator", "sub-agents"]), types.names()],
    "must be orchestrator, sub-agents or a list of roles",
  );
  return types.describeOptional(
    "Who must have made it: `orchestrator`, `sub-agents` or a list of roles. The default is anyone.",
    schema,
  );
}

/** `callerIndex` is an index into `dispatches`, or `undefined` for the orchestrator. */
export function matchesCaller(
  caller: Caller | undefined,
  callerIndex: number | undefined,
  dispatches: readonly Dispatch[],
): boolean {
  if (caller === undefined) return true;
  const names = [caller].flat();
  if (callerIndex === undefined) return names.includes("orchestrator");
  if (typeof caller === "string") return caller === "sub-agents";
  const role = dispatches[callerIndex]?.role;
  const hasRole = role !== undefined && names.some((name) => normalizeRole(name) === normalizeRole(role));
  return hasRole || names.includes("sub-agents");
}

/** Returns a noun phrase, such as "the orchestrator". */
export function describeCaller(caller: Caller): string {
  if (typeof caller !== "string") return formatList(caller);
  return caller === "orchestrator" ? "the orchestrator" : "a sub-agent";
}
