import type { LogFormat } from "../events.ts";
import { CLAUDE_LOG } from "./claude/log-parser.ts";
import { CODEX_LOG } from "./codex/log-parser.ts";
import { COPILOT_LOG } from "./copilot/log-parser.ts";
import { GEMINI_LOG } from "./gemini/log-parser.ts";

/** Apart from `registry.ts`, so that a command that parses no log does not load the parsers. */
export const LOG_FORMATS: readonly LogFormat[] = [CLAUDE_LOG, COPILOT_LOG, CODEX_LOG, GEMINI_LOG];
