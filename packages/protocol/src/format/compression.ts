// Format 2 stores an entry's JSON deflated, inside `{"v":2,"z":"…"}`. The wrapper is JSON because a reader of format 1
// leaves an entry alone only if it can parse it and finds a higher `v`. Anything else it would take for damage.
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { DICTIONARY } from "./dictionary.ts";

const OPENING = Buffer.from('{"v":2,"z":"');
const CLOSING = Buffer.from('"}');
/** Deflating blocks the process, so a longer entry is stored as plain JSON. */
const MAX_DEFLATED_CHARS = 128 * 1024;
/** Setting up zlib's default tables takes longer than deflating a usual entry. */
const SMALL = { chars: 4096, options: { dictionary: DICTIONARY, windowBits: 13, memLevel: 4, chunkSize: 2048 } };
const LARGE = { dictionary: DICTIONARY, level: 3 };

export function compress(json: string): Buffer {
  if (json.length > MAX_DEFLATED_CHARS) return Buffer.from(json);
  return wrap(deflateRawSync(json, json.length <= SMALL.chars ? SMALL.options : LARGE));
}

/** Bytes that are not compressed are returned as text. */
export function decompress(bytes: Uint8Array): string {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (!OPENING.equals(buffer.subarray(0, OPENING.length))) return buffer.toString();
  const deflated = unwrap(buffer.subarray(OPENING.length, -CLOSING.length));
  return inflateRawSync(deflated, {
    dictionary: DICTIONARY,
    chunkSize: 4000,
    maxOutputLength: 3 * MAX_DEFLATED_CHARS,
  }).toString();
}

// Base64 would add a third. This adds a fifteenth: each 15 bits become two of the bytes that a JSON string may hold.
const DIGITS = Buffer.from(
  Array.from({ length: 256 }, (_, byte) => byte).filter((byte) => byte > 0x22 && byte !== 0x5c),
);
const VALUES = Uint8Array.from({ length: 256 }, (_, byte) => DIGITS.indexOf(byte));
const BITS = 15;

function wrap(bytes: Uint8Array): Buffer {
  const wrapped = Buffer.allocUnsafe(OPENING.length + 2 * Math.ceil((bytes.length * 8) / BITS) + CLOSING.length);
  let at = OPENING.copy(wrapped);
  for (let bit = 0; bit < bytes.length * 8; bit += BITS) {
    const first = bit >> 3;
    const three = (bytes[first] ?? 0) | ((bytes[first + 1] ?? 0) << 8) | ((bytes[first + 2] ?? 0) << 16);
    const value = (three >> (bit & 7)) & (2 ** BITS - 1);
    wrapped[at++] = DIGITS[value % DIGITS.length] ?? 0;
    wrapped[at++] = DIGITS[Math.floor(value / DIGITS.length)] ?? 0;
  }
  CLOSING.copy(wrapped, at);
  return wrapped;
}

/** It may add a zero byte at the end, which inflating ignores. */
function unwrap(digits: Uint8Array): Buffer {
  const bytes = Buffer.allocUnsafe(Math.floor(((digits.length >> 1) * BITS) / 8));
  for (let from = 0, to = 0, held = 0, heldBits = 0; from + 1 < digits.length; from += 2) {
    held |= ((VALUES[digits[from] ?? 0] ?? 0) + (VALUES[digits[from + 1] ?? 0] ?? 0) * DIGITS.length) << heldBits;
    for (heldBits += BITS; heldBits >= 8; heldBits -= 8, held >>= 8) bytes[to++] = held;
  }
  return bytes;
}
