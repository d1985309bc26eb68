import type { AgentId, Lane, LogId, SessionKey } from "@herdcall/protocol";
import type { Stored } from "./journal.ts";
import type { Cancel } from "./system.ts";

/**
 * Work that is delivered until someone acknowledges it. The port keeps a ticket's lease alive from its delivery
 * until `ack`, `retry` or `leave`. Nothing is fenced: a ticket may be delivered again while it is held, even
 * after its `ack`, and any past holder's `ack` frees its slot.
 */
export interface Ticket<Work> {
  readonly work: Work;
  /** Lets another node `adopt` the ticket. */
  readonly handle: string;
  ack(): void;
  /** Has it delivered again. It keeps its slot meanwhile. */
  retry(delayMs: number): void;
  /** Stops renewing the lease and says nothing, because another holder has the ticket. */
  leave(): void;
  /** Called before the lease can run out, when renewals are not getting through. */
  onLapse(callback: () => void): void;
}

/** A log entry as work. */
export interface Woken {
  readonly logId: LogId;
  readonly stored: Stored;
}

export interface Timer {
  readonly key: SessionKey;
  readonly at: number;
}

export interface Taker<Work> {
  /** How many more tickets could start now. Asked before each pull; at 0 it is asked again shortly. */
  room(): number;
  take(ticket: Ticket<Work>): void;
}

/**
 * The queues that all nodes share. A dead node's tickets come back promptly, a frozen node's when their lease ends.
 * After `Cancel`, a ticket that was already on its way is handed back by the port.
 */
export interface Tickets {
  /** At most the lane's quota of tickets is out at once, across the cluster, oldest first. */
  lane(lane: Lane, taker: Taker<Woken>): Cancel;
  relay(taker: Taker<Woken>): Cancel;
  /** The `parked` entries of this agent's sessions, including those from before the call. */
  parked(agentId: AgentId, taker: Taker<Woken>): Cancel;
  timers(taker: Taker<Timer>): Cancel;
  /** Durably arranges a ticket for the timer, at or after its time. */
  schedule(timer: Timer): Promise<void>;
  /** Takes over the lease of a lane ticket that another node was delivered. */
  adopt(handle: string, work: Woken): Ticket<Woken>;
}
