import type {
  AndOr,
  Assignment,
  Command,
  CompoundList,
  Pipeline,
  Redirection,
  Statement,
  SyntaxNode,
  Word,
  WordPart,
} from "unbash";
import type { ShellCommand, StandardInput, StatusSources } from "./command.ts";
import { stripWrappers } from "./command.ts";
import type { DirectoryState } from "./directory-state.ts";
import { changeDirectory, INITIAL_DIRECTORY } from "./directory-state.ts";
import type { ShellOptions, StatusContext } from "./exit-status.ts";
import {
  applyShellOptions,
  DEFAULT_OPTIONS,
  deriveOperandContexts,
  doesFailScript,
  enterSubshell,
  HIDDEN_STATUS_CONTEXT,
  isSuccessfulExit,
  TOP_LEVEL_CONTEXT,
} from "./exit-status.ts";
import { findInlineScript, getSubstitutedText } from "./inline-text.ts";
import type { ControlFlowNode } from "./syntax-tree.ts";
import { isSimpleCommand, listBlocks, listSubstitutions, parseSyntaxTree } from "./syntax-tree.ts";

/** Commands that are nested deeper are not listed. Each level of substitution or `sh -c` parses its text again. */
const MAX_DEPTH = 40;
const REPARSE_DEPTH_COST = 8;
/** The total for one script. Without it, `a=$a$a` and `sh -c "$a"` take exponential time. */
const MAX_EXPANDED_LENGTH = 256 * 1024;
/** The totals for one script, which bound the work for nested loops. */
const MAX_ITERATION_COUNT = 50;
const MAX_UNROLLED_COMMAND_COUNT = 1000;
const LOOP_EXIT = /^(?:break|exit|return)$/;
const BRANCHING_NODE = /^(?:If|Case|Function)$/;
/** Stands for the output of a command substitution. */
const SUBSTITUTION = "$(…)";

/**
 * Lists the simple commands of `script` in execution order, including those in groups, substitutions and `sh -c`.
 * A script that is too long or too deeply nested has none.
 */
export function parseShell(script: string, variables: Iterable<readonly [string, string]> = []): ShellCommand[] {
  return analyzeScript(script, variables).commands;
}

export interface ScriptAnalysis {
  readonly commands: ShellCommand[];
  /** The shell's directory after the script, in the form of `ShellCommand.directory`. */
  readonly finalDirectory: string;
}

export function analyzeScript(script: string, variables: Iterable<readonly [string, string]> = []): ScriptAnalysis {
  const collector = new CommandCollector(new Map(variables));
  try {
    collector.visitScript(script, { status: TOP_LEVEL_CONTEXT, depth: 0, outputFiles: [], stdin: undefined });
  } catch (error) {
    // unbash does not limit its recursion on some invalid text, such as thousands of `f()` in a row.
    if (error instanceof RangeError) return { commands: [], finalDirectory: INITIAL_DIRECTORY.current };
    throw error;
  }
  return { commands: collector.commands, finalDirectory: collector.directory };
}

/** What a syntax node inherits. `stdin` is not passed into a list, where an earlier command may consume it. */
interface Context extends Pick<ShellCommand, "outputFiles" | "stdin"> {
  readonly status: StatusContext;
  readonly depth: number;
}

/** Becomes dynamic when a word is expanded whose value is known only at run time. */
interface Expansion {
  readonly depth: number;
  isDynamic: boolean;
  readonly statuses: StatusSources[];
}

class CommandCollector {
  readonly commands: ShellCommand[] = [];
  readonly #variables: Map<string, string>;
  #options: ShellOptions = DEFAULT_OPTIONS;
  /** An earlier `exit 0` may have ended the script with success. */
  #mayHaveExited = false;
  #expandedLength = 0;
  #iterationCount = 0;
  #directory: DirectoryState = INITIAL_DIRECTORY;
  /** The sources of `$?`, of `${PIPESTATUS[N]}`, and of each variable that was assigned one of them. */
  readonly #statuses = new Map<string, StatusSources>();
  #pipelineStatuses: readonly StatusSources[] = [];

  constructor(variables: Map<string, string>) {
    this.#variables = variables;
  }

  get directory(): string {
    return this.#directory.current;
  }

  visitScript(script: string, context: Context): void {
    const tree = parseSyntaxTree(script);
    // After a syntax error the tree is partial, so its last command need not be the script's.
    if (tree)
      this.#visitList(tree.commands, tree.errors?.length ? { ...context, status: HIDDEN_STATUS_CONTEXT } : context);
  }

