import type { JsonObject } from "../../../base/json.ts";
import { asText } from "../../../base/json.ts";
import type { Emit } from "../../events.ts";
import { formatIdentifier } from "./content.ts";
import type { Result } from "./tool-call.ts";

const LATEST_MAJOR_VERSION = 2;

/** Follows the session to which the records of a file belong, and the version of the engine that wrote it. */
export class SessionTracker {
  /** The file is `stream-json` output, and not a project file. */
  isStream = false;
  readonly #emit: Emit;
  #sessionId: string | undefined;
  /** In a later version, the records that the parser knows still count, but their absence proves nothing. */
  #isVersionKnown = true;

  constructor(emit: Emit) {
    this.#emit = emit;
  }

  toKey(id: unknown): string {
    return `${this.#sessionId ?? ""} ${asText(id)}`;
  }

  /** In a known version, a result without a status is an answer. In a later one, it gets a status that is unknown. */
  requireStatus(result: Result): Result {
    return this.#isVersionKnown ? result : { ...result, details: { status: "unspecified", ...result.details } };
  }

  handleRecord(record: JsonObject): void {
    const { type, subtype, sessionId } = record;
    if (type === "system" && subtype === "init") {
      this.#startSession(record, asText(record.session_id) ?? this.#sessionId, true);
    } else if (type === "result") {
      this.#emit({ kind: "close" });
    } else if (typeof sessionId === "string" && sessionId !== this.#sessionId && record.message !== undefined) {
      this.#startSession(record, sessionId, false);
    }
  }

  /** A project file that changes its session id within a chain of records continues the earlier session. */
  #startSession(record: JsonObject, sessionId: string | undefined, isStream: boolean): void {
    const parentSessionId = record.parentUuid ? this.#sessionId : undefined;
    this.#sessionId = sessionId;
    this.isStream = isStream;
    this.#emit({
      kind: "start",
      sessionId,
      parentSessionId,
      workingDirectory: asText(record.cwd),
      expectsClose: isStream,
    });
    const version = asText(record.claude_code_version ?? record.version);
    this.#isVersionKnown = !(Number.parseInt(version ?? "", 10) > LATEST_MAJOR_VERSION);
    if (this.#isVersionKnown) return;
    this.#emit({ kind: "unknown", subject: `the unknown Claude Code version ${formatIdentifier(version)}` });
  }
}
