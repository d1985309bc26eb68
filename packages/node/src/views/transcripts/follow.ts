import { existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Archive } from "@herdcall/core";
import { addressOf } from "@herdcall/protocol";
import { FILE_MODE, ifThere, listFiles, sessionIdOf } from "./files.ts";
import { retire } from "./retire.ts";
import type { TranscriptWriter } from "./writer.ts";

const FILES_RETIRED_AT_ONCE = 64;

/**
 * Gives a function that applies the archive's latest changes to this node's files. Its cursor is kept beside them, and
 * passes a change only when that is done, so a node that was down or crashed misses none.
 */
export async function followArchive(
  stateDir: string,
  archive: Archive,
  writer: TranscriptWriter,
): Promise<() => Promise<void>> {
  const path = join(stateDir, "transcripts-cursor");
  const hasFiles = (): boolean => existsSync(join(stateDir, "agents"));
  let saved = await ifThere(readFile(path, "utf8"));
  // A node with no files starts from now. One with files but no cursor reads the whole archive.
  let cursor = hasFiles() ? saved : (await archive.changes()).cursor;

  return async () => {
    const { changes, cursor: reached } = await archive.changes(cursor);
    const erased = new Set<string>();
    // Failures are collected and thrown at the end, so that one bad file does not stop the others from being erased.
    const failures: unknown[] = [];
    const retiring: Promise<unknown>[] = [];
    for await (const change of changes) {
      if (change.type === "erased") {
        erased.add(change.sessionId);
        continue;
      }
      const { sessionKey: key, tenant, sessionId } = change.transcript;
      const session = { key: addressOf({ key, tenant }), sessionId };
      if (!writer.has(session)) continue;
      const retired = writer.end(sessionId).then(() => retire(change.transcript, writer.pathOf(session)));
      retiring.push(retired.catch((error: unknown) => failures.push(error)));
      if (retiring.length === FILES_RETIRED_AT_ONCE) await Promise.all(retiring.splice(0));
    }
    await Promise.all([...retiring, ...erased.values().map((id) => writer.end(id))]);
    // An archived file's name includes its time of archiving, which was erased with the transcript. So the folders
    // are searched, in one pass for all the erased sessions.
    for await (const file of erased.size > 0 ? listFiles(stateDir) : []) {
      if (erased.has(sessionIdOf(file)))
        await rm(file, { force: true }).catch((error: unknown) => failures.push(error));
    }
    if (failures.length > 0) throw failures[0];
    cursor = reached;
    if (saved === reached || !hasFiles()) return;
    await writeFile(path, reached, { mode: FILE_MODE });
    saved = reached;
  };
}
