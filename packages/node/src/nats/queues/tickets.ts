import type { Cancel, Taker, Ticket, Tickets, Timer, Woken } from "@herdcall/core";
import { type AgentId, errorMessage, HerdcallError, type Lane } from "@herdcall/protocol";
import type { Msg } from "@nats-io/transport-node";
import { laneQueue, logKindOf, parkedQueues, type Queue, relayQueues, timerQueue } from "../names.ts";
import { blobOf, type Blobs } from "../store/blobs.ts";
import { decodeEntry } from "../store/entries.ts";
import type { NatsJournal } from "../store/journal.ts";
import type { Api } from "../wire/api.ts";
import type { Consumers } from "../wire/consumers.ts";
import { type Lease, type LeaseObserver, Leases, parseHandle } from "../wire/leases.ts";
import { Puller } from "../wire/puller.ts";
import { decodeTimer, Schedules } from "./schedules.ts";

export interface TicketParts {
  readonly api: Api;
  readonly blobs: Blobs;
  readonly consumers: Consumers;
  readonly journal: NatsJournal;
}

/** Turns a delivery into work. A promise is for the rare body that must be fetched first. */
type Open<Work> = (message: Msg, lease: Lease, leases: Leases) => Work | Promise<Work | undefined> | undefined;

const RETRY_MS = 1000;

/** Tickets are deliveries from the durable pull consumers that all nodes share. */
export class NatsTickets implements Tickets {
  readonly #parts: TicketParts;
  readonly #namespace: string;
  readonly #observer: LeaseObserver;
  readonly #schedules: Schedules;
  readonly #stopWatchingTimers: Cancel;
  readonly #leases = new Map<string, Leases>();
  readonly #pullers = new Set<Puller>();
  readonly #stopping = new Set<Promise<void>>();

  constructor(parts: TicketParts, observer: LeaseObserver) {
    this.#parts = parts;
    this.#namespace = parts.api.namespace;
    this.#observer = observer;
    this.#schedules = new Schedules(parts.api);
    this.#stopWatchingTimers = this.#schedules.watchForOverdue();
  }

  lane(lane: Lane, taker: Taker<Woken>): Cancel {
    return this.#pull([laneQueue(this.#namespace, lane)], taker, this.#openEntry);
  }

  relay(taker: Taker<Woken>): Cancel {
    return this.#pull(relayQueues(this.#namespace), taker, this.#openEntry);
  }

  parked(agentId: AgentId, taker: Taker<Woken>): Cancel {
    const queues = parkedQueues(this.#namespace, agentId);
    // Should this fail, whoever parks a turn creates the queue.
    for (const queue of queues) this.#parts.consumers.ensure(queue).catch(this.#warn);
    return this.#pull(queues, taker, this.#openEntry);
  }

  timers(taker: Taker<Timer>): Cancel {
    return this.#pull([timerQueue(this.#namespace)], taker, (message, lease, leases) => {
      const timer = decodeTimer(message.data);
      if (!timer) leases.ack(lease);
      // The server's clock may run ahead of this one.
      else if (timer.at > Date.now()) leases.retry(lease, timer.at - Date.now());
      else return timer;
      return undefined;
    });
  }

  schedule(timer: Timer): Promise<void> {
    return this.#schedules.set(timer);
  }

  adopt(handle: string, work: Woken): Ticket<Woken> {
    const queue = laneQueue(this.#namespace, logKindOf(work.logId) === "root" ? "main" : "subagent");
    if (parseHandle(handle)?.stream !== queue.stream) {
      throw new HerdcallError("invalid", "The offered ticket does not belong to a lane of this namespace.");
    }
    const leases = this.#leasesOf(queue);
    return leases.ticket(leases.adopt(handle), work);
  }

  /** Stops pulling, and hands back every ticket that is still held. */
  async close(): Promise<void> {
    this.#stopWatchingTimers();
    for (const puller of this.#pullers) this.#stop(puller);
    await Promise.all(this.#stopping);
    await Promise.all([...this.#leases.values()].map((leases) => leases.close()));
  }

  #leasesOf(queue: Queue): Leases {
    const leases = this.#leases.get(queue.filter) ?? new Leases(this.#parts.api.inbox, queue, this.#observer);
    this.#leases.set(queue.filter, leases);
    return leases;
  }

  #pull<Work>(queues: Queue[], taker: Taker<Work>, open: Open<Work>): Cancel {
    let opening = 0;
    const room = (): number => taker.room() - opening;
    const pullers = queues.map((queue) => {
      const leases = this.#leasesOf(queue);
      const receive = (message: Msg, lease: Lease): void => {
        const work = open(message, lease, leases);
        if (work === undefined) return;
        if (!(work instanceof Promise)) return taker.take(leases.ticket(lease, work));
        opening++;
        work
          .finally(() => opening--)
          .then((opened) => {
            if (opened && this.#pullers.has(puller)) taker.take(leases.ticket(lease, opened));
            else leases.retry(lease, 0);
          })
          .catch((error: unknown) => {
            this.#warn(error);
            leases.retry(lease, RETRY_MS);
          });
      };
      // Queues that feed one taker share its room. Rounding up can bring one ticket too many, which goes back.
      const wanted = (): number => Math.ceil(room() / queues.length);
      const puller: Puller = new Puller(this.#parts.api.inbox, leases, { wanted, hasRoom: () => room() > 0, receive });
      leases.onRelease = () => pullers.forEach(({ wake }) => wake());
      this.#pullers.add(puller);
      return puller;
    });
    return () => pullers.forEach((puller) => this.#stop(puller));
  }

  #stop(puller: Puller): void {
    if (!this.#pullers.delete(puller)) return;
    const stopping: Promise<void> = puller.stop().finally(() => this.#stopping.delete(stopping));
    this.#stopping.add(stopping);
  }

  readonly #openEntry: Open<Woken> = (message, { handle }) => {
    const { subject, data } = message;
    const logId = subject.slice(subject.lastIndexOf(".") + 1);
    const revision = parseHandle(handle)?.seq ?? 0;
    const entry = this.#parts.journal.recent.take(subject, data);
    if (entry) return { logId, stored: { type: "entry", revision, entry } };
    if (!blobOf(message)) return { logId, stored: decodeEntry(message, data, revision) };
    return this.#parts.blobs.bodyOf(message).then(async (body) => {
      const isErased = !body && !(await this.#parts.journal.holds(logId, revision));
      return isErased ? undefined : { logId, stored: decodeEntry(message, body, revision) };
    });
  };

  readonly #warn = (error: unknown): void => {
    const { connection } = this.#parts.api.inbox;
    if (!connection.closed) connection.log.warn({ error: errorMessage(error) }, "Cannot take a ticket yet");
  };
}
