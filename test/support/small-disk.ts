import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const UNSHARE = ["--user", "--map-root-user", "--mount"];

/** It takes Linux with user namespaces. */
export const canMountDisk = spawnSync("unshare", [...UNSHARE, "mount", "-t", "tmpfs", "x", tmpdir()]).status === 0;

/** A file system that really fills. It is mounted in a helper process's own namespace, and goes with that process. */
export async function smallDisk(megabytes: number) {
  const mountPoint = mkdtempSync(join(tmpdir(), "herdcall-disk-"));
  const script = `mount -t tmpfs -o size=${megabytes}m disk "$0" && echo mounted && read -r _`;
  const holder = spawn("unshare", [...UNSHARE, "sh", "-c", script, mountPoint]);
  await once(holder.stdout, "data");
  const path = `/proc/${holder.pid}/root${mountPoint}`;
  const ballast = join(path, "ballast");
  return {
    path,
    fill() {
      try {
        writeFileSync(ballast, Buffer.alloc(megabytes * 1024 * 1024));
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ENOSPC") throw error;
      }
    },
    free: () => rmSync(ballast),
    [Symbol.dispose]() {
      holder.stdin.end();
      rmSync(mountPoint, { recursive: true });
    },
  };
}
