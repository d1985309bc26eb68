// `fs.rm` cannot be trusted with a tree that commands have made. It fails on a folder that is unreadable, read-only or nested
// past the longest path, and it follows a link that is swapped in while it works, as by a command on another host.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { chmod, readdir, rename, rmdir, unlink } from "node:fs/promises";
import { join, sep } from "node:path";
import { hasCode, ignoring } from "../../system/error-codes.ts";

/** Another host may be removing the same tree, and what a command adds meanwhile is found in the next round. */
const ignoreRace = ignoring("ENOENT", "ESTALE", "ENOTEMPTY", "EISDIR");

/**
 * Removes a folder whose own entries no command can replace. Each folder further down is moved up into it before it is
 * emptied, so no path leads through anything that a command could turn into a link.
 */
export async function removeTree(top: string): Promise<void> {
  const dissolve = async (folder: Buffer): Promise<void> => {
    await chmod(folder, 0o700);
    await removeWith(folder, (inner) => moveFolder(inner, join(top, randomUUID())));
  };
  while (existsSync(top)) await removeWith(Buffer.from(top), dissolve).catch(ignoreRace);
}

/** Removes a folder and its files, once `clear` has taken each folder out of it. Paths are bytes, as a name need not be UTF-8. */
async function removeWith(folder: Buffer, clear: (inner: Buffer) => Promise<void>): Promise<void> {
  for (const entry of await readdir(folder, { withFileTypes: true, encoding: "buffer" })) {
    const path = Buffer.concat([folder, Buffer.from(sep), entry.name]);
    await (entry.isDirectory() ? clear(path) : unlink(path)).catch(ignoreRace);
  }
  await rmdir(folder);
}

async function moveFolder(from: Buffer, to: string): Promise<void> {
  try {
    await rename(from, to);
  } catch (error) {
    if (!hasCode(error, "EACCES")) throw error;
    // Only a writable folder can be moved.
    await chmod(from, 0o700);
    await rename(from, to);
  }
}
