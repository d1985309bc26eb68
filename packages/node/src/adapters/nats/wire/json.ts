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

/** Whether an announce, usage record or transcript is in a format that only a later version can read. */
export function isNewer(record: unknown): boolean {
  const version = (record as { v?: unknown } | null | undefined)?.v;
  return typeof version === "number" && version > 1;
}
