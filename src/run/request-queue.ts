import type { WriteRequest } from "../transcript/write-operations/write-request.ts";
import type { Queue } from "./queue.ts";
import { toQueue } from "./queue.ts";

/** Returns the queue that `requests` make. An unknown `event` gets a placeholder, because a missing one is `COMMENT`. */
export function toRequestQueue(requests: readonly WriteRequest[]): Queue {
  const items = requests.map(({ type, fields, partialFields }) => ({
    ...(fields ?? { event: "UNKNOWN", ...partialFields }),
    type,
  }));
  return toQueue({ items });
}
