import type { FileHandle } from "node:fs/promises";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

const CHUNK_BYTES = 64 * 1024;
/** The rest of a longer line is dropped, so that a file of any size is read in bounded memory. */
export const MAX_LINE_CHARS = 1_000_000;

export class BinaryFile extends Error {}

/** A text file's lines, a batch at a time and without their endings. Throws `BinaryFile` if it starts with a NUL in it. */
export async function* readLines(file: FileHandle, signal: AbortSignal): AsyncGenerator<string[]> {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let partial = "";
  for (;;) {
    signal.throwIfAborted();
    const { bytesRead } = await file.read(buffer);
    if (bytesRead === 0) break;
    const bytes = buffer.subarray(0, bytesRead);
    const isFirst = decoder === undefined;
    decoder ??= new TextDecoder(getBOMEncoding(bytes) ?? "utf-8");
    const text = decoder.decode(bytes, { stream: true });
    if (isFirst && text.includes("\0")) throw new BinaryFile();
    const lines = text.split("\n");
    lines[0] = partial.length < MAX_LINE_CHARS ? partial + lines[0] : partial;
    partial = lines.pop() ?? "";
    if (lines.length > 0) yield lines.map((line) => (line.endsWith("\r") ? line.slice(0, -1) : line));
  }
  partial += decoder?.decode() ?? "";
  if (partial !== "") yield [partial];
}
