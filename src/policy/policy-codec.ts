// The format of a policy in the saved inputs and in the armed state. The string in each mapping is the stored key.
import { ANY_JSON, BOOLEAN, Codec, defineEnumCodec, defineObjectCodec, NUMBER, STRING } from "../base/codec.ts";
import { requireValue } from "../base/json-validation.ts";
import type { OrReference } from "../checks/references.ts";
import { isReference } from "../checks/references.ts";
import type { Condition, WriteOperationEntry } from "./document.ts";
import { PRESET_NAMES } from "./document.ts";
import type { ConfiguredRule, Policy } from "./policy.ts";
import { findRule } from "./registry.ts";

/** Stores a list with `listCodec`, and any other value with `otherCodec`. */
function defineListOrOtherCodec<Element, Other>(
  listCodec: Codec<readonly Element[]>,
  otherCodec: Codec<Other>,
): Codec<readonly Element[] | Other> {
  return new Codec(
    (value) => (Array.isArray(value) ? listCodec.encode(value) : otherCodec.encode(value as Other)),
    (stored, path): readonly Element[] | Other => (Array.isArray(stored) ? listCodec : otherCodec).decode(stored, path),
  );
}

/** A reference is stored under its policy keys. */
function defineOrReferenceCodec<T>(literalCodec: Codec<T>): Codec<OrReference<T>> {
  return new Codec<OrReference<T>>(
    (value) => (isReference(value) ? value : literalCodec.encode(value)),
    (stored, path) => (isReference(stored) ? stored : literalCodec.decode(stored, path)),
  );
}

const CONDITION = defineObjectCodec<Condition>({
  verdict: ["verdict", STRING.optional],
  file: ["file", STRING.optional],
  pointer: ["pointer", STRING.optional],
  equals: ["equals", ANY_JSON],
  in: ["in", defineOrReferenceCodec(ANY_JSON.list).optional],
  "at-least": ["at-least", defineOrReferenceCodec(NUMBER).optional],
  type: ["type", STRING.optional],
  field: ["field", STRING.optional],
  event: ["event", STRING.list.optional],
  agent: ["agent", STRING.optional],
  "agent-failed": ["agent-failed", STRING.optional],
  "files-edited": ["files-edited", defineListOrOtherCodec(STRING.list, BOOLEAN).optional],
});

const REGISTRY_ID = STRING.convert<string>(
  (id) => id,
  (id, path) => requireValue(findRule(id), path, "a rule that this release has").id,
);

const RULE = defineObjectCodec<ConfiguredRule>({
  id: ["id", STRING],
  uses: ["uses", REGISTRY_ID],
  severity: ["severity", defineEnumCodec(["block", "warn", "off"])],
  // Options are stored under their policy keys. `parseStoredPolicy` validates them.
  options: ["options", ANY_JSON],
  for: ["for", STRING.list.optional],
  when: ["when", defineListOrOtherCodec(CONDITION.list, CONDITION).optional],
  unlessDisclosed: ["unlessDisclosed", BOOLEAN.optional],
  message: ["message", STRING.optional],
});

const WRITE_OPERATION = defineObjectCodec<WriteOperationEntry>({
  runs: ["runs", STRING.optional],
  tool: ["tool", STRING.optional],
  type: ["type", STRING.optional],
});

export const POLICY_CODEC = defineObjectCodec<Policy>({
  name: ["name", STRING],
  sha256: ["sha256", STRING],
  extends: ["extends", defineEnumCodec(PRESET_NAMES).optional],
  rules: ["rules", RULE.list],
  keepTypes: ["keepTypes", STRING.list.optional],
  writeOperations: ["writeOperations", WRITE_OPERATION.list.optional],
});
