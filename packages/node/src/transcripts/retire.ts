import { randomUUID } from "node:crypto";
import { opendir, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Archive, Archived } from "@herdcall/core";
import type { Transcript } from "@herdcall/protocol";
import { FILE_MODE, ifThere, makeFolderFor, readCursor, sessionIdOf } from "./files.ts";
import { headerLine, messageLines, type Session } from "./lines.ts";

export const TEMPORARY = ".jsonl.tmp-";
const MESSAGES_PER_WRITE = 200;

export async function findArchived(archive: Archive, { key, sessionId }: Session): Promise<Transcript | undefined> {
  return (await archive.load(key)).find((transcript) => transcript.sessionId === sessionId);
}

function* textOfFile({ sessionKey: key, sessionId, createdAt, messages }: Transcript): Generator<string> {
  yield headerLine({ key, sessionId }, createdAt);
  for (let at = 0; at < messages.length; at += MESSAGES_PER_WRITE) {
    yield messageLines(messages.slice(at, at + MESSAGES_PER_WRITE), at);
  }
}

function retiredPath(path: string, archivedAt: number): string {
  return `${path}.deleted.${new Date(archivedAt).toISOString().replaceAll(":", "-")}`;
}

/** Renames a file that lacks nothing, which needs no read of the archive. Gives `false` for any other. */
export async function retireWhole(path: string, { archivedAt, messages }: Archived): Promise<boolean> {
  if ((await readCursor(path))?.messages !== messages) return false;
  return (await ifThere(rename(path, retiredPath(path, archivedAt)).then(() => true))) ?? false;
}

/** Leaves one whole `.deleted.` file in place of the live one, however many nodes do this at once. */
export async function retireFrom(transcript: Transcript, path: string, { archivedAt }: Archived): Promise<void> {
  const retired = retiredPath(path, archivedAt);
  if (!(await ifThere(stat(retired)))) {
    // The archive knows no revisions, so its lines differ from those that a slow node may still be writing.
    const temporary = path.replace(/\.jsonl$/, TEMPORARY + randomUUID());
    await makeFolderFor(path);
    try {
      await writeFile(temporary, textOfFile(transcript), { mode: FILE_MODE });
      await rename(temporary, retired);
    } finally {
      await rm(temporary, { force: true });
    }
  }
  await rm(path, { force: true });
}

/** Removes every file of these sessions in one pass over the folder. */
export async function removeFiles(folder: string, sessionIds: ReadonlySet<string>): Promise<void> {
  for await (const { name } of (await ifThere(opendir(folder, { bufferSize: 512 }))) ?? []) {
    if (sessionIds.has(sessionIdOf(name))) await rm(join(folder, name), { force: true });
  }
}
