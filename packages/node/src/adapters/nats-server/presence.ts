// Tells whether any process still uses something, by way of a named pipe that nobody writes to. A process is "present"
// while it holds the pipe open for writing. The kernel closes it however the process dies, so unlike a pid file it
// cannot go stale.
import { execFile } from "node:child_process";
import { closeSync, constants, existsSync, openSync, readSync, rmSync } from "node:fs";
import { stat } from "node:fs/promises";
import { promisify } from "node:util";

export async function createPipe(path: string): Promise<void> {
  // Not `statSync`: after it has seen a pipe, Node's module loader stops following symlinks, and imports fail.
  if ((await stat(path).catch(() => undefined))?.isFIFO()) return;
  rmSync(path, { force: true });
  await promisify(execFile)("mkfifo", ["-m", "600", path]);
}

/** The holder of the returned descriptor is present until it is closed. */
export function enter(path: string): number {
  return openSync(path, constants.O_RDWR);
}

/** A descriptor that reads end-of-file once nobody is present. */
export function watch(path: string): number {
  return openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
}

export function anyonePresent(path: string): boolean {
  if (!existsSync(path)) return false;
  let descriptor: number | undefined;
  try {
    descriptor = watch(path);
    return readSync(descriptor, Buffer.alloc(1)) > 0;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "EAGAIN") return true;
    if (code === "ENOENT") return false;
    throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
