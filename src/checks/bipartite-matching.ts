import { getOrCreate, groupBy } from "../base/collections.ts";
import type { Dispatch } from "../transcript/model.ts";

/** Dispatches that are candidates for the same list of agents. Pooling them keeps the graph small for a large log. */
interface Pool {
  readonly dispatches: readonly Dispatch[];
  /** The most likely first. */
  readonly agents: readonly string[];
  freeCount: number;
  readonly assignedCounts: Map<string, number>;
}

/** Returns the keys of `candidates` that get `dispatchCount` dispatches each. A dispatch counts for one key only. */
export function findFullyMatchedAgents(
  candidates: ReadonlyMap<string, readonly Dispatch[]>,
  dispatchCount: number,
): Set<string> {
  const agentsByDispatch = new Map<Dispatch, string[]>();
  for (const [agent, dispatches] of candidates) {
    for (const dispatch of dispatches) getOrCreate(agentsByDispatch, dispatch, () => []).push(agent);
  }
  const matching = new Matching(createPools(agentsByDispatch));
  return new Set([...candidates.keys()].filter((agent) => matching.tryAssign(agent, dispatchCount)));
}

/**
 * Gives each agent of `demands`, in order, that many dispatches or none, and returns the agent of each dispatch that was
 * given. An agent first takes the dispatches in whose list it is first.
 */
export function assignDispatches(
  agentsByDispatch: ReadonlyMap<Dispatch, readonly string[]>,
  demands: ReadonlyMap<string, number>,
): Map<Dispatch, string> {
  const pools = createPools(agentsByDispatch);
  const matching = new Matching(pools);
  for (const [agent, count] of demands) matching.tryAssign(agent, count);
  const assignments = new Map<Dispatch, string>();
  for (const { dispatches, assignedCounts } of pools) {
    let start = 0;
    for (const [agent, count] of assignedCounts) {
      for (const dispatch of dispatches.slice(start, start + count)) assignments.set(dispatch, agent);
      start += count;
    }
  }
  return assignments;
}

function createPools(agentsByDispatch: ReadonlyMap<Dispatch, readonly string[]>): Pool[] {
  return Array.from(groupBy(agentsByDispatch, ([, agents]) => agents.join("\n")).values(), (entries) => ({
    dispatches: entries.map(([dispatch]) => dispatch),
    agents: entries[0]?.[1] ?? [],
    freeCount: entries.length,
    assignedCounts: new Map(),
  }));
}

class Matching {
  readonly #poolsByAgent = new Map<string, Pool[]>();

  constructor(pools: readonly Pool[]) {
    const addPool = (agent: string, pool: Pool): number => getOrCreate(this.#poolsByAgent, agent, () => []).push(pool);
    for (const pool of pools) for (const agent of pool.agents.slice(0, 1)) addPool(agent, pool);
    for (const pool of pools) for (const agent of pool.agents.slice(1)) addPool(agent, pool);
  }

  /** Assigns `count` dispatches to `agent`, or none if there are not enough. */
  tryAssign(agent: string, count: number): boolean {
    let missingCount = count;
    while (missingCount > 0) {
      const addedCount = this.#augment(agent, missingCount, new Set());
      if (addedCount === 0) break;
      missingCount -= addedCount;
    }
    if (missingCount === 0) return true;
    for (const pool of this.#getPools(agent)) addAssignment(pool, agent, -(pool.assignedCounts.get(agent) ?? 0));
    return false;
  }

  /** Assigns up to `count` more dispatches to `agent` along augmenting paths, and returns how many. */
  #augment(agent: string, count: number, visitedAgents: Set<string>): number {
    visitedAgents.add(agent);
    let missingCount = count;
    const takeFreeDispatches = (pool: Pool): void => {
      const takenCount = Math.min(pool.freeCount, missingCount);
      if (takenCount > 0) addAssignment(pool, agent, takenCount);
      missingCount -= takenCount;
    };
    this.#getPools(agent).forEach(takeFreeDispatches);
    for (const pool of this.#getPools(agent)) {
      this.#reassignOthers(pool, missingCount, visitedAgents);
      takeFreeDispatches(pool);
    }
    return count - missingCount;
  }

  /** Moves other agents from `pool` to their other pools, until it has `count` free dispatches. */
  #reassignOthers(pool: Pool, count: number, visitedAgents: Set<string>): void {
    for (const [owner, assignedCount] of pool.assignedCounts) {
      const movableCount = Math.min(assignedCount, count - pool.freeCount);
      if (movableCount <= 0 || visitedAgents.has(owner)) continue;
      addAssignment(pool, owner, -this.#augment(owner, movableCount, visitedAgents));
    }
  }

  #getPools(agent: string): readonly Pool[] {
    return this.#poolsByAgent.get(agent) ?? [];
  }
}

/** A negative `count` returns dispatches to the pool. */
function addAssignment(pool: Pool, agent: string, count: number): void {
  pool.freeCount -= count;
  pool.assignedCounts.set(agent, (pool.assignedCounts.get(agent) ?? 0) + count);
}
