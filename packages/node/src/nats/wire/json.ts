import { FORMAT_VERSION } from "@herdcall/protocol";

const decoder = new TextDecoder();

const SLAB_BYTES = 256 * 1024;
const MAX_BYTES_PER_CHAR = 3;
let slab = Buffer.alloc(0);
let used = 0;

/** Small bodies share a slab. Most are just too large for Node's own pool, and would each be measured and allocated. */
export function encodeJson(value: unknown): Buffer {
  const text = JSON.stringify(value) ?? "";
  const room = text.length * MAX_BYTES_PER_CHAR;
  if (room > SLAB_BYTES / 4) return Buffer.from(text);
  if (used + room > slab.length) [slab, used] = [Buffer.allocUnsafeSlow(SLAB_BYTES), 0];
  const start = used;
  used += slab.write(text, start);
  return slab.subarray(start, used);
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
