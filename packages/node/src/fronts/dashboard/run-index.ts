import type { LogRecord, Revision } from "@herdcall/core";
import {
  addressOf,
  type Announce,
  isSubagentKey,
  type RunId,
  type RunSpec,
  type SessionAddress,
} from "@herdcall/protocol";
import { LRUCache } from "lru-cache";
import { factsOf } from "../../views/common/facts.ts";
import { advance, announcedRow, endingOf, excerpt, spawnedRow } from "./run-row.ts";
import type { AnnounceRow, RunRow } from "./wire.ts";

const MAX_RUNS = 20_000;
const MAX_ANNOUNCES = 100;
/** Events that may come long after a run has ended. They change no row, so they are no reason to read the run's log. */
const HOUSEKEEPING: ReadonlySet<string> = new Set(["closing", "childrenArchived", "timerSet", "timerFired"]);

function addressIn({ tenant }: RunRow, key: string): SessionAddress {
  return addressOf({ key, tenant });
}

/** How far a sub-agent's log has been read. */
interface Track {
  revision: Revision;
  at: number;
  run?: Known;
}

interface Known {
  readonly row: RunRow;
  readonly sessionId: string;
  /** The final state, from the announce. It overrides what the run's own log says. */
  ending?: Partial<RunRow>;
}

/**
 * The latest runs of a cluster, built from its logs. Each log arrives in order, but a parent's may be ahead of its
 * child's or behind it, and reading may begin in the middle of a log.
 */
export class RunIndex {
  /** Sub-agent sessions whose logs must be read separately, because `follow` was not given their earlier entries. */
  readonly missing = new Set<SessionAddress>();
  /** Newest first. A change makes a new array. */
  announces: readonly AnnounceRow[] = [];
  /** Whether runs have been dropped to keep within the bound. */
  overflowed = false;
  readonly #runs = new Map<RunId, Known>();
  readonly #tracks = new Map<SessionAddress, Track>();
  /** The ids of erased sessions. Their entries may still be on their way here. */
  readonly #erased = new LRUCache<string, true>({ max: MAX_RUNS });
  readonly #onChange: (runId: RunId) => void;
  readonly #maxRuns: number;

  constructor(onChange: (runId: RunId) => void, maxRuns = MAX_RUNS) {
    this.#onChange = onChange;
    this.#maxRuns = maxRuns;
  }

  get(runId: RunId): RunRow | undefined {
    return this.#runs.get(runId)?.row;
  }

