import { normalizeUnicode } from "../base/unicode.ts";

export const GENERAL_PURPOSE_ROLE = "general-purpose";

/** Returns the form in which roles are compared. Engines vary the case and separators, and prefix a plugin's name. */
export function normalizeRole(role: string): string {
  const unprefixed = role.slice(role.lastIndexOf(":") + 1);
  return normalizeUnicode(unprefixed).trim().toLowerCase().replace(/[\s_]/g, "-");
}
