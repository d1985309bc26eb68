import { FILE_ID_CHARS, FileId, type FileRef, HerdcallError, LIMITS } from "@herdcall/protocol";
import { storeFile } from "../common/uploads.ts";
import type { SessionFiles, Upload } from "../ports/index.ts";
import { mayReach, noSuchFile, refOf, rootOf } from "../session/decide/files.ts";
import type { RunningSession } from "../session/state/session.ts";
import type { Turn } from "./turn.ts";

/** The files of a tool's or a runner's context. `shown` gathers the images that are to come with a tool's result. */
export function sessionFiles(turn: Turn, session: RunningSession, shown: FileRef[] = []): SessionFiles {
  const { files, ids } = turn.host;
  const store = async ({ name, type, bytes }: Upload): Promise<FileRef> =>
    refOf(await storeFile(files, { fileId: ids.token(FILE_ID_CHARS), name, type, root: rootOf(session) }, bytes));
  const open: SessionFiles["open"] = async (fileId) => {
    const opened = FileId.safeParse(fileId).success ? await files.open(fileId) : undefined;
    if (!opened || !mayReach(turn.session ?? session, opened.file)) throw noSuchFile(fileId.slice(0, 64));
    return { file: refOf(opened.file), bytes: opened.bytes };
  };
  return {
    open,
    async attach(upload) {
      if ((turn.session?.run?.attached.length ?? 0) >= LIMITS.filesPerRun) {
        throw new HerdcallError(
          "forbidden",
          `A run may attach at most ${LIMITS.filesPerRun} files. Put the rest in an archive.`,
        );
      }
      const file = await store(upload);
      await turn.commit({ type: "fileAttached", file });
      // If the turn was over, no log names the file, so a purge could not find it.
      if (!turn.session) await files.hold(file.fileId, "unused", 0);
      return file;
    },
    async show(image) {
      const file = "fileId" in image ? (await open(image.fileId)).file : await store(image);
      shown.push(file);
      return file;
    },
  };
}
