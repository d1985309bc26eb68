// `fs.rm` does not do for a tree that commands have shaped. It fails on a folder that is unreadable, read-only or nested
// past the longest path, and it follows a link that is swapped in while it works, as by a command on another host.
import { randomUUID } from "node:crypto";
import { chmod, readdir, rename, rmdir, unlink } from "node:fs/promises";
import { join, sep } from "node:path";
import { hasCode, ignoring } from "../../system/error-codes.ts";

/** Another host may be removing the same tree, and what a command adds meanwhile is found in the next round. */
const ignoreRace = ignoring("ENOENT", "ESTALE", "ENOTEMPTY");

/**
 * Removes a folder whose own entries no command can replace. Each folder further down is moved up into it before it is
 * emptied, so no path leads through anything that a command could turn into a link.
 */
export async function removeTree(top: string): Promise<void> {
  for (let entries; (entries = await readdir(top, { withFileTypes: true }).catch(ignoreRace));) {
    if (entries.length === 0) await rmdir(top).catch(ignoreRace);
    for (const entry of entries) {
      const path = join(top, entry.name);
      await (entry.isDirectory() ? removeFolder(path, top) : unlink(path)).catch(ignoreRace);
    }
  }
}

async function removeFolder(folder: string, top: string): Promise<void> {
  await chmod(folder, 0o700);
  // A name need not be UTF-8.
  for (const entry of await readdir(folder, { withFileTypes: true, encoding: "buffer" })) {
    const path = Buffer.concat([Buffer.from(folder + sep), entry.name]);
    await (entry.isDirectory() ? moveFolder(path, join(top, randomUUID())) : unlink(path)).catch(ignoreRace);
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
