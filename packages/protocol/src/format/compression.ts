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

// Base64 would add a third. This adds 3%: each 31 bits become four of the 220 bytes that a JSON string may hold.
const DIGITS = Buffer.from(
  Array.from({ length: 256 }, (_, byte) => byte).filter((byte) => byte > 0x22 && byte !== 0x5c),
);
const VALUES = Uint8Array.from({ length: 256 }, (_, byte) => DIGITS.indexOf(byte));
const GROUP = { bits: 31, digits: 4, values: 2 ** 31 };

function wrap(bytes: Uint8Array): Buffer {
  const groups = Math.ceil((bytes.length * 8) / GROUP.bits);
  const wrapped = Buffer.allocUnsafe(OPENING.length + groups * GROUP.digits + CLOSING.length);
  let to = OPENING.copy(wrapped);
  // `held` has the bits that are read and not yet written, and `scale` is 2 to the power of their number.
  for (let group = 0, from = 0, held = 0, scale = 1; group < groups; group++) {
    for (; scale < GROUP.values; scale *= 256) held += (bytes[from++] ?? 0) * scale;
    let value = held & (GROUP.values - 1);
    held = (held - value) / GROUP.values;
    scale /= GROUP.values;
    for (let digit = 0; digit < GROUP.digits; digit++, value = (value / DIGITS.length) | 0) {
      wrapped[to++] = DIGITS[value % DIGITS.length] ?? 0;
    }
  }
  CLOSING.copy(wrapped, to);
  return wrapped;
}

/** It may add zero bytes at the end, which inflating ignores. */
function unwrap(digits: Uint8Array): Buffer {
  const groups = Math.floor(digits.length / GROUP.digits);
  const bytes = Buffer.allocUnsafe(Math.floor((groups * GROUP.bits) / 8));
  for (let group = 0, to = 0, held = 0, scale = 1; group < groups; group++) {
    let value = 0;
    for (let digit = GROUP.digits - 1; digit >= 0; digit--) {
      value = value * DIGITS.length + (VALUES[digits[group * GROUP.digits + digit] ?? 0] ?? 0);
    }
    held += value * scale;
    for (scale *= GROUP.values; scale >= 256; scale /= 256, held = Math.floor(held / 256)) bytes[to++] = held & 0xff;
  }
  return bytes;
}
