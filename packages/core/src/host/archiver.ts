import type { Effect, SessionKey, Transcript } from "@herdcall/protocol";
import type { Revision } from "../ports/index.ts";
import { LATE_SAVE_MS } from "../session/decide/archiving.ts";
import type { Router } from "../sessions/router.ts";
import { extendTranscript } from "../sessions/transcripts.ts";
import type { HostOptions } from "./api.ts";

const DAY_MS = 86_400_000;

/** The effects that must happen even though the entries that order them are about to be erased. */
const OUTLIVES_LOG: ReadonlySet<Effect["type"]> = new Set(["announce", "usage", "archive"]);

/** Deletes sessions: saves or erases the transcript, appends a tombstone, and erases the log below it. */
export class Archiver {
  readonly #host: HostOptions;
  readonly #router: Router;
  readonly #perform: (key: SessionKey, effect: Effect) => Promise<unknown>;

  constructor(host: HostOptions, router: Router, perform: (key: SessionKey, effect: Effect) => Promise<unknown>) {
    this.#host = host;
    this.#router = router;
    this.#perform = perform;
  }

  async archive({ sessionKey, runId, endedAt, purge }: Extract<Effect, { type: "archive" }>): Promise<void> {
    const { announces, clock, settings } = this.#host;
    const withinRetention = clock.now() - endedAt < settings.announceRetentionDays * DAY_MS;
    if (withinRetention && !(await announces.get(runId))) throw new Error(`Run ${runId} is not announced yet.`);
    await this.#close(sessionKey, purge);
  }

  async #close(key: SessionKey, purge: boolean): Promise<void> {
    const { gone } = await this.#router.send(key, { type: "close", purge });
    if (gone && purge) await this.erase(key);
  }

  /** Erases the key's archived transcripts, with those of all their descendants. */
  async erase(key: SessionKey, unarchived: readonly Transcript[] = []): Promise<void> {
    const transcripts = [...(await this.#host.archive.load(key)), ...unarchived];
    // A transcript names every child that its session had. The children go first, as it is the only list of them.
    const children = transcripts.flatMap(({ messages }) =>
      messages.flatMap((message) => (message.role === "user" && message.childSessionKey) || []),
    );
    for (const child of new Set(children)) await this.#close(child, true);
    for (const { sessionId } of transcripts) {
      for (const observer of this.#host.observers) observer.erased?.(key, sessionId);
    }
    await this.#host.archive.erase(
      key,
      transcripts.map(({ sessionId }) => sessionId),
    );
  }

  async seal(key: SessionKey, sessionId: string): Promise<void> {
    const { journal, archive, observers, tickets, clock } = this.#host;
    const log = await this.#read(key, sessionId);
    if (log.tombstone !== undefined) return journal.truncate(key, log.tombstone);
    if (log.transcript?.sessionId !== sessionId) return;

    const relayed = log.effects.length > 0 ? await journal.relayedThrough(key) : 0;
    for (const { revision, effect } of log.effects) if (revision > relayed) await this.#perform(key, effect);

    if (log.purge && log.mayBeSaved) await tickets.schedule({ key, at: clock.now() + LATE_SAVE_MS });
    if (log.purge) await this.erase(key, [log.transcript]);
    else {
      const archivedAt = log.closedAt;
      await archive.save({ ...log.transcript, archivedAt });
      const messages = log.transcript.messages.length;
      for (const observer of observers) observer.archived?.(key, sessionId, { archivedAt, messages });
    }
    const { buried, purged } = await this.#router.send(key, { type: "bury", sessionId, purged: log.purge });
    // A purge was asked for while this transcript was being saved.
    if (purged && !log.purge) await this.erase(key);
    const tombstone = buried ? (await this.#read(key, sessionId, log.last)).tombstone : undefined;
    if (tombstone !== undefined) await journal.truncate(key, tombstone);
  }

  async #read(key: SessionKey, sessionId: string, after: Revision = 0): Promise<ClosedLog> {
    const log: ClosedLog = { effects: [], purge: false, closedAt: 0, last: after };
    for await (const stored of this.#host.journal.read(key, after)) {
      if (stored.type !== "entry") continue;
      const { entry, revision } = stored;
      for (const event of entry.events) {
        if (event.type === "buried" && event.sessionId === sessionId) return { ...log, tombstone: revision };
        if (event.type === "closing") Object.assign(log, { purge: event.purge, closedAt: entry.at });
        if (event.type === "closing" && !event.purge) log.mayBeSaved = true;
      }
      log.transcript = extendTranscript(log.transcript, entry);
      for (const effect of entry.effects) if (OUTLIVES_LOG.has(effect.type)) log.effects.push({ revision, effect });
      log.last = revision;
    }
    return log;
  }
}

interface ClosedLog {
  transcript?: Transcript;
  effects: { revision: Revision; effect: Effect }[];
  purge: boolean;
  /** It was first closed with no purge. */
  mayBeSaved?: boolean;
  closedAt: number;
  last: Revision;
  tombstone?: Revision;
}
