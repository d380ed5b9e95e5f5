// The migrations work on stored keys, so the names in them are frozen.
import type { JsonObject } from "../base/json.ts";
import { asList, asObject, parseJson } from "../base/json.ts";
import { validate } from "../base/json-validation.ts";
import { quote } from "../base/message-format.ts";
import type { ReadResult } from "../base/read-result.ts";
import { mapResult, toDamaged } from "../base/read-result.ts";
import type { SavedInputs } from "./saved-inputs-codec.ts";
import { SAVED_INPUTS_CODEC, SAVED_INPUTS_VERSION } from "./saved-inputs-codec.ts";

/** The migration at index `n` converts version `n + 1` to the next one. */
const MIGRATIONS = [migrateVersion1, migrateVersion2];

/** Parses saved inputs of any version. The result's `version` is the one that the text has. */
export function parseSavedInputs(text: string): ReadResult<SavedInputs> {
  return mapResult(parseJson(text), (json) => {
    const version = asObject(json).inputsVersion;
    const isSupported = Number.isInteger(version) && Number(version) >= 1 && Number(version) <= SAVED_INPUTS_VERSION;
    if (!isSupported) {
      return toDamaged({ kind: "unsupported-version", version: quote(version), maxVersion: SAVED_INPUTS_VERSION });
    }
    const migrated = MIGRATIONS.slice(Number(version) - 1).reduce((saved, migrate) => migrate(saved), asObject(json));
    return validate(() => SAVED_INPUTS_CODEC.decode(migrated, ""));
  });
}

/** Version 1 stored no event order, and stored log extracts as fields of each dispatch. */
function migrateVersion1(saved: JsonObject): JsonObject {
  const log = asObject(asObject(saved.transcript).value);
  const dispatches = asList(log.dispatches).map(asObject);
  const facts: Record<string, unknown> = {};
  const omitted = asList(log.omits);
  if (!omitted.includes("descriptions")) facts.descriptions = dispatches.map(({ description = "" }) => description);
  if (!omitted.includes("replies")) facts["task replies"] = dispatches.map(({ named, reply }) => ({ named, reply }));
  for (const [name, hasRun] of Object.entries(asObject(log.scripts))) facts[`runs of ${name}`] = hasRun ? [0] : [];
  const value = {
    dispatches: dispatches.map((dispatch, index) => ({
      ...dispatch,
      made: index,
      ended: dispatch.status === "unfinished" ? undefined : index,
    })),
    posts: [],
    flaw: log.flaw && { order: -1, reason: log.flaw },
    hidesAgents: asList(log.unnamedRoutes).length > 0,
    facts,
  };
  return { ...saved, facts: {}, transcript: { ...asObject(saved.transcript), value } };
}

/** Version 2 stored whole files, as `json` or as `text`. */
function migrateVersion2(saved: JsonObject): JsonObject {
  const files = Object.entries(asObject(saved.files)).map(([name, entry]) => {
    const { json, text, ...state } = asObject(entry);
    return [name, { ...state, value: json === undefined ? text : JSON.stringify(json) }];
  });
  return { ...saved, files: Object.fromEntries(files) };
}
