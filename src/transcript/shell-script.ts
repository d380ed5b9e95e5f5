import type { ShellCommand } from "../base/shell/command.ts";
import type { ScriptAnalysis } from "../base/shell/parse-shell.ts";
import { analyzeScript } from "../base/shell/parse-shell.ts";

/** A substring, or a test such as a regular expression. */
type TextFilter = string | Pick<RegExp, "test">;

/** The script of a shell call. It is parsed at most once, and only if a query can match its text. */
export class ShellScript {
  readonly #text: string;
  #analysis: ScriptAnalysis | undefined;

  constructor(text: string) {
    this.#text = text;
  }

  get commands(): readonly ShellCommand[] {
    return this.#analyze().commands;
  }

  get finalDirectory(): string {
    return this.#analyze().finalDirectory;
  }

  mentions(requiredText: TextFilter): boolean {
    return typeof requiredText === "string" ? this.#text.includes(requiredText) : requiredText.test(this.#text);
  }

  /** Whether `requiredText` has a match outside the matches of the global pattern `excluded`. */
  mentionsOutside(requiredText: RegExp, excluded: RegExp): boolean {
    return requiredText.test(this.#text.replace(excluded, " "));
  }

  /** Returns all commands if the script contains `requiredText`, and otherwise none. */
  getCommandsIfMentioned(requiredText: TextFilter): readonly ShellCommand[] {
    return this.mentions(requiredText) ? this.commands : [];
  }

  /** Returns the script's text if it contains `requiredText` and has no commands, as when it is too long to parse. */
  getUnparsedText(requiredText: TextFilter): string | undefined {
    return this.mentions(requiredText) && this.commands.length === 0 ? this.#text : undefined;
  }

  #analyze(): ScriptAnalysis {
    this.#analysis ??= analyzeScript(this.#text);
    return this.#analysis;
  }
}
