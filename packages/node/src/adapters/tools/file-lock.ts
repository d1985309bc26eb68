// A lock between processes, also on hosts that share a network file system. It is a folder beside the file, and holds
// the holder's draft of the new content. To take the lock from a silent holder is to delete that draft. So a holder that
// was only slow has nothing left to rename over the file, and can never undo the work of the next one.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { type FileHandle, lstat, mkdir, open, readdir, rmdir, unlink } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { ignoring } from "../../system/error-codes.ts";
import { withPinnedFolder } from "./folder.ts";
import { stamp } from "./stamp.ts";

const HEARTBEAT_MS = 500;
const SILENT_HOLDER_MS = 3000;
const POLL_MS = 15;

export interface Draft {
  readonly path: string;
  readonly file: FileHandle;
}

/** Runs `commit` under the lock, again and again until it returns true. It must finish by renaming the draft away. */
export async function withLock(
  lock: string,
  signal: AbortSignal,
  commit: (draft: Draft) => Promise<boolean>,
): Promise<void> {
  let quiet = { sign: "", since: 0 };
  for (;;) {
    signal.throwIfAborted();
    if (await mkdir(lock).then(() => true, ignoring("EEXIST"))) {
      if (await hold(lock, commit)) return;
    } else {
      // Silence is timed by this process's own clock, as the holder's may differ.
      const sign = await withPinnedFolder(lock, signOfLife).catch(ignoring("ENOENT", "ESTALE"));
      if (sign !== quiet.sign) quiet = { sign: sign ?? "", since: performance.now() };
      else if (performance.now() - quiet.since > SILENT_HOLDER_MS) await evict(lock);
    }
    await delay(Math.random() * POLL_MS);
  }
}

async function hold(lock: string, commit: (draft: Draft) => Promise<boolean>): Promise<boolean> {
  let commitFailed = false;
  try {
    return await withPinnedFolder(lock, async (pinned) => {
      const name = randomUUID();
      const path = join(pinned, name);
      const file = await open(path, "wx");
      const heartbeat = setInterval(() => void stamp(file).catch(() => {}), HEARTBEAT_MS);
      try {
        // After an eviction, two processes may have reached the same folder.
        return (await readdir(pinned)).join() === name && (await commit({ path, file }));
      } catch (error) {
        commitFailed = existsSync(path);
        throw error;
      } finally {
        clearInterval(heartbeat);
        await file.close().finally(() => unlink(path).catch(ignoring("ENOENT", "ESTALE")));
      }
    });
  } catch (error) {
    if (commitFailed) throw error;
    // The lock was taken away.
    return ignoring("ENOENT", "ESTALE")(error) ?? false;
  } finally {
    await removeIfEmpty(lock);
  }
}

async function signOfLife(lock: string): Promise<string> {
  const paths = [`${lock}/`, ...(await readdir(lock)).map((name) => join(lock, name))];
  return (await Promise.all(paths.map((path) => lstat(path)))).map(({ ino, ctimeMs }) => `${ino}:${ctimeMs}`).join();
}

async function evict(lock: string): Promise<void> {
  await withPinnedFolder(lock, async (pinned) => {
    for (const name of await readdir(pinned)) await unlink(join(pinned, name));
  }).catch(ignoring("ENOENT", "ESTALE"));
  await removeIfEmpty(lock);
}

function removeIfEmpty(lock: string): Promise<void> {
  return rmdir(lock).catch(ignoring("ENOENT", "ESTALE", "ENOTEMPTY"));
}
