import { stat } from "node:fs/promises";
import { dirname } from "node:path";
import type { Archived, Commit, Logger, Revision, Store } from "@herdcall/core";
import { agentIdOf, type Entry, errorMessage, isSubagentKey, messagesOf, textOf } from "@herdcall/protocol";
import { LRUCache } from "lru-cache";
import { recordErasure } from "./erasures.ts";
import { extendFile, type Logged } from "./extend.ts";
import { ifThere, transcriptPath } from "./files.ts";
import type { Cursor, Session } from "./lines.ts";
import { findArchived, removeFiles, retireFrom, retireWhole } from "./retire.ts";

/** How long lines may wait for more, while their turn goes on. */
const LINGER_MS = 200;
const RETRY_MS = 1000;
const WARN_EVERY_MS = 30_000;
const PARALLEL_FILES = 128;
const REMEMBERED_FILES = 10_000;
/** Past this, entries are let go and read back from the log. */
const MAX_HELD_CHARS = 32 * 1024 * 1024;
const ENTRY_CHARS = 1024;
/** Past this, a file waits for its session's next entry or for the archive. */
const MAX_JOBS = 100_000;

/** All that is still to be done to one session's file. */
interface Job extends Session {
  atHand: Logged[];
  heldChars: number;
  upTo: Revision;
  archived?: Archived;
  /** `record`: this node must also leave word for those that are down. */
  erase?: "files" | "record";
  running: boolean;
  /** More came while it ran. */
  again: boolean;
}

/** Whether someone may look at the file as soon as they hear of this entry. */
function isUrgent({ key, events }: Entry): boolean {
  return events.some(
    ({ type }) => type === "runEnded" || type === "childEnded" || (type === "turnEnded" && !isSubagentKey(key)),
  );
}

/** Works on each file one step at a time, and on a few files at once. */
export class Writer {
  readonly #stateDir: string;
  readonly #store: Store;
  readonly #log: Logger;
  readonly #jobs = new Map<string, Job>();
  /** Job to when it is due. */
  readonly #waiting = new Map<Job, number>();
  readonly #due = new Set<Job>();
  readonly #running = new Set<Promise<void>>();
  readonly #cursors = new LRUCache<string, Cursor>({ max: REMEMBERED_FILES });
  /** A log outlives the archiving of its session by a moment, and an entry then must not bring the file back. */
  readonly #ended = new LRUCache<string, true>({ max: REMEMBERED_FILES });
  readonly #removals = new Map<string, { sessionIds: Set<string>; done: Promise<void> }>();
  #timer: NodeJS.Timeout | undefined;
  #heldChars = 0;
  #warnedAt = 0;
  #closing = false;

  constructor(stateDir: string, store: Store, log: Logger) {
    this.#stateDir = stateDir;
    this.#store = store;
    this.#log = log;
  }

