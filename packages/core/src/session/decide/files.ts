import { type FileId, type FileRef, HerdcallError, mentionedFiles } from "@herdcall/protocol";
import { lineageOf } from "../../common/lineage.ts";
import type { StoredFile } from "../../ports/index.ts";
import { ask } from "../state/questions.ts";
import type { OpenSession } from "../state/session.ts";
import type { Draft } from "./draft.ts";

export function noSuchFile(fileId: FileId): HerdcallError {
  const remedy =
    "A session reads only the files that its own tree made or that it was given, and an unused upload expires after a day";
  return new HerdcallError("not_found", `There is no file ${fileId}. ${remedy}.`);
}

export function rootOf({ key, run }: OpenSession): string {
  return run ? lineageOf(run.spec).root : key;
}

export function mayReach(session: OpenSession, { fileId, root }: StoredFile): boolean {
  return root === rootOf(session) || session.fileIds.includes(fileId);
}

export function refOf({ fileId, name, type, size }: FileRef): FileRef {
  return { fileId, name, type, size };
}

interface Giving {
  readonly text: string;
  readonly attachments?: readonly FileId[];
  /** The session's own model can pass on only what it can read itself. Another model, as over MCP, also uploads. */
  readonly giver?: "ownModel" | "otherModel";
}

/** The files that go with a text: its attachments, and those of the session's own that it names. */
export function filesToGive({ session, env }: Draft, { text, attachments = [], giver }: Giving): FileRef[] | undefined {
  const named = session.fileIds.length > 0 ? mentionedFiles(text).filter((id) => session.fileIds.includes(id)) : [];
  if (attachments.length + named.length === 0) return undefined;
  const found = ask(env, { type: "files", fileIds: [...new Set([...attachments, ...named])] });
  const files = found.filter((file) => !giver || mayReach(session, file) || (giver === "otherModel" && !file.root));
  const readable = named.filter((id) => files.some(({ fileId }) => fileId === id));
  return refsOf([...attachments, ...readable], files);
}

/** The files with these ids, in that order. Throws if one is not among those found. */
export function refsOf(fileIds: readonly FileId[], found: readonly FileRef[]): FileRef[] | undefined {
  if (fileIds.length === 0) return undefined;
  return [...new Set(fileIds)].map((id) => {
    const file = found.find(({ fileId }) => fileId === id);
    if (!file) throw noSuchFile(id);
    return refOf(file);
  });
}
