import { FORMAT_VERSION } from "@herdcall/protocol";

const decoder = new TextDecoder();

export function encodeJson(value: unknown): Buffer {
  return Buffer.from(JSON.stringify(value) ?? "");
}

/** `undefined` for bytes that are missing or not JSON. */
export function decodeJson(bytes: Uint8Array | undefined): unknown {
  try {
    return JSON.parse(decoder.decode(bytes));
  } catch {
    return undefined;
  }
}

/** Whether a stored record is in a format that only a later version can read. */
export function isNewer(record: unknown): boolean {
  const version = (record as { v?: unknown } | null | undefined)?.v;
  return typeof version === "number" && version > FORMAT_VERSION;
}