  #visitList(statements: readonly Statement[], context: Context): void {
    if (context.depth > MAX_DEPTH) return;
    statements.forEach(({ command, background }, index) => {
      const isLast = index === statements.length - 1;
      const foreground = {
        ...context.status,
        failurePropagates: isLast && context.status.failurePropagates,
        followsFailure: index === 0 && context.status.followsFailure,
      };
      const status = background ? { ...HIDDEN_STATUS_CONTEXT, isFailureDiscarded: true } : foreground;
      this.#visit(command, { ...context, status, depth: context.depth + 1, stdin: undefined });
      if (background) this.#setStatus([]);
    });
  }

  #visit(node: Statement["command"] | CompoundList, context: Context): void {
    switch (node.type) {
      case "Command":
        this.#visitCommand(node, context);
        break;
      case "Pipeline":
        this.#visitPipeline(node, context);
        break;
      case "AndOr":
        this.#visitAndOr(node, context);
        break;
      case "CompoundList":
        this.#visitList(node.commands, context);
        break;
      case "BraceGroup":
        this.#visit(node.body, context);
        break;
      case "Subshell":
        this.#visitSubshell(context, (inner) => this.#visit(node.body, inner));
        break;
      case "Redirected": {
        const { outputFiles } = this.#applyRedirections(node.redirects, context, createExpansion(context));
        this.#visit(node.command, { ...context, outputFiles: outputFiles.slice(-1) });
        break;
      }
      case "TestCommand":
      case "ArithmeticCommand":
        this.#visitSubstitutions(node, context.depth);
        this.#setStatus([]);
        break;
      default: {
        const isConditional = context.status.isConditional || BRANCHING_NODE.test(node.type);
        this.#visitControlFlow(node, { ...context, status: { ...HIDDEN_STATUS_CONTEXT, isConditional } });
      }
    }
  }

  #setStatus(sources: StatusSources, pipelineStatuses: readonly StatusSources[] = [sources]): void {
    this.#statuses.set("?", sources);
    this.#pipelineStatuses = pipelineStatuses;
  }

  #visitAndOr(node: AndOr, context: Context): void {
    const sources = deriveOperandContexts(node, context.status).flatMap((status, index) => {
      this.#visit(node.commands[index] as Statement["command"], { ...context, status });
      return this.#statuses.get("?") ?? [];
    });
    if (node.operators.includes("||")) this.#setStatus([]);
    else this.#setStatus(sources, this.#pipelineStatuses);
  }

  /** Visits a conditional, a loop or a function definition, whose commands may not run. */
  #visitControlFlow(node: ControlFlowNode, context: Context): void {
    if (node.type === "Case") this.#visitSubstitutions(node.word, context.depth);
    const visitBlocks = (): void => {
      for (const block of listBlocks(node)) this.#visit(block, context);
    };
    if (node.type === "For" || node.type === "Select") {
      const expansion = createExpansion(context);
      const values = (node.wordlist ?? []).map((word) => this.#expandWord(word, expansion));
      const isLiteralList = node.type === "For" && !expansion.isDynamic && !values.some((value) => /\s/.test(value));
      this.#visitLoop(node.name.value, isLiteralList ? values : [], visitBlocks);
    } else visitBlocks();
    this.#setStatus([]);
  }

  /** Visits the body for each of `values` until it may leave the loop, or else once with `name` unknown. */
  #visitLoop(name: string, values: readonly string[], visitBody: () => void): void {
    this.#iterationCount += values.length;
    this.#variables.delete(name);
    if (values.length === 0 || this.#iterationCount > MAX_ITERATION_COUNT) {
      visitBody();
      return;
    }
    for (const value of values) {
      const startIndex = this.commands.length;
      this.#variables.set(name, value);
      visitBody();
      const mayLeave = this.commands.slice(startIndex).some(({ words }) => LOOP_EXIT.test(words[0] ?? ""));
      if (mayLeave || this.commands.length > MAX_UNROLLED_COMMAND_COUNT) break;
    }
    this.#variables.delete(name);
  }

  #visitSubstitutions(node: SyntaxNode, outerDepth: number): void {
    const depth = outerDepth + REPARSE_DEPTH_COST;
    if (depth > MAX_DEPTH) return;
    const context = { status: HIDDEN_STATUS_CONTEXT, depth, outputFiles: [], stdin: undefined };
    for (const { commands } of listSubstitutions(node)) {
      this.#visitSubshell(context, (inner) => this.#visitList(commands, inner));
    }
  }

  #visitSubshell(context: Context, visitBody: (context: Context) => void): void {
    const [outerOptions, outerMayHaveExited, outerDirectory] = [this.#options, this.#mayHaveExited, this.#directory];
    const status = enterSubshell(context.status, doesFailScript(context.status, outerOptions));
    visitBody({ ...context, status });
    [this.#options, this.#mayHaveExited, this.#directory] = [outerOptions, outerMayHaveExited, outerDirectory];
  }

  #visitPipeline({ commands, prefixes }: Pipeline, context: Context): void {
    const options = this.#options;
    const isNegated = prefixes.some(({ type }) => type === "Negation");
    const failsScript = !isNegated && doesFailScript(context.status, options);
    let { stdin } = context;
    const statuses = commands.map((node, index) => {
      const isLast = index === commands.length - 1;
      const status = enterSubshell(context.status, failsScript && (isLast || options.pipefail));
      this.#visit(node, { status, depth: context.depth, stdin, outputFiles: isLast ? context.outputFiles : [] });
      const producer = node.type === "Command" ? this.commands.at(-1) : undefined;
      stdin = producer && { kind: "pipe", producer };
      this.#options = options;
      return this.#statuses.get("?") ?? [];
    });
    const sources = options.pipefail ? statuses.flat() : (statuses.at(-1) ?? []);
    this.#setStatus(isNegated ? [] : sources, statuses);
  }

  #visitCommand(node: Command, context: Context): void {
    const expansion = createExpansion(context);
    const assignments = new Map<string, string>();
    const allWords = node.name ? [this.#expandWord(node.name, expansion)] : [];
    const assign = ({ name, value }: Assignment): string => {
      if (value.type !== "Word") this.#visitSubstitutions(value, context.depth);
      assignments.set(name, value.type === "Word" ? this.#expandWord(value, expansion) : SUBSTITUTION);
      return `${name}=${assignments.get(name)}`;
    };
    for (const item of node.prefix) if (item.type === "Assignment") assign(item);
    for (const item of node.args)
      allWords.push(item.type === "Word" ? this.#expandWord(item, expansion) : assign(item));
    const redirected = this.#applyRedirections(node.redirects, context, expansion);

    const words = stripWrappers(allWords);
    const { status } = context;
    const command: ShellCommand = {
      words,
      assignments,
      outputFiles: redirected.outputFiles,
      stdin: redirected.stdin,
      isDynamic: expansion.isDynamic,
      isStatusVisible: status.isReached && !this.#mayHaveExited && doesFailScript(status, this.#options),
      isFailureDiscarded: status.isFailureDiscarded,
      isConditional: status.isConditional,
      directory: this.#directory.current,
      expandedStatuses: expansion.statuses,
    };
    this.#setStatus([command]);
    this.#applyEffects(command, redirected);
    this.commands.push(command);
  }

  /** Applies what `command` changes for later commands, and visits its inline script. */
  #applyEffects({ words, assignments, expandedStatuses }: ShellCommand, context: Context): void {
    const [program, ...args] = words;
    if (program === undefined || /^(?:export|local|readonly|declare)$/.test(program)) {
      for (const [name, value] of assignments) {
        this.#variables.set(name, value);
        const [sources] = expandedStatuses;
        if (value === "$?" && sources && assignments.size === 1) this.#statuses.set(name, sources);
        else this.#statuses.delete(name);
      }
    } else if (/^(?:cd|pushd|popd)$/.test(program)) {
      this.#directory = changeDirectory(this.#directory, words);
    } else if (program === "set") {
      const { errexit, pipefail } = applyShellOptions(this.#options, args);
      // A `set` that may not have run can disable an option, but cannot enable one.
      const enabled = context.status.isReached ? { errexit, pipefail } : this.#options;
      this.#options = { errexit: errexit && enabled.errexit, pipefail: pipefail && enabled.pipefail };
    } else if (program === "exit") {
      this.#mayHaveExited ||= isSuccessfulExit(args[0], context.status);
    } else {
      const inline = findInlineScript(program, args, context.stdin);
      const depth = context.depth + REPARSE_DEPTH_COST;
      if (!inline || depth > MAX_DEPTH) return;
      this.#visitSubshell(context, ({ status, outputFiles }) => {
        this.#options = applyShellOptions(DEFAULT_OPTIONS, inline.shellArgs);
        // A new shell applies its own `-e`, also when the outer shell tests it, and starts with a `$?` of 0.
        const shellStatus = { ...status, isCondition: false, followsFailure: false };
        const inner = { status: shellStatus, depth, outputFiles: outputFiles.slice(-1), stdin: undefined };
        this.visitScript(inline.script, inner);
      });
    }
  }

  #applyRedirections(redirections: readonly Redirection[], context: Context, expansion: Expansion): Context {
    if (redirections.length === 0) return context;
    let stdin: StandardInput | undefined = context.stdin;
    let inheritedFiles = context.outputFiles;
    const outputFiles: string[] = [];
    for (const redirection of redirections) {
      if (redirection.type === "HereDoc") {
        const { body, delimiter } = redirection;
        const isExpanded = !delimiter?.quoted && /[$`\\]/.test(body.text);
        if (isExpanded) this.#expandParts(body.parts ?? [], expansion);
        expansion.isDynamic ||= isExpanded;
        stdin = { kind: "text", text: body.text };
        continue;
      }
      const target = redirection.target ? this.#expandWord(redirection.target, expansion) : "";
      const isStdout = redirection.descriptor?.type !== "FileDescriptor" || redirection.descriptor.value === 1;
      if (redirection.type === "HereString") stdin = { kind: "text", text: target };
      else if (redirection.operator === "<") stdin = { kind: "file", path: target };
      else if (isStdout && /^&?>[>|]?$/.test(redirection.operator)) outputFiles.push(target);
      else if (isStdout && redirection.operator === ">&") inheritedFiles = [];
    }
    return { ...context, stdin, outputFiles: outputFiles.length > 0 ? outputFiles : inheritedFiles };
  }

  #expandWord(word: Word, expansion: Expansion): string {
    return /[$`]|[<>]\(/.test(word.text) && word.parts ? this.#expandParts(word.parts, expansion) : word.value;
  }

  #expandParts(parts: readonly WordPart[], expansion: Expansion): string {
    return parts.map((part) => this.#expandPart(part, expansion)).join("");
  }

  #expandPart(part: WordPart, expansion: Expansion): string {
    switch (part.type) {
      case "DoubleQuoted":
      case "LocaleString":
        return this.#expandParts(part.parts, expansion);
      case "SimpleExpansion":
        return this.#expandVariable(part.text.slice(1), expansion);
      case "ParameterExpansion": {
        const pipelineIndex = /^\$\{PIPESTATUS\[(\d+)\]\}$/.exec(part.text)?.[1];
        if (pipelineIndex) return expandStatus(this.#pipelineStatuses[Number(pipelineIndex)] ?? [], expansion);
        const keepsValue = !part.prefix && !part.index && /^:?\?$/.test(part.operation?.operator ?? "?");
        if (keepsValue) return this.#expandVariable(part.parameter, expansion);
        expansion.isDynamic = true;
        this.#visitSubstitutions(part, expansion.depth);
        return part.text;
      }
      case "CommandExpansion":
      case "ProcessSubstitution": {
        const startIndex = this.commands.length;
        this.#visitSubstitutions(part, expansion.depth);
        const hasOneCommand = this.commands.length === startIndex + 1;
        const isSimple = hasOneCommand && part.type === "CommandExpansion" && isSimpleCommand(part.script);
        const output = isSimple ? getSubstitutedText(this.commands[startIndex]) : undefined;
        expansion.isDynamic ||= output === undefined;
        return output ?? SUBSTITUTION;
      }
      case "Literal":
      case "SingleQuoted":
      case "AnsiCQuoted":
        return part.value;
      default:
        expansion.isDynamic ||= part.text.includes("$");
        this.#visitSubstitutions(part, expansion.depth);
        return part.text;
    }
  }

  /** An unknown variable stays as `$NAME`. */
  #expandVariable(name: string, expansion: Expansion): string {
    const sources = this.#statuses.get(name);
    if (sources) return expandStatus(sources, expansion);
    const knownValue = this.#variables.get(name);
    this.#expandedLength += knownValue?.length ?? 0;
    const value = knownValue === undefined || this.#expandedLength > MAX_EXPANDED_LENGTH ? `$${name}` : knownValue;
    expansion.isDynamic ||= value.includes("$");
    return value;
  }
}

function createExpansion({ depth }: Context): Expansion {
  return { depth, isDynamic: false, statuses: [] };
}

function expandStatus(sources: StatusSources, expansion: Expansion): string {
  expansion.isDynamic = true;
  expansion.statuses.push(sources);
  return "$?";
}
