// The dispatches whose answer the orchestrator depends on.
import { NUMBER } from "../../base/codec.ts";
import { getPresentValue } from "../../base/read-result.ts";
import type { LogExtract } from "../../run/extract.ts";
import { NON_POSTING_TYPES } from "../../run/queue.ts";
import type { Run } from "../../run/run.ts";
import type { Dispatch, Timeline } from "../../transcript/model.ts";
import { GENERAL_PURPOSE_ROLE, normalizeRole } from "../../transcript/roles.ts";

export interface Delegation {
  readonly dispatch: Dispatch;
  /** The first later dispatch that was given the same task, or that resumed the agent, and that finished. */
  readonly retry: Dispatch | undefined;
}

/** For each dispatch, the index of its retry. */
const RETRY_INDEXES: LogExtract<readonly (number | undefined)[]> = {
  id: "retries",
  codec: NUMBER.nullable.list,
  extract({ texts }, { dispatches }) {
    const agentIndexes = listAgentIndexes(dispatches);
    const finishedIndexes = new Map<string | undefined, number>();
    const retryIndexes: (number | undefined)[] = [];
    for (const [index, text] of [...texts.entries()].reverse()) {
      const { role = "", status, isGeneralPurpose } = dispatches[index] ?? {};
      const prompt = text.prompts[0]?.replace(/\s+/g, " ").trim();
      const agentKey = `agent ${agentIndexes[index]}`;
      // Several roles can have one prompt, so only the same role or a general-purpose agent repeats a task.
      const [ownKey, generalKey] = [normalizeRole(role), GENERAL_PURPOSE_ROLE].map((name) => `task ${name} ${prompt}`);
      const keys = prompt ? [agentKey, ownKey, generalKey] : [agentKey];
      retryIndexes.push(keys.map((key) => finishedIndexes.get(key)).find((found) => found !== undefined));
      if (status === "finished")
        finishedIndexes.set(agentKey, index).set(isGeneralPurpose ? generalKey : ownKey, index);
    }
    return retryIndexes.reverse();
  },
};

/** Returns the orchestrator's dispatches, except those of an agent that posts its result, itself or through another. */
export function listDelegations(run: Run): Delegation[] {
  const timeline = getPresentValue(run.getTimeline());
  if (!timeline?.dispatches.length) return [];
  const { dispatches } = timeline;
  const agentIndexes = listAgentIndexes(dispatches);
  const postingAgents = new Set(listPostingIndexes(timeline).map((index) => agentIndexes[index]));
  const retryIndexes = run.extractFromLog(RETRY_INDEXES) ?? [];
  return dispatches.flatMap((dispatch, index) => {
    const isDelegation = dispatch.parentIndex === undefined && !postingAgents.has(agentIndexes[index]);
    return isDelegation ? { dispatch, retry: dispatches[retryIndexes[index] ?? -1] } : [];
  });
}

/** For each dispatch, the index of its agent's first turn. */
function listAgentIndexes(dispatches: readonly Dispatch[]): number[] {
  const agentIndexes: number[] = [];
  for (const [index, { previousTurnIndex = -1 }] of dispatches.entries()) {
    agentIndexes.push(agentIndexes[previousTurnIndex] ?? index);
  }
  return agentIndexes;
}

/** Returns the indexes of the dispatches that posted, and of their ancestors. */
function listPostingIndexes({ posts, dispatches }: Timeline): number[] {
  const indexes = new Set(
    posts.flatMap(({ type, callerIndex }) => (NON_POSTING_TYPES.has(type) ? [] : (callerIndex ?? []))),
  );
  for (const index of indexes) indexes.add(dispatches[index]?.parentIndex ?? index);
  return [...indexes];
}
