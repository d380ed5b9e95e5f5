// Lists the sub-agents that a workflow declares or names. It does not interpret what the prompt says about them.
import { join, resolve } from "node:path";
import { deduplicate } from "../../base/collections.ts";
import { DiskDirectory } from "../../base/disk.ts";
import { asText } from "../../base/json.ts";
import { normalizeRole } from "../../transcript/roles.ts";
import type { WorkflowFile } from "./workflow-file.ts";
import { parseReferencedFile, readReferencedFile } from "./workflow-file.ts";

export interface SubAgent {
  readonly role: string;
  /** The workflow declares it. Otherwise it is an agent file that the prompt names, for any reason. */
  readonly isInline: boolean;
  /** Its frontmatter has `name`. */
  readonly hasName: boolean;
}

/** Matches as gh-aw does: in exactly this case and spacing, and also inside code fences. */
const INLINE_AGENT = /^##[ \t]+agent:[ \t]+`([a-z][a-z0-9_-]*)`[ \t]*$/m;
const AGENT_DIRECTORIES = [".github/agents", ".claude/agents"];
/** `gh aw init` writes this agent, for editing workflows. */
const GH_AW_AGENT = "agentic-workflows";

export function listInlineAgents({ body, path }: WorkflowFile): SubAgent[] {
  // After the prompt, the parts alternate between a heading's name and its section.
  const [, ...parts] = body.split(INLINE_AGENT);
  return parts.flatMap((heading, index) => {
    if (index % 2 === 1) return [];
    const agent = toSubAgent(heading, parseReferencedFile(parts[index + 1] ?? "", path), true);
    // Some gh-aw versions strip `name`, and the engine then uses the heading, so either can be the role.
    return deduplicate([agent.role, normalizeRole(heading)]).map((role) => ({ ...agent, role }));
  });
}

/** `orchestratorName` is the agent file that `engine.agent` selects. An imported one is part of the prompt too. */
export function listMentionedAgents(
  files: readonly WorkflowFile[],
  repositoryRoot: string,
  orchestratorName: string | undefined,
): SubAgent[] {
  const words = new Set(files.flatMap(({ body }) => body.match(/[\w-]+/g) ?? []));
  const importedPaths = new Set(files.map(({ path }) => resolve(path)));
  return AGENT_DIRECTORIES.flatMap((directoryName) => {
    const directory = new DiskDirectory(resolve(repositoryRoot, directoryName));
    return [...directory.entries].flatMap(([fileName, kind]) => {
      const name = /^(.+?)(?:\.agent)?\.md$/.exec(fileName)?.[1] ?? "";
      const path = join(directory.path, fileName);
      const isSubAgent = kind === "file" && ![GH_AW_AGENT, orchestratorName].includes(name) && !importedPaths.has(path);
      return isSubAgent && words.has(name) ? toSubAgent(name, readReferencedFile(path), false) : [];
    });
  });
}

function toSubAgent(defaultName: string, { frontmatter }: WorkflowFile, isInline: boolean): SubAgent {
  const name = asText(frontmatter.name);
  return { role: normalizeRole(name || defaultName), isInline, hasName: Boolean(name) };
}
