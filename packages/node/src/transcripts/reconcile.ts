import { opendir, readdir, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Journal, Store } from "@herdcall/core";
import { erasedBetween } from "./erasures.ts";
import { openedBy } from "./extend.ts";
import { FILE_MODE, ifThere, readHeader, sessionIdOf } from "./files.ts";
import type { Session } from "./lines.ts";
import { findArchived, TEMPORARY } from "./retire.ts";
import type { Writer } from "./writer.ts";

const ABANDONED_MS = 3_600_000;

async function isInLog(journal: Journal, { key, sessionId }: Session): Promise<boolean> {
  for await (const stored of journal.read(key, 0)) {
    const opened = stored.type === "entry" ? openedBy(stored.entry) : undefined;
    if (opened !== undefined) return opened === sessionId;
  }
  return false;
}

async function reconcileLive(path: string, { journal, archive }: Store, writer: Writer): Promise<void> {
  const session = await readHeader(path);
  if (!session) return;
  const upTo = await journal.revision(session.key);
  if (await isInLog(journal, session)) return writer.catchUp(session, upTo);
  const transcript = await findArchived(archive, session);
  if (!transcript) return;
  const { createdAt, archivedAt = createdAt, messages } = transcript;
  writer.retire(session, { archivedAt, messages: messages.length });
}

/** Does, one file at a time, what this node missed while it was down or cut off. Files that the store does not know are left alone. */
export async function reconcile(stateDir: string, store: Store, writer: Writer, signal: AbortSignal): Promise<void> {
  const agents = join(stateDir, "agents");
  const created = await ifThere(stat(agents));
  if (!created) return;
  const stamp = join(stateDir, "transcripts-checked");
  const now = Date.now();
  const checkedAt = (await ifThere(stat(stamp)))?.mtimeMs ?? (created.birthtimeMs || created.mtimeMs);
  const erased = await erasedBetween(store.archive, checkedAt, now);

  for (const agentId of await readdir(agents)) {
    const folder = join(agents, agentId, "sessions");
    for await (const { name } of (await ifThere(opendir(folder, { bufferSize: 512 }))) ?? []) {
      if (signal.aborted) return;
      const path = join(folder, name);
      const abandoned = name.includes(TEMPORARY) && ((await ifThere(stat(path)))?.mtimeMs ?? now) < now - ABANDONED_MS;
      if (abandoned || erased.has(sessionIdOf(name))) await rm(path, { force: true });
      else if (name.endsWith(".jsonl")) await reconcileLive(path, store, writer);
    }
  }
  await writeFile(stamp, `${new Date(now).toISOString()}\n`, { mode: FILE_MODE });
}
