// Files in the format of JetStream's object store, so `nats object` and the official clients can read them.
// The client's own methods do not suit: `get` buffers all that its reader has yet to take, `delete` keeps the metadata,
// and `put` hides its upload's id until the end, so nothing could find the chunks of a process that was killed.
import { createHash, type Hash } from "node:crypto";
import type { NewFile, StoredFile } from "@herdcall/core";
import { type FileId, HerdcallError } from "@herdcall/protocol";
import type { ObjectInfo } from "@nats-io/obj";
import { z } from "zod";
import type { Blobs } from "../store/blobs.ts";
import type { Stream } from "../store/stream.ts";
import { firstWrite, unreadable } from "../store/write-once.ts";
import { decodeJson } from "../wire/json.ts";
import { bucketName, bucketPrefix } from "../wire/names.ts";
import { collectGarbageAfter } from "./garbage.ts";

/** One try at storing a file. Several may be made for one `fileId`, but only one at a time is that file. */
export interface Upload {
  readonly fileId: FileId;
  readonly uploadId: string;
}

export interface StoredObject extends Upload {
  readonly file: StoredFile;
  readonly digest: string;
  readonly seq: number;
}

const Description = z.object({
  name: z.string(),
  nuid: z.string(),
  size: z.number(),
  digest: z.string(),
  metadata: z.object({
    name: z.string(),
    type: z.string(),
    root: z.string().optional(),
    tenant: z.string().optional(),
  }),
});

function digestOf(hash: Hash): string {
  return `SHA-256=${hash.digest("base64url")}=`;
}

/** Every chunk is the same buffer, so each must be used before the next is asked for. */
async function* inChunks(bytes: AsyncIterable<Uint8Array>, size: number): AsyncGenerator<Uint8Array> {
  const chunk = new Uint8Array(size);
  let filled = 0;
  for await (let rest of bytes) {
    while (rest.length > 0) {
      const part = rest.subarray(0, size - filled);
      chunk.set(part, filled);
      rest = rest.subarray(part.length);
      filled = (filled + part.length) % size;
      if (filled === 0) yield chunk;
    }
  }
  if (filled > 0) yield chunk.subarray(0, filled);
}

export class Objects {
  readonly #stream: Stream;
  readonly #blobs: Blobs;
  readonly #prefix: string;

  constructor(stream: Stream, blobs: Blobs) {
    this.#stream = stream;
    this.#blobs = blobs;
    this.#prefix = bucketPrefix(stream.api.namespace);
  }

  async find(fileId: FileId): Promise<StoredObject | undefined> {
    const message = await this.#stream.last(this.#descriptionSubject(fileId));
    if (!message) return undefined;
    const description = Description.safeParse(decodeJson(message.data)).data;
    if (!description) throw unreadable(`The file ${fileId}`);
    const { nuid: uploadId, size, digest, metadata } = description;
    return { fileId, uploadId, digest, seq: message.seq, file: { fileId, ...metadata, size } };
  }

  async *listFor(tenant: string): AsyncGenerator<Upload> {
    for await (const { data } of this.#stream.scan(`${this.#prefix}M.>`, 0)) {
      const { data: description } = Description.safeParse(decodeJson(data));
      if (description?.metadata.tenant === tenant) yield { fileId: description.name, uploadId: description.nuid };
    }
  }

  /** Stores the chunks, and then makes them the file, unless another upload has become that. */
  async write(
    { fileId, name, type, root, tenant }: NewFile,
    uploadId: string,
    bytes: AsyncIterable<Uint8Array>,
  ): Promise<void> {
    const hash = createHash("sha256");
    let [size, chunks] = [0, 0];
    for await (const body of inChunks(bytes, this.#blobs.chunkBytes)) {
      await this.#stream.put({ subject: this.#chunkSubject(uploadId), body, headers: {} });
      hash.update(body);
      size += body.length;
      chunks++;
      collectGarbageAfter(body.length);
    }
    const description: Omit<ObjectInfo, "revision"> = {
      bucket: bucketName(this.#stream.api.namespace),
      name: fileId,
      nuid: uploadId,
      size,
      chunks,
      digest: digestOf(hash),
      mtime: new Date().toISOString(),
      deleted: false,
      metadata: { name, type, ...(root && { root }), ...(tenant && { tenant }) },
    };
    await this.#stream.put(firstWrite(this.#descriptionSubject(fileId), description));
  }

  /** Fetches a page at a time, and so leaves nothing open on the server. The last chunk comes only if the digest is right. */
  async *read({ file, uploadId, digest }: StoredObject): AsyncGenerator<Uint8Array> {
    if (file.size === 0) return;
    const hash = createHash("sha256");
    let size = 0;
    for await (const { data } of this.#stream.scan(this.#chunkSubject(uploadId), 0)) {
      hash.update(data);
      size += data.length;
      collectGarbageAfter(data.length);
      if (size < file.size) yield data;
      else if (digestOf(hash) === digest) return yield data;
      else break;
    }
    throw new HerdcallError(
      "not_found",
      `The file ${file.fileId} was erased while it was being read, or is damaged in the store. Upload it again.`,
    );
  }

  /** The description goes last, as it is how a repeat finds the chunks. */
  async erase({ fileId, uploadId }: Upload): Promise<void> {
    await this.#stream.purge(this.#chunkSubject(uploadId));
    const found = await this.find(fileId);
    if (found?.uploadId === uploadId) await this.#stream.purge(this.#descriptionSubject(fileId), found.seq + 1);
  }

  #chunkSubject(uploadId: string): string {
    return `${this.#prefix}C.${uploadId}`;
  }

  #descriptionSubject(fileId: FileId): string {
    return `${this.#prefix}M.${Buffer.from(fileId).toString("base64url")}`;
  }
}
