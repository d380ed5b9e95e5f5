// The repository from which a workflow fetches the gate and its policy.

export interface GateSource {
  /** `OWNER/REPO`, or a shell variable that holds it. */
  readonly repository: string;
  /** `undefined` for the default branch. */
  readonly ref?: string | undefined;
}

/** A match has no `.` or `..` for a name, and nothing that is special in a URL's query or a double-quoted shell word. */
const SOURCE_SYNTAX = /^(\w[\w.-]*\/(?!\.\.?(?:@|$))[\w.-]+)(?:@([\w./-]+))?$/;

/** Parses `OWNER/REPO` or `OWNER/REPO@REF`. */
export function parseGateSource(text: string): GateSource | undefined {
  const [, repository, ref] = SOURCE_SYNTAX.exec(text) ?? [];
  return repository ? { repository, ref } : undefined;
}

export function formatGateSource({ repository, ref }: GateSource): string {
  return ref ? `${repository}@${ref}` : repository;
}

export function describeGateSource({ repository, ref }: GateSource): string {
  return `${ref ?? "the default branch"} of ${repository}`;
}

/** Returns the URL of the file `path` in GitHub's contents API. */
export function formatContentsUrl(apiUrl: string, { repository, ref }: GateSource, path: string): string {
  const encodedPath = path.split("/").map(encodeURIComponent).join("/");
  return `${apiUrl}/repos/${repository}/contents/${encodedPath}${ref ? `?ref=${ref}` : ""}`;
}

/** Says what to do about a failed download of `path`. */
export function describeFetchFailure(source: GateSource, path: string): string {
  return `Cannot fetch ${path}. Merge it to ${describeGateSource(source)}, and check that GH_TOKEN can read that repository.`;
}
