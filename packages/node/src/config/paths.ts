import { homedir } from "node:os";
import { resolve } from "node:path";

/** Takes `~` and either kind of slash, since one file serves nodes on every system. */
export function resolvePath(base: string, written: string): string {
  return resolve(
    base,
    written
      .trim()
      .replaceAll("\\", "/")
      .replace(/^~(?=\/|$)/, () => homedir()),
  );
}

/** A path such as `C:\work` or `%USERPROFILE%\work`, where it would be taken for a relative one. */
export function isForeignPath(written: string): boolean {
  return process.platform !== "win32" && /^(?:[a-z]:[\\/]|\\\\|%\w+%)/i.test(written);
}
