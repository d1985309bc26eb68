import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger, Observer, Store } from "@herdcall/core";
import { type AgentId, errorMessage, SessionKey } from "@herdcall/protocol";
import { z } from "zod";
import { transcriptPath } from "./files.ts";
import { SessionId } from "./lines.ts";
import { reconcile } from "./reconcile.ts";
import { Writer } from "./writer.ts";

const ADDRESS = "transcripts";
const FIRST_RECONCILE_MS = 250;
const RECONCILE_EVERY_MS = 3_600_000;
const RECONCILE_RETRY_MS = 30_000;

/** Tells the other nodes, any of which may hold a copy of the file. Without `archivedAt`, it was erased. */
const Notice = z.object({
  from: z.string(),
  key: SessionKey,
  sessionId: SessionId,
  archivedAt: z.number().optional(),
  /** Without the count, no file passes for whole. */
  messages: z.number().default(Infinity),
});

export interface TranscriptFiles extends Required<Observer> {
  path(agentId: AgentId, sessionId: string): string;
  /** Resolves when all that this node has been told of so far has been tried. */
  flush(): Promise<void>;
  /** Call it before the store is closed. */
  close(): Promise<void>;
}

export interface TranscriptOptions {
  readonly stateDir: string;
  readonly store: Store;
  readonly log: Logger;
}

/** Keeps a JSONL file for each session that commits on this node. The files are a projection of the log. */
export function transcriptFiles({ stateDir, store, log }: TranscriptOptions): TranscriptFiles {
  const from = randomUUID();
  const writer = new Writer(stateDir, store, log);
  const closing = new AbortController();
  const { signal } = closing;

  const unsubscribe = store.bus.subscribe(ADDRESS, (body) => {
    const { data: notice } = Notice.safeParse(body);
    if (!notice || notice.from === from) return;
    const { archivedAt, messages } = notice;
    if (archivedAt === undefined) writer.erase(notice, "files");
    else writer.retire(notice, { archivedAt, messages });
  });

  async function reconcileUntilClosed(): Promise<void> {
    let delayMs = FIRST_RECONCILE_MS;
    while (await sleep(delayMs, true, { signal, ref: false }).catch(() => false)) {
      try {
        await reconcile(stateDir, store, writer, signal);
        delayMs = RECONCILE_EVERY_MS;
      } catch (error) {
        if (!signal.aborted)
          log.warn({ error: errorMessage(error) }, "Could not check the transcript files against the store");
        delayMs = RECONCILE_RETRY_MS;
      }
    }
  }
  const reconciling = reconcileUntilClosed();

  return {
    path: (agentId, sessionId) => transcriptPath(stateDir, agentId, sessionId),
    committed: (commit) => writer.committed(commit),
    archived(key, sessionId, archived) {
      writer.retire({ key, sessionId }, archived);
      store.bus.publish(ADDRESS, { from, key, sessionId, ...archived });
    },
    erased(key, sessionId) {
      writer.erase({ key, sessionId }, "record");
      store.bus.publish(ADDRESS, { from, key, sessionId });
    },
    flush: () => writer.flush(),
    async close() {
      closing.abort();
      unsubscribe();
      await reconciling;
      await writer.close();
    },
  };
}