  rows(): RunRow[] {
    return Array.from(this.#runs.values(), ({ row }) => row);
  }

  revisionOf(key: SessionAddress): Revision {
    return this.#tracks.get(key)?.revision ?? 0;
  }

  /** Takes an entry from the reader that follows all logs at once. */
  follow(record: LogRecord): void {
    const { key, prev } = record.entry;
    const facts = factsOf(record.entry);
    const run = this.#tracks.get(key)?.run;
    const buried = facts.find((fact) => fact.type === "buried");
    if (buried) {
      if (buried.purged && !isSubagentKey(key)) this.#dropWhere(({ row }) => addressIn(row, row.rootKey) === key);
      // The run's log was deleted before we read how it ended. If its parent's log has the announce, that adds it again.
      if (run && run.row.state !== "ended") this.#drop(run.row);
    } else if (!isSubagentKey(key) || prev <= this.revisionOf(key)) this.apply(record);
    else if (facts.some(({ type }) => !HOUSEKEEPING.has(type))) this.missing.add(key);
  }

  /** Takes the next entry of a log that is read on its own. */
  apply({ entry, revision }: LogRecord): void {
    const track = isSubagentKey(entry.key) ? (this.#tracks.get(entry.key) ?? { revision: 0, at: entry.at }) : undefined;
    if (track && revision <= track.revision) return;

    for (const fact of factsOf(entry)) {
      if (fact.type === "announced") this.#announced(fact.announce);
      if (fact.type === "childSpawned") this.#learn(fact.spec);
      if (track && fact.type === "runAssigned") track.run = this.#learn(fact.spec);
      if (track?.run) advance(track.run.row, fact, entry.at, track.at);
    }
    if (!track?.run) return;
    Object.assign(track.run.row, track.run.ending);
    this.#tracks.set(entry.key, Object.assign(track, { revision, at: entry.at }));
    this.#onChange(track.run.row.runId);
  }

  /** Removes the runs of purged sessions, since their labels and results are the user's text. */
  erase(sessionIds: readonly string[]): void {
    for (const sessionId of sessionIds) this.#erased.set(sessionId, true);
    const erased = new Set(sessionIds);
    if (erased.size > 0) this.#dropWhere(({ sessionId }) => erased.has(sessionId));
  }

  /** The sessions of live runs, and of their parents, of which no entry has been seen. */
  unread(): SessionAddress[] {
    const live = this.rows().filter(({ state }) => state !== "ended");
    const keys = new Set(live.flatMap((row) => [addressIn(row, row.sessionKey), addressIn(row, row.requesterKey)]));
    return [...keys].filter((key) => isSubagentKey(key) && this.revisionOf(key) === 0);
  }

  #learn(spec: RunSpec): Known | undefined {
    if (this.#erased.has(spec.sessionId)) return undefined;
    const known = this.#runs.get(spec.runId);
    if (!known) return this.#add(spawnedRow(spec), spec.sessionId);
    if (known.row.segments.length > 0) return known;
    const { treeId, model, createdAt, segments } = spawnedRow(spec);
    Object.assign(known.row, { treeId, model, createdAt, segments });
    return known;
  }

  #add(row: RunRow, sessionId: string): Known {
    if (this.#runs.size >= this.#maxRuns) this.#shed();
    const known = { row, sessionId };
    this.#runs.set(row.runId, known);
    const address = addressIn(row, row.sessionKey);
    if (!this.#tracks.has(address)) this.#tracks.set(address, { revision: 0, at: 0, run: known });
    this.#onChange(row.runId);
    return known;
  }

  #announced(announce: Announce): void {
    const { runId, tenant, label, requesterSessionKey, status, stopped, skipped, endedAt, stats } = announce;
    if (this.#erased.has(stats.sessionId)) return;
    const known = this.#runs.get(runId) ?? this.#add(announcedRow(announce), stats.sessionId);
    if (known.ending) return;
    known.ending = endingOf(announce);
    Object.assign(known.row, known.ending);
    this.#onChange(runId);

    if (endedAt < (this.announces[MAX_ANNOUNCES - 1]?.endedAt ?? 0)) return;
    const [result, notes] = [excerpt(announce.result), excerpt(announce.notes)];
    const row = { runId, tenant, label, requesterSessionKey, status, stopped, skipped, endedAt, result, notes };
    this.announces = [row, ...this.announces].sort((a, b) => b.endedAt - a.endedAt).slice(0, MAX_ANNOUNCES);
  }

  /** Drops a tenth of the runs at a time: those that ended longest ago, and live ones only if there are no others. */
  #shed(): void {
    const rank = ({ state, endedAt = 0 }: RunRow): number => (state === "ended" ? endedAt : Number.MAX_SAFE_INTEGER);
    const doomed = this.rows().sort((a, b) => rank(a) - rank(b) || b.createdAt - a.createdAt);
    for (const row of doomed.slice(0, Math.ceil(this.#maxRuns / 10))) this.#drop(row);
    this.overflowed = true;
  }

  #dropWhere(isDoomed: (known: Known) => boolean): void {
    for (const known of this.#runs.values()) if (isDoomed(known)) this.#drop(known.row);
    this.announces = this.announces.filter(({ runId }) => this.#runs.has(runId));
  }

  #drop(row: RunRow): void {
    const [{ runId }, address] = [row, addressIn(row, row.sessionKey)];
    this.#runs.delete(runId);
    if (this.#tracks.get(address)?.run?.row.runId === runId) this.#tracks.delete(address);
    this.#onChange(runId);
  }
}