  committed({ entry, revision, sessionId }: Commit): void {
    if (this.#ended.has(sessionId)) return;
    const job = this.#job({ key: entry.key, sessionId });
    if (!job || revision <= job.upTo) return;
    if (entry.prev !== job.upTo || this.#heldChars > MAX_HELD_CHARS) this.#release(job);
    const chars = messagesOf(entry).reduce((sum, message) => sum + textOf(message).length, ENTRY_CHARS);
    if (this.#heldChars <= MAX_HELD_CHARS) {
      job.atHand.push({ type: "entry", entry, revision });
      job.heldChars += chars;
      this.#heldChars += chars;
    }
    job.upTo = revision;
    this.#schedule(job, isUrgent(entry) ? 0 : LINGER_MS);
  }

  catchUp(session: Session, upTo: Revision): void {
    // A job that is there already goes at least as far, or will hear of the rest.
    if (!this.#jobs.has(session.sessionId) && !this.#ended.has(session.sessionId)) this.#order(session, { upTo });
  }

  retire(session: Session, archived: Archived): void {
    this.#ended.set(session.sessionId, true);
    this.#order(session, { archived });
  }

  erase(session: Session, erase: "files" | "record"): void {
    this.#ended.set(session.sessionId, true);
    this.#order(session, { erase: this.#jobs.get(session.sessionId)?.erase === "record" ? "record" : erase });
  }

  /** Resolves when all that has been asked for has been tried. */
  async flush(): Promise<void> {
    for (const job of this.#waiting.keys()) this.#schedule(job, 0);
    while (this.#running.size > 0) await Promise.all(this.#running);
  }

  async close(): Promise<void> {
    this.#closing = true;
    await this.flush();
    clearTimeout(this.#timer);
  }

  #job({ key, sessionId }: Session): Job | undefined {
    let job = this.#jobs.get(sessionId);
    if (!job && this.#jobs.size < MAX_JOBS) {
      job = { key, sessionId, atHand: [], heldChars: 0, upTo: 0, running: false, again: false };
      this.#jobs.set(sessionId, job);
    }
    return job;
  }

  #order(session: Session, order: Partial<Job>): void {
    const job = this.#job(session);
    if (job) this.#schedule(Object.assign(job, order), 0);
  }

  #release(job: Job): Logged[] {
    const { atHand } = job;
    this.#heldChars -= job.heldChars;
    job.heldChars = 0;
    job.atHand = [];
    return atHand;
  }

  #schedule(job: Job, delayMs: number): void {
    if (delayMs > 0 && !this.#closing) {
      if (!this.#waiting.has(job) && !this.#due.has(job)) this.#waiting.set(job, performance.now() + delayMs);
      this.#timer ??= setTimeout(() => this.#tick(), LINGER_MS / 2).unref();
      return;
    }
    this.#waiting.delete(job);
    if (job.running) job.again = true;
    else this.#due.add(job);
    this.#start();
  }

  #tick(): void {
    const now = performance.now();
    for (const [job, dueAt] of this.#waiting) if (dueAt <= now) this.#schedule(job, 0);
    this.#timer = this.#waiting.size > 0 ? this.#timer?.refresh() : undefined;
  }

  #start(): void {
    for (const job of this.#due) {
      if (this.#running.size >= PARALLEL_FILES) return;
      this.#due.delete(job);
      job.running = true;
      const run: Promise<void> = this.#run(job).finally(() => {
        this.#running.delete(run);
        this.#start();
      });
      this.#running.add(run);
    }
  }

  async #run(job: Job): Promise<void> {
    // Two turns of the event loop, so that whatever follows from the commit is on its way to NATS first.
    await new Promise((resolve) => setImmediate(() => setImmediate(resolve)));
    job.again = false;
    try {
      await this.#work(job);
    } catch (error) {
      this.#warn(job, error);
      if (!this.#closing) this.#schedule(job, RETRY_MS);
    }
    job.running = false;
    if (job.again) this.#due.add(job);
    else if (!this.#waiting.has(job)) this.#jobs.delete(job.sessionId);
  }

  async #work(job: Job): Promise<void> {
    const { sessionId, upTo, archived, erase } = job;
    const { archive, journal } = this.#store;
    const path = transcriptPath(this.#stateDir, agentIdOf(job.key), sessionId);
    const atHand = this.#release(job);
    const cursor = this.#cursors.get(sessionId);
    this.#cursors.delete(sessionId);

    if (erase) {
      await Promise.all([
        erase === "record" && recordErasure(archive, sessionId, Date.now()),
        this.#remove(dirname(path), sessionId),
      ]);
    } else if (!archived) {
      const reached = await extendFile({ path, session: job, cursor, atHand, upTo }, journal);
      if (reached) this.#cursors.set(sessionId, reached);
    } else if (upTo > 0 || cursor || (await ifThere(stat(path)))) {
      if (await retireWhole(path, archived)) return;
      const transcript = await findArchived(archive, job);
      if (transcript) await retireFrom(transcript, path, archived);
    }
  }

  /** An archived file's name holds a time that we do not know. A subtree is erased at once, so it shares the search. */
  #remove(folder: string, sessionId: string): Promise<void> {
    let removal = this.#removals.get(folder);
    if (!removal) {
      const sessionIds = new Set<string>();
      const done = new Promise(setImmediate).then(() => {
        this.#removals.delete(folder);
        return removeFiles(folder, sessionIds);
      });
      this.#removals.set(folder, (removal = { sessionIds, done }));
    }
    removal.sessionIds.add(sessionId);
    return removal.done;
  }

  #warn({ key }: Session, error: unknown): void {
    if (Date.now() - this.#warnedAt < WARN_EVERY_MS) return;
    this.#warnedAt = Date.now();
    this.#log.warn(
      { key, error: errorMessage(error) },
      "A transcript file is behind. Its session is safe in the store",
    );
  }
}
