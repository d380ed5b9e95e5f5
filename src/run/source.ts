import type { JsonObject } from "../base/json.ts";
import type { Input } from "../base/read-result.ts";
import type { Transcript } from "../transcript/model.ts";
import type { Queue } from "./queue.ts";

/** A file in the staging directory, a file in the run's root, or the ledger. The saved inputs store these names. */
export type InputName = `staging/${string}` | `root/${string}` | "ledger";

/** What happened to the original of an input after `arm` sealed a copy of it. */
export type SealState = "intact" | "changed" | "deleted";

/** The inputs of one run: on the runner's disk, in a download, in saved inputs or in a policy test. */
export interface Source {
  readonly queue: Queue;
  read(name: InputName): Input<string>;
  /** Lists a directory below the staging directory. A directory's name ends in `/`, and a link's or special file's in `@`. */
  list(directory: string): Input<readonly string[]>;
  readonly transcript: Input<Transcript>;
  /** The encoded extracts that a check saved, by key. They take precedence over `read` and `transcript`. */
  readonly savedExtracts?: { readonly files: JsonObject; readonly log: JsonObject } | undefined;
  readonly runId?: string | undefined;
  /** The GitHub event that started the run. */
  readonly event?: string | undefined;
  /** `arm` ran before the agent, so the run must have its log. */
  readonly isArmed?: boolean | undefined;
  /** The inputs that `read` takes from a sealed copy, by name. */
  readonly sealed?: Readonly<Record<string, SealState>> | undefined;
  /** The summary gets no answer verdicts, which are slow to parse. A rule can still read them. */
  readonly omitsSummaryVerdicts?: boolean | undefined;
}

/** Returns the name of an input as messages show it. */
export function getInputLabel(name: InputName): string {
  return name === "ledger" ? "the ledger" : name.slice(name.indexOf("/") + 1);
}
