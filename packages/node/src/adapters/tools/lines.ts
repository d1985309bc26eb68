import { encodingOf, isBinary } from "./common/media.ts";

/** The rest of a longer line is dropped, so that a file of any size is read in bounded memory. */
export const MAX_LINE_CHARS = 1_000_000;

export class BinaryFile extends Error {}

/** A text's lines, a batch at a time and without their endings. Throws `BinaryFile` if its first chunk is binary. */
export async function* readLines(chunks: AsyncIterable<Uint8Array>, signal: AbortSignal): AsyncGenerator<string[]> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let partial = "";
  for await (const bytes of chunks) {
    signal.throwIfAborted();
    if (!decoder && isBinary(bytes)) throw new BinaryFile();
    decoder ??= new TextDecoder(encodingOf(bytes));
    const lines = decoder.decode(bytes, { stream: true }).split("\n");
    lines[0] = partial.length < MAX_LINE_CHARS ? partial + lines[0] : partial;
    partial = lines.pop() ?? "";
    if (lines.length > 0) yield lines.map((line) => (line.endsWith("\r") ? line.slice(0, -1) : line));
  }
  partial += decoder?.decode() ?? "";
  if (partial !== "") yield [partial];
}
