import type { Cancel, Revision, Store, Tickets } from "@herdcall/core";
import type { AgentId, Announce, Entry, Lane, Route, SessionKey, TurnUsage } from "@herdcall/protocol";

/** How to reach a NATS server or cluster. A URL may also carry `user:password@` or `token@`. */
export interface NatsTarget {
  readonly servers: readonly string[];
  readonly user?: string;
  readonly password?: string;
  readonly token?: string;
  readonly credsFile?: string;
  readonly nkeyFile?: string;
  readonly tls?: { readonly caFile?: string; readonly certFile?: string; readonly keyFile?: string };
}

export interface FeedQuery {
  /** Starts after this cursor. Fails with `expired` when records after it have passed retention. */
  readonly after?: string;
  readonly agentId?: AgentId;
  readonly requester?: SessionKey;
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

/** How far back to begin, in each of the two log streams. The nearer limit counts. */
export interface LogWindow {
  readonly entries: number;
  readonly bytes: number;
}

/** Reads the logs of all sessions at once. */
export interface LogReader {
  /** The store holds entries from before the window. */
  readonly partial: boolean;
  /** Yields what has been appended since the last call, or at first the window. Only each log's own order is kept. */
  read(): AsyncIterable<LogRecord>;
  /** Sub-agents whose turn was queued before the window, and may still be queued or running. */
  olderTurns(): Promise<SessionKey[]>;
}

export interface NodeStatus {
  readonly nodeId: string;
  readonly hostname: string;
  readonly pid: number;
  readonly version: string;
  readonly startedAt: number;
  readonly agents: readonly AgentId[];
  /** The folder that each hosted agent works in. */
  readonly workspaces?: Readonly<Record<AgentId, string>>;
  /** Whose main session a client uses when it names none. */
  readonly defaultAgent: AgentId;
  readonly channels: readonly string[];
  readonly configHash: string;
  readonly draining: boolean;
  readonly turns: Readonly<Record<Lane, number>>;
}

/** Small JSON values that the nodes share. A key is made of subject tokens. */
export interface SharedValues {
  /** Never stale. A key that was never set has revision 0 and no value. */
  get(key: string): Promise<{ value: unknown; revision: number }>;
  /** Gives the new revision, or nothing if the key is no longer at `expected`. A rejection leaves the outcome unknown. */
  set(key: string, value: unknown, expected: number): Promise<number | undefined>;
}

/** A message that a chat service refused for good. */
export interface ChatRefusal {
  /** The message's idempotency key. */
  readonly id: string;
  readonly at: number;
  readonly route: Route;
  readonly error: string;
}

export interface ClusterStatus {
  readonly nodes: readonly (NodeStatus & { readonly configDiffers: boolean })[];
  readonly lanes: Readonly<Record<Lane, { readonly quota: number; readonly running: number; readonly queued: number }>>;
  /** Turns that wait for a host, by agent. */
  readonly parked: readonly { readonly agentId: AgentId; readonly count: number; readonly reason: string }[];
  readonly relayBacklog: number;
  /** The latest messages that chat services refused for good, newest first. */
  readonly chatRefusals: readonly ChatRefusal[];
  readonly store: {
    readonly serverVersion: string;
    readonly replicas: number;
    /** Whether each write is on disk before it is acknowledged. Absent when the server does not say. */
    readonly synced?: boolean;
    readonly bytes: number;
  };
}

/** What `config apply` sets for the whole cluster. */
export interface ClusterSettings {
  readonly quotas: Readonly<Record<Lane, number>>;
  readonly announceRetentionDays: number;
  readonly configHash: string;
}

/** A node's place in the cluster. */
export interface Membership {
  readonly tickets: Tickets;
  onReconnect(callback: () => void): Cancel;
  leave(): Promise<void>;
}

/** One connection to NATS, as the ports and feeds built on it. */
export interface Backend extends Store {
  readonly namespace: string;
  readonly announceFeed: Feed<Announce>;
  readonly usageFeed: Feed<TurnUsage>;
  readonly values: SharedValues;
  /** Creates what the namespace lacks. A node that finds no other applies its settings. */
  join(status: () => NodeStatus, settings: ClusterSettings, agents: readonly AgentId[]): Promise<Membership>;
  apply(settings: ClusterSettings): Promise<void>;
  status(): Promise<ClusterStatus>;
  readLogs(window: LogWindow): Promise<LogReader>;
  /** Whether the connection is up now. */
  connected(): boolean;
  close(): Promise<void>;
}
