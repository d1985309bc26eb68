import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Disk } from "./disk.ts";

export const canMountDisk = await Disk.mount().then(
  (disk) => (disk[Symbol.dispose](), true),
  () => false,
);

/** A disk that a test fills to its last byte with a file, and frees again. */
export async function smallDisk(megabytes: number) {
  const bytes = megabytes * 1024 * 1024;
  const disk = await Disk.mount(bytes);
  const ballast = join(disk.path, "ballast");
  return {
    path: disk.path,
    fill() {
      try {
        writeFileSync(ballast, Buffer.alloc(bytes));
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ENOSPC") throw error;
      }
    },
    free: () => rmSync(ballast),
    [Symbol.dispose]: () => disk[Symbol.dispose](),
  };
}
