// A step stores only JSON, but tools and models return dates, bytes and more. Each such value is stored as
// `{ $type, value }`, and the rest stays as it is, so that a transcript shows it plainly.
import { APICallError } from "ai";

type Tree = Record<string, unknown>;

function mapValues(tree: object, change: (value: unknown) => unknown): Tree {
  return Object.fromEntries(Object.entries(tree).map(([key, value]) => [key, change(value)]));
}

function tagged($type: keyof typeof RESTORERS, value: unknown = null): Tree {
  return { $type, value };
}

/** An instance of any other class is stored as JSON would have it, which is also how a model is shown it. */
export function toStored(value: unknown, above: readonly object[] = []): unknown {
  if (value === undefined || typeof value === "function" || typeof value === "symbol") return tagged("undefined");
  if (typeof value === "bigint") return tagged("bigint", String(value));
  if (typeof value === "number" && !Number.isFinite(value)) return tagged("number", String(value));
  if (typeof value !== "object" || value === null) return value;
  if (above.includes(value)) return "[circular]";
  const inner = (part: unknown): unknown => toStored(part, [...above, value]);

  if (Array.isArray(value)) return Array.from(value, inner);
  if (value instanceof Date) return tagged("Date", value.toJSON());
  if (value instanceof URL) return tagged("URL", value.href);
  if (value instanceof Map) return tagged("Map", Array.from(value, inner));
  if (value instanceof Set) return tagged("Set", Array.from(value, inner));
  if (value instanceof ArrayBuffer) return tagged("ArrayBuffer", Buffer.from(value).toString("base64"));
  if (value instanceof Uint8Array) {
    return tagged(Buffer.isBuffer(value) ? "Buffer" : "Uint8Array", Buffer.from(value).toString("base64"));
  }
  if (value instanceof Error) {
    // The rest of a provider's error holds the request, and may hold its key.
    const { name, message, statusCode, isRetryable } = value as Partial<APICallError>;
    return tagged("Error", { name, message, statusCode, isRetryable });
  }
  if ("toJSON" in value && typeof value.toJSON === "function") return inner(value.toJSON());
  return "$type" in value ? tagged("object", mapValues(value, inner)) : mapValues(value, inner);
}

function restoreError({ name = "Error", message = "", statusCode, isRetryable }: Partial<APICallError>): Error {
  if (isRetryable === undefined) return Object.assign(new Error(message), { name });
  // The SDK waited before it tried again, and need not do so each time that the runner is called.
  const responseHeaders = { "retry-after-ms": "0" };
  return new APICallError({ message, statusCode, isRetryable, responseHeaders, url: "", requestBodyValues: undefined });
}

const bytesOf = (base64: string): Uint8Array => new Uint8Array(Buffer.from(base64, "base64"));

const RESTORERS = {
  undefined: () => undefined,
  bigint: BigInt,
  number: Number,
  Date: (text: string | null) => new Date(text ?? Number.NaN),
  URL: (href: string) => new URL(href),
  Map: (entries: unknown[]) => new Map(entries.map(fromStored) as [unknown, unknown][]),
  Set: (items: unknown[]) => new Set(items.map(fromStored)),
  ArrayBuffer: (base64: string) => bytesOf(base64).buffer,
  Buffer: (base64: string) => Buffer.from(base64, "base64"),
  Uint8Array: bytesOf,
  Error: restoreError,
  object: (tree: Tree) => mapValues(tree, fromStored),
};

export function fromStored(stored: unknown): unknown {
  if (typeof stored !== "object" || stored === null) return stored;
  if (Array.isArray(stored)) return stored.map(fromStored);
  if (!("$type" in stored)) return mapValues(stored, fromStored);
  const { $type, value } = stored as { $type: keyof typeof RESTORERS; value: never };
  return RESTORERS[$type](value);
}
