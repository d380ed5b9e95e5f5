import { getOrCreate } from "../base/collections.ts";
import type { LocatedEvent } from "./located-event.ts";

/** The sessions of a set of events. A session is one with its sub-agents, its copies and the sessions that continue it. */
export class SessionGroups {
  /** The key of a call's first copy, by the key of each other copy, and the key of a dispatch by its alias. */
  readonly originalKeys = new Map<string, string>();
  /** A disjoint-set forest of session ids. */
  readonly #parentIds = new Map<string, string>();

  constructor(events: Iterable<LocatedEvent>) {
    const firstCopies = new Map<string, { key: string; sessionId: string }>();
    const sessionIdsByDispatch = new Map<string, string>();
    for (const { event, sessionId = "" } of events) {
      if (event.kind === "start" && event.parentSessionId !== undefined) {
        this.merge(sessionId, event.parentSessionId);
      } else if (event.kind === "dispatch") {
        this.merge(
          sessionId,
          getOrCreate(sessionIdsByDispatch, event.key, () => sessionId),
        );
        if (event.alias === undefined) continue;
        this.originalKeys.set(event.alias, event.key);
        this.merge(sessionId, event.alias);
      } else if (event.kind === "call" && event.globalId !== undefined) {
        const original = getOrCreate(firstCopies, event.globalId, () => ({ key: event.key, sessionId }));
        if (original.key !== event.key) this.originalKeys.set(event.key, original.key);
        this.merge(sessionId, original.sessionId);
      }
    }
  }

  /** Returns the id that represents the group of `sessionId`. */
  findRootId(sessionId: string): string {
    let id = sessionId;
    for (let parentId = this.#parentIds.get(id); parentId !== undefined; parentId = this.#parentIds.get(id)) {
      const grandparentId = this.#parentIds.get(parentId) ?? parentId;
      this.#parentIds.set(id, grandparentId);
      id = grandparentId;
    }
    return id;
  }

  merge(sessionId: string, otherId: string): void {
    const [rootId, otherRootId] = [this.findRootId(sessionId), this.findRootId(otherId)];
    if (rootId !== otherRootId) this.#parentIds.set(rootId, otherRootId);
  }
}
