import type { Shape } from "../../src/base/codec.ts";

/** Returns a draft-7 JSON Schema. It allows other keys, because a format may gain fields within its version. */
export function toJsonSchema(title: string, { shape }: { shape: Shape }) {
  return { $schema: "http://json-schema.org/draft-07/schema#", title, ...convertShape(shape) };
}

function convertShape(shape: Shape): object {
  switch (shape.kind) {
    case "any":
      return {};
    case "enum":
      return { enum: shape.values };
    case "optional":
      return convertShape(shape.element);
    case "nullable":
      return { anyOf: [convertShape(shape.element), { type: "null" }] };
    case "list":
      return { type: "array", items: convertShape(shape.element) };
    case "record":
      return { type: "object", additionalProperties: convertShape(shape.element) };
    case "object":
      return {
        type: "object",
        properties: Object.fromEntries(shape.fields.map(({ key, codec }) => [key, convertShape(codec.shape)])),
        required: shape.fields.filter(({ codec }) => codec.shape.kind !== "optional").map(({ key }) => key),
      };
    default:
      return { type: shape.kind };
  }
}
