// What kind of file some bytes are. Its content decides, as a name or a declared type may be wrong.
import type { FileHandle } from "node:fs/promises";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { isImage } from "@herdcall/protocol";

/** The size of a chunk, and how much of a file's start is looked at. */
const HEAD_BYTES = 64 * 1024;

export async function* chunksOf(file: FileHandle, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  for (let position = 0; ;) {
    signal.throwIfAborted();
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(HEAD_BYTES), { position });
    if (bytesRead === 0) return;
    position += bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}

/** Gives `use` the start of a stream, and then all of it. The stream is closed afterwards, however much was read. */
export async function withHead<T>(
  bytes: AsyncIterable<Uint8Array>,
  use: (head: Buffer, whole: AsyncIterable<Uint8Array>) => Promise<T>,
): Promise<T> {
  const iterator = bytes[Symbol.asyncIterator]();
  try {
    let start = Buffer.alloc(0);
    while (start.length < HEAD_BYTES) {
      const next = await iterator.next();
      if (next.done) break;
      start = Buffer.concat([start, next.value]);
    }
    async function* whole(): AsyncGenerator<Uint8Array> {
      yield start;
      yield* { [Symbol.asyncIterator]: () => iterator };
    }
    return await use(start.subarray(0, HEAD_BYTES), whole());
  } finally {
    await iterator.return?.();
  }
}

export function encodingOf(head: Uint8Array): string {
  return getBOMEncoding(head) ?? "utf-8";
}

export function isBinary(head: Uint8Array): boolean {
  const start = head.subarray(0, HEAD_BYTES);
  return encodingOf(start) === "utf-8"
    ? start.includes(0)
    : new TextDecoder(encodingOf(start)).decode(start).includes("\0");
}

/** A PDF need not be binary. */
export function isPdf(head: Uint8Array): boolean {
  return /^\s*%PDF-\d/.test(new TextDecoder().decode(head.subarray(0, 1024)));
}

/** Absent for text, which may begin like any format ("GIF is…"), and for an unknown format. */
export async function binaryTypeOf(head: Uint8Array): Promise<string | undefined> {
  if (isPdf(head)) return "application/pdf";
  if (!isBinary(head)) return undefined;
  const { fileTypeFromBuffer } = await import("file-type");
  const type = (await fileTypeFromBuffer(head))?.mime;
  // An animated PNG is a valid still one too, and providers know only that type.
  return type === "image/apng" ? "image/png" : type;
}

/** The media type to publish a file under. */
export async function typeOf(name: string, head: Uint8Array): Promise<string> {
  const { default: mime } = await import("mime");
  const [named, found] = [mime.getType(name), await binaryTypeOf(head)];
  // By its name, TypeScript is a video.
  if (!found && !isBinary(head)) return named && !/^(?:audio|video|image(?!\/svg))/.test(named) ? named : "text/plain";
  // The start of a .docx shows only that it is a zip file, so names count first, except where a model would be shown it.
  const isShown = [named, found].some((type) => type && isImage({ type }));
  return (isShown ? found : (named ?? found)) ?? "application/octet-stream";
}
