import { FileInfo, HerdcallError, LIMITS, parseInput } from "@herdcall/protocol";
import type { Bytes, Files, NewFile, StoredFile } from "../ports/index.ts";

async function* withinLimit(bytes: Bytes): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of bytes instanceof Uint8Array ? [bytes] : bytes) {
    if (!(chunk instanceof Uint8Array))
      throw new HerdcallError("invalid", "A file's bytes must be a Uint8Array, or a stream of them.");
    if ((size += chunk.length) > LIMITS.fileBytes) {
      throw new HerdcallError(
        "invalid",
        `A file may have at most ${LIMITS.fileBytes / 1024 / 1024} MB. Split or compress it.`,
      );
    }
    yield chunk;
  }
}

/** Checks a file's name, type and size as it stores it. */
export async function storeFile(files: Files, file: NewFile, bytes: Bytes): Promise<StoredFile> {
  return files.put({ ...file, ...parseInput(FileInfo, file, "file") }, withinLimit(bytes));
}
