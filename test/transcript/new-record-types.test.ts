import { expect, test } from "vitest";
import { parseTimedLogs } from "./engine-logs.ts";

test.for([
  ["collaboration_mode_changed", undefined],
  ["collab_handoff", 'line 2 of rollout has the unknown record type "collab_handoff"'],
])("the Codex event %s gives the gap %s", async ([type, expectedReason]) => {
  const start = { type: "session_meta", payload: { id: "main" } };
  const { integrityError } = await parseTimedLogs(["rollout", start, { type: "event_msg", payload: { type } }]);
  expect(integrityError?.reason).toBe(expectedReason);
});
