/** A rule whose condition is `indeterminate` applies, so that a damaged input cannot disable it. */
export type Applicability =
  { readonly kind: "applies" } | { readonly kind: "exempt" | "indeterminate"; readonly reason: string };

export const APPLIES: Applicability = { kind: "applies" };

export function applyIf(isMet: boolean, reasonIfExempt: string): Applicability {
  return isMet ? APPLIES : { kind: "exempt", reason: reasonIfExempt };
}
