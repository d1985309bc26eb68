import type { AgentId, Entry, SessionKey, Tenant } from "@herdcall/protocol";
import type { Revision } from "./journal.ts";

export interface FeedQuery {
  /** Starts after this cursor. Fails with `expired` when records after it have passed retention. */
  readonly after?: string;
  readonly agentId?: AgentId;
  /** Without a `tenant`, this is a session that has none. */
  readonly requester?: SessionKey;
  /** Only this tenant's records, and none of an earlier tenant with its id. */
  readonly tenant?: Pick<Tenant, "id" | "createdAt">;
  /**
   * Reads erasures instead: what is left of each announce whose text is erased, in the order of erasure. The figures
   * are those that the ordinary feed gives, so do not add them up again. Usage records have no text to erase.
   */
  readonly erasures?: boolean;
}

export interface FeedItem<Record> {
  readonly record: Record;
  readonly cursor: string;
}

/** Stored records, oldest first. */
export interface Feed<Record> {
  page(query: FeedQuery & { readonly limit?: number }): Promise<{ records: Record[]; cursor: string }>;
  /**
   * Follows the feed as fast as it is consumed: from `after`, or else from now. Under a `durable` name it starts
   * at the oldest record and later resumes where it left off; a record counts as handled when the next is asked
   * for. Resolves once nothing stored from then on can be missed.
   */
  follow(
    query: FeedQuery & { readonly durable?: string; readonly signal?: AbortSignal },
  ): Promise<AsyncIterable<FeedItem<Record>>>;
}

export interface LogRecord {
  readonly entry: Entry;
  readonly revision: Revision;
}

/** How far back to begin, in each of the two log streams. Whichever limit is reached first applies. */
export interface LogWindow {
  readonly entries: number;
  readonly bytes: number;
}

/** Reads the logs of all sessions at once. */
export interface LogReader {
  /** The store holds entries from before the window. */
  readonly partial: boolean;
  /** Yields what has been appended since the last call, or at first the window. Each log is in order, but one may be ahead of another. */
  read(): AsyncIterable<LogRecord>;
  /** Sub-agents whose turn was queued before the window, and may still be queued or running. */
  olderTurns(): Promise<SessionKey[]>;
}
