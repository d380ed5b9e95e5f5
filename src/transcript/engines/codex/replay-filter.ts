import type { JsonObject } from "../../../base/json.ts";
import { asNumber, asObject, asText } from "../../../base/json.ts";

const UUID_V7_TIME = /^[\da-f]{8}-[\da-f]{4}(?=-7)/;

/**
 * The rollout of a forked sub-agent opens with a copy of its parent's records. Newer versions give the ordinal at which the
 * copy ends. In older ones it ends at the first turn that is the sub-agent's own.
 */
export class ReplayFilter {
  readonly #firstOwnOrdinal: number | undefined;
  readonly #creationTime: string | undefined;
  readonly #isFork: boolean;
  #isReplaying: boolean;
  #hasOwnTurn = false;
  #isInParentTurn = false;

  constructor(meta: JsonObject) {
    this.#firstOwnOrdinal = asNumber(meta.subagent_history_start_ordinal);
    this.#creationTime = getUuidTime(meta.id);
    this.#isFork = Boolean(asObject(meta.source).subagent && meta.forked_from_id);
    this.#isReplaying = this.#isFork && this.#creationTime !== undefined;
  }

  /** Must be called once for each record after the first, in order. */
  isReplayed({ type, ordinal }: JsonObject, payload: JsonObject): boolean {
    if (this.#firstOwnOrdinal !== undefined) return (asNumber(ordinal) ?? Infinity) < this.#firstOwnOrdinal;
    if (!this.#isFork || this.#hasOwnTurn) return false;
    if (type === "session_meta") this.#isReplaying = true;
    else if (payload.type === "task_complete" || payload.type === "turn_aborted") this.#isInParentTurn = false;
    else if (payload.type === "task_started") {
      this.#hasOwnTurn = this.#isOwnTurn(payload.turn_id);
      this.#isReplaying = !this.#hasOwnTurn;
      this.#isInParentTurn = true;
    }
    return this.#isReplaying;
  }

  /** The copy's timestamps are rewritten, but its ids are not. Failing those, it ends inside the turn that spawned the fork. */
  #isOwnTurn(turnId: unknown): boolean {
    const startTime = getUuidTime(turnId);
    if (startTime && this.#creationTime) return startTime >= this.#creationTime;
    return !this.#isReplaying || this.#isInParentTurn;
  }
}

/** Returns the timestamp of a version 7 UUID, as text that sorts chronologically. */
function getUuidTime(id: unknown): string | undefined {
  return UUID_V7_TIME.exec(asText(id) ?? "")?.[0];
}
