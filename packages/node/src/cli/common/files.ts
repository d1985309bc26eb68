// Reads the files that a command line names.
import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { access, constants, stat } from "node:fs/promises";
import { basename } from "node:path";
import { addAbortSignal } from "node:stream";
import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import type { Sessions } from "@herdcall/core";
import { FileId, type FileInfo, type FileRef, HerdcallError, LIMITS, errorMessage } from "@herdcall/protocol";
import { typeOf, withHead } from "../../adapters/tools/common/media.ts";
import { hasCode } from "../../system/error-codes.ts";
import type { AttachmentsFlag } from "./flags.ts";

export const STDIN = "-";

export function nameOf(path: string): string {
  return path === STDIN ? "stdin" : path;
}

/** For a fault in a file that a person wrote. */
export function faultAt(path: string, line: number, problem: string): HerdcallError {
  return new HerdcallError("invalid", `${nameOf(path)}, line ${line}: ${problem}`);
}

function tooLarge(path: string, maxBytes: number): HerdcallError {
  return new HerdcallError(
    "invalid",
    `${nameOf(path)} is over the limit of ${maxBytes.toLocaleString("en")} bytes. Split it, or make it smaller.`,
  );
}

async function checkReadable(path: string, maxBytes: number): Promise<void> {
  if (path === STDIN) return;
  const stats = await access(path, constants.R_OK)
    .then(() => stat(path))
    .catch((error: unknown) => {
      const cause = hasCode(error, "ENOENT") ? "there is no such file" : errorMessage(error);
      throw new HerdcallError("invalid", `Cannot read ${path}: ${cause}.`);
    });
  if (stats.isDirectory()) throw new HerdcallError("invalid", `${path} is a folder. Name a file.`);
  if (stats.size > maxBytes) throw tooLarge(path, maxBytes);
}

/** Opens the file only once its bytes are wanted. */
async function* bytesOf(path: string, signal?: AbortSignal): AsyncGenerator<Uint8Array> {
  const stream = path === STDIN ? process.stdin : createReadStream(path);
  yield* signal ? addAbortSignal(signal, stream) : stream;
}

/** A file's text, with `\n` for every kind of line break. */
export async function readText(path: string, maxBytes: number): Promise<string> {
  await checkReadable(path, maxBytes);
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of bytesOf(path)) {
    if ((size += chunk.length) > maxBytes) throw tooLarge(path, maxBytes);
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  const text = legacyHookDecode(bytes, "utf-8").replaceAll(/\r\n?/g, "\n");
  // In a file that decodes cleanly, a replacement character is part of what was written.
  const garbledAt = text.search(getBOMEncoding(bytes)?.startsWith("utf-16") || isUtf8(bytes) ? /\0/ : /[\0\uFFFD]/);
  if (garbledAt < 0) return text;
  throw faultAt(path, text.slice(0, garbledAt).split("\n").length, "this is not UTF-8 text. Save the file as UTF-8.");
}

export async function uploadFile(
  sessions: Sessions,
  path: string,
  signal: AbortSignal,
  given: Partial<FileInfo> = {},
): Promise<FileRef> {
  await checkReadable(path, LIMITS.fileBytes);
  const { name = basename(nameOf(path)), type } = given;
  return withHead(bytesOf(path, signal), async (head, bytes) =>
    sessions.upload({ name, type: type ?? (await typeOf(name, head)), bytes }),
  );
}

function storedIdIn(source: string): FileId | undefined {
  return source.startsWith("file:") ? FileId.safeParse(source.slice("file:".length)).data : undefined;
}

async function checkAttachment(source: string): Promise<void> {
  if (source === STDIN)
    throw new HerdcallError(
      "invalid",
      "Cannot attach stdin. Store it with `herdcall files put -`, and attach that id.",
    );
  if (!storedIdIn(source)) await checkReadable(source, LIMITS.fileBytes);
}

/** Finds a mistaken `--attach` before anything is started or stored. */
export async function checkAttachments({ attach = [] }: AttachmentsFlag): Promise<void> {
  if (attach.length > LIMITS.filesPerRun)
    throw new HerdcallError("invalid", `At most ${LIMITS.filesPerRun} files can be attached. Pack them into fewer.`);
  for (const source of attach) await checkAttachment(source);
}

/** Stores the file at a path. `file:<id>` names one that is stored already. */
export async function fileIdOf(sessions: Sessions, source: string, signal: AbortSignal): Promise<FileId> {
  await checkAttachment(source);
  return storedIdIn(source) ?? (await uploadFile(sessions, source, signal)).fileId;
}

export async function attachmentsOf(
  sessions: Sessions,
  { attach }: AttachmentsFlag,
  signal: AbortSignal,
): Promise<FileId[] | undefined> {
  return attach && Array.fromAsync(attach, (source) => fileIdOf(sessions, source, signal));
}
