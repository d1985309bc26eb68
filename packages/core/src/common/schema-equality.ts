// The keywords that compare values. Ajv's own compare every pair of items, and throw on a property named `valueOf`.
import type { FuncKeywordDefinition } from "ajv";

/** The same text for equal values, whatever the order of their properties. */
function canonical(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  const entries = Object.entries(value).map(([key, part]) => `${JSON.stringify(key)}:${canonical(part)}`);
  return `{${entries.sort().join()}}`;
}

function isOneOf(values: readonly unknown[]): (value: unknown) => boolean {
  const plain = new Set(values);
  const composite = new Set(values.filter((value) => value instanceof Object).map(canonical));
  return (value) => plain.has(value) || (composite.size > 0 && composite.has(canonical(value)));
}

export const EQUALITY_KEYWORDS: readonly (FuncKeywordDefinition & { readonly keyword: string })[] = [
  { keyword: "const", errors: false, compile: (value: unknown) => isOneOf([value]) },
  { keyword: "enum", errors: false, compile: isOneOf },
  {
    keyword: "uniqueItems",
    type: "array",
    errors: false,
    validate: (isAsked: boolean, items: unknown[]) => !isAsked || new Set(items.map(canonical)).size === items.length,
  },
];
