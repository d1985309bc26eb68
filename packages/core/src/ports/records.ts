import type { Announce, RunId, SessionKey, Transcript, TurnUsage } from "@herdcall/protocol";
import type { Cancel } from "./system.ts";

/** The record of ended runs and root turns, which outlives their sessions. */
export interface Announces {
  /** Stores the run's announce unless it has one, however long ago that was stored. */
  store(announce: Announce): Promise<void>;
  /** Stores the turn's usage unless it is stored. */
  storeUsage(usage: TurnUsage): Promise<void>;
  /** Never stale. */
  get(runId: RunId): Promise<Announce | undefined>;
  /** Calls back as announces for this requester are stored. Best effort: pair it with `get`. */
  watch(requester: SessionKey, onAnnounce: (announce: Announce) => void): Cancel;
}

/** The transcripts of deleted sessions. A root key may have had several sessions. */
export interface Archive {
  /** Idempotent for a session id. */
  save(transcript: Transcript): Promise<void>;
  /** Oldest first. */
  load(key: SessionKey): Promise<Transcript[]>;
  /** Erases every transcript of the key. */
  erase(key: SessionKey): Promise<void>;
}
