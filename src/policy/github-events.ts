/** The values of `GITHUB_EVENT_NAME`. `dynamic` is that of the workflows which GitHub itself starts. */
export const GITHUB_EVENTS: readonly string[] = `
  branch_protection_rule check_run check_suite create delete deployment deployment_status discussion discussion_comment
  dynamic fork gollum image_version issue_comment issues label member merge_group milestone page_build project
  project_card project_column public pull_request pull_request_review pull_request_review_comment pull_request_target
  push registry_package release repository_dispatch schedule status watch workflow_call workflow_dispatch workflow_run`
  .trim()
  .split(/\s+/);

export function normalizeEventName(name: string): string {
  return name.trim().toLowerCase().replaceAll("-", "_");
}
