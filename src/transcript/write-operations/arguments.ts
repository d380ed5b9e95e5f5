// Parses a command line in the style of `gh` and `git`.

export interface CommandOption {
  /** With its dashes. Each letter of `-ab` is an option of its own. */
  readonly name: string;
  readonly value: string | undefined;
}

export interface CommandArguments {
  readonly options: readonly CommandOption[];
  readonly operands: readonly string[];
}

/** `optionWithValue` matches the names of the options that take the next word, or the rest of their own, as a value. */
export function parseArguments(args: readonly string[], optionWithValue: RegExp): CommandArguments {
  const options: CommandOption[] = [];
  const operands: string[] = [];
  const words = args.values();
  const takeWord = (): string | undefined => words.next().value;
  for (const word of words) {
    if (word === "--") return { options, operands: operands.concat([...words]) };
    if (word.startsWith("--")) {
      const [, name = word, value] = /^([^=]*)=(.*)$/s.exec(word) ?? [];
      options.push({ name, value: value ?? (optionWithValue.test(name) ? takeWord() : undefined) });
    } else if (word.startsWith("-") && word !== "-") {
      for (let index = 1; index < word.length; index += 1) {
        const name = `-${word[index]}`;
        const hasValue = word[index + 1] === "=" || optionWithValue.test(name);
        options.push({ name, value: hasValue ? word.slice(index + 1).replace(/^=/, "") || takeWord() : undefined });
        if (hasValue) break;
      }
    } else {
      operands.push(word);
    }
  }
  return { options, operands };
}

export function listValues({ options }: CommandArguments, ...names: readonly string[]): string[] {
  return options.flatMap(({ name, value }) => (names.includes(name) ? (value ?? []) : []));
}

export function hasFlag({ options }: CommandArguments, ...names: readonly string[]): boolean {
  return options.some(({ name, value }) => names.includes(name) && value !== "false");
}
