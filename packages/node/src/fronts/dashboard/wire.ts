import type { ClusterStatus } from "@herdcall/core";
// What a node sends to the page. The page imports these types, and nothing else, from the node.
import type { Announce, RunState, RunStatus } from "@herdcall/protocol";

/** A stretch of a run's life. It lasts until the next begins, or the run ends. */
export interface Segment {
  /** `lost` is the time between the last step of a node that went silent and the takeover. */
  readonly kind: "queued" | "running" | "waiting" | "lost";
  readonly from: number;
  readonly node?: string;
}

export interface RunRow {
  readonly runId: string;
  /** The three keys are this tenant's. */
  readonly tenant?: string;
  readonly sessionKey: string;
  readonly requesterKey: string;
  readonly rootKey: string;
  readonly parentRunId?: string;
  readonly label: string;
  /** The same for all runs that descend from one root turn, or from one spawn by a client. */
  treeId: string;
  model?: string;
  state: RunState;
  /** Why a live run is not running. */
  reason?: string;
  status?: RunStatus;
  stopped?: boolean;
  /** The start of its announce's notes. */
  notes?: string;
  node?: string;
  createdAt: number;
  startedAt?: number;
  endedAt?: number;
  tokens: number;
  costUsd?: number;
  takeovers: number;
  restarts: number;
  segments: Segment[];
}

/** `result` and `notes` are cut short. */
export type AnnounceRow = Pick<
  Announce,
  | "runId"
  | "tenant"
  | "label"
  | "requesterSessionKey"
  | "status"
  | "stopped"
  | "skipped"
  | "result"
  | "notes"
  | "endedAt"
>;

export interface Overview {
  readonly namespace: string;
  readonly nodeId: string;
  readonly defaultAgent: string;
  readonly agents: readonly string[];
  /** Why what is shown may be out of date. */
  readonly problem?: string;
  /** The store holds older runs than are shown. */
  readonly partial: boolean;
  readonly cluster?: ClusterStatus;
}

/** One event of `/v1/dashboard/events`. The first with `runs` is a snapshot, and the later ones are changes. */
export interface Frame {
  readonly now: number;
  readonly overview: Overview;
  /** The page's token may change nothing. */
  readonly readOnly?: boolean;
  readonly runs?: readonly RunRow[];
  readonly removed?: readonly string[];
  /** Newest first. It replaces the last list. */
  readonly announces?: readonly AnnounceRow[];
}
