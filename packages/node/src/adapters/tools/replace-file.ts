import { constants, type Stats } from "node:fs";
import { access, lstat, rename, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { HerdcallError } from "@herdcall/protocol";
import { createSerializer } from "../../common/serializer.ts";
import { ignoring } from "../../system/error-codes.ts";
import { withLock } from "./file-lock.ts";
import { type Folder, lockName } from "./folder.ts";
import { stamp } from "./stamp.ts";

const MAX_TRIES = 10;

export type Content = string | AsyncIterable<Uint8Array>;

/** Calls on this node queue here, so that only one of them at a time polls a file's lock. */
const inTurn = createSerializer();

/**
 * Gives a file the content that `produce` returns, with no other `write` or `edit` of any node in between. `produce` is
 * called again if the file changes under it. The last step is a rename, so a crash leaves the old file or the new one.
 */
export function replaceFile(
  folder: Folder,
  path: string,
  signal: AbortSignal,
  produce: (old: Stats | undefined) => Promise<Content>,
): Promise<void> {
  const name = basename(path);
  const notAFile = new HerdcallError("invalid", `${name} is a folder, a broken link or a device. Name a file.`);
  if (path === folder.root) return Promise.reject(notAFile);
  let tries = 0;
  return inTurn(path, () =>
    folder.inside(dirname(path), (pinned) => {
      const target = join(pinned, name);
      const look = (): Promise<Stats | undefined> => lstat(target).catch(ignoring("ENOENT"));
      return withLock(join(pinned, lockName(name)), signal, async (draft) => {
        const old = await look();
        if (old && !old.isFile()) throw notAFile;
        if (old) await access(target, constants.W_OK);
        const content = await produce(old);
        if (old) await draft.file.chmod(old.mode & 0o777);
        if (old && process.getuid?.() === 0) await draft.file.chown(old.uid, old.gid);
        await writeFile(draft.file, content, { signal });
        await draft.file.datasync();
        await stamp(draft.file);
        // Commands and people take no lock.
        const now = await look();
        if (now?.ino !== old?.ino || now?.size !== old?.size || now?.ctimeMs !== old?.ctimeMs) {
          if (++tries < MAX_TRIES) return false;
          throw new HerdcallError("conflict", `${name} keeps changing. Wait for the program that writes it to end.`);
        }
        await rename(draft.path, target);
        return true;
      });
    }),
  );
}
