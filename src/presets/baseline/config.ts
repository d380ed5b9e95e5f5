import { asList } from "../../base/json.ts";
import type { EditFilter } from "../../checks/edits.ts";
import type { GetRuleOptions } from "../preset.ts";

/** The options that a policy sets on one rule, and that the preset's evidence depends on. */
export interface BaselineConfig {
  /** Selects the edits after which a test run no longer describes the code. */
  readonly editFilter: EditFilter;
}

export function createBaselineConfig(getRuleOptions: GetRuleOptions): BaselineConfig {
  const { ignore } = getRuleOptions("test-claim");
  return { editFilter: { ignore: ignore === undefined ? undefined : asList(ignore).map(String) } };
}
