import { escapeLogLine } from "../../report/escape.ts";

/** HTML that needs no further escaping. */
export class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

type TemplateValue = string | number | Markup | false | undefined | readonly TemplateValue[];

/** A template tag that escapes every interpolated value that is not `Markup`. */
export function buildHtml(literals: TemplateStringsArray, ...values: readonly TemplateValue[]): Markup {
  return new Markup(literals.reduce((text, literal, index) => text + renderValue(values[index - 1]) + literal));
}

function renderValue(value: TemplateValue): string {
  if (value instanceof Markup) return value.text;
  if (Array.isArray(value)) return value.map(renderValue).join("");
  if (value === false || value === undefined) return "";
  return escapeLogLine(String(value)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
