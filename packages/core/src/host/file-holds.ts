import type { BatchPlan, FileId } from "@herdcall/protocol";
import { attachmentsIn } from "../api/task-pages.ts";
import { inGroups } from "../common/concurrency.ts";
import type { Files } from "../ports/index.ts";

const HOLDS_AT_ONCE = 64;

export interface Holdings {
  readonly sessionId: string;
  readonly fileIds?: readonly FileId[];
  /** A batch also holds the attachments of its tasks, as an item may not begin for days. */
  readonly batch?: BatchPlan;
}

/** Keeps a session's files until then. */
export async function holdFiles(
  files: Files,
  { sessionId, fileIds = [], batch }: Holdings,
  until: number,
): Promise<void> {
  // The pages go last, since a repeat needs them to find the attachments.
  for (const list of [batch ? await attachmentsIn(files, batch) : [], [...new Set(fileIds)]]) {
    await inGroups(list, HOLDS_AT_ONCE, (fileId) => files.hold(fileId, sessionId, until));
  }
}
