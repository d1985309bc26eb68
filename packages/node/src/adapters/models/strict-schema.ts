// Rewrites a JSON Schema in the subset that providers enforce. The result has the shape of the original and leaves out
// its bounds, which the runtime checks afterwards.
import { type Fields, fieldsOf, isObject } from "./response/json.ts";

const KEPT = new Set(["type", "enum", "required", "title", "description"]);
/** Providers differ in which of these they take, and without them a schema only allows more. */
const LEFT_OUT =
  /^(?:\$schema|\$comment|id|default|examples|deprecated|readOnly|writeOnly|x-.*|format|pattern|content\w+|multipleOf|uniqueItems|(?:min|max)(?:imum|Length|Items)|exclusiveM\w+)$/;
const LOCAL_REF = /^#(?:\/(?:\$defs|definitions)\/[^/]+)?$/;

class NotExpressible extends Error {}

/**
 * Undefined for a schema that the subset cannot express, such as a map with any keys. `allRequired` is for OpenAI, where
 * the usual way to keep a property optional, a `null` in its place, would give a reply that fails the original.
 */
export function toStrictSchema(schema: Fields, { allRequired }: { allRequired: boolean }): Fields | undefined {
  const convertEach = (named: unknown): Fields =>
    Object.fromEntries(Object.entries(fieldsOf(named)).map(([name, each]) => [name, convert(each)]));

  function convertKeyword([keyword, value]: [string, unknown]): [string, unknown][] {
    if (KEPT.has(keyword)) return [[keyword, value]];
    if (LEFT_OUT.test(keyword) || (keyword === "additionalProperties" && value === false)) return [];
    switch (keyword) {
      case "properties":
      case "$defs":
      case "definitions":
        return [[keyword, convertEach(value)]];
      case "items":
        return [[keyword, convert(value)]];
      case "anyOf":
      case "oneOf":
        return [["anyOf", [value].flat().map(convert)]];
      case "const":
        return [["enum", [value]]];
      case "$ref":
        if (LOCAL_REF.test(String(value))) return [[keyword, value]];
    }
    throw new NotExpressible();
  }

  function convert(node: unknown): Fields {
    if (!isObject(node)) throw new NotExpressible();
    const strict = Object.fromEntries(Object.entries(node).flatMap(convertKeyword));
    const { type, properties, required = [], items, anyOf, $ref, $defs, definitions } = strict;
    // A union or a reference must stand alone, and anything else must say what it is.
    if ([type ?? strict.enum, anyOf, $ref].filter(Boolean).length !== 1) throw new NotExpressible();
    const types = [type].flat();
    if (types.includes("array") !== Boolean(items)) throw new NotExpressible();
    if (!types.includes("object")) {
      if (properties || strict.required) throw new NotExpressible();
      return $ref ? { $ref, $defs, definitions } : strict;
    }
    // A strict object can have only the properties that it lists, so one that lists none would come back empty.
    const names = new Set(Object.keys(fieldsOf(properties)));
    const needed = new Set(required as string[]);
    if (names.size === 0 || !needed.isSubsetOf(names) || (allRequired && needed.size < names.size))
      throw new NotExpressible();
    return { ...strict, additionalProperties: false };
  }

  try {
    return convert(schema);
  } catch (error) {
    if (error instanceof NotExpressible) return undefined;
    throw error;
  }
}
