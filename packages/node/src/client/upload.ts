import { Readable } from "node:stream";
import type { Bytes, Sessions } from "@herdcall/core";
import { type FileInfo, type FileRef, HerdcallError } from "@herdcall/protocol";

/** Bytes, a Node or web stream of them, a Blob or a File. */
export type FileContent = Bytes | ArrayBuffer | Blob;

export async function upload(sessions: Sessions, content: FileContent, info: Partial<FileInfo> = {}): Promise<FileRef> {
  const name = info.name ?? (content instanceof File ? content.name : "file");
  const type = info.type ?? ((content instanceof Blob && content.type) || "application/octet-stream");
  const stream = content instanceof Readable ? content : undefined;
  // A stream can fail before it is first read, as for a missing path. With no listener, that would end the process.
  stream?.on("error", () => {});
  try {
    return await sessions.upload({ name, type, bytes: bytesOf(content) });
  } finally {
    stream?.destroy();
  }
}

function bytesOf(content: FileContent): Bytes {
  if (content instanceof Blob) return content.stream();
  if (content instanceof ArrayBuffer) return new Uint8Array(content);
  if (Symbol.asyncIterator in Object(content) || (typeof content === "object" && Symbol.iterator in Object(content)))
    return content;
  throw new HerdcallError(
    "invalid",
    "upload takes bytes, a stream or a Blob. For a path, give createReadStream(path); for text, Buffer.from(text).",
  );
}
