import {
  type AgentId,
  agentIdOf,
  isSubagentKey,
  type Lane,
  type QueueName,
  type SessionKey,
  splitAddress,
} from "@herdcall/protocol";
import type { Clock, Tickets, Timer, QueuedEntry } from "../src/ports/index.ts";
import type { Disk } from "./disk.ts";
import { encode } from "./json.ts";
import type { Link } from "./link.ts";
import { type Leases, TicketQueue } from "./queue.ts";

export type EntryQueue = Pick<TicketQueue<QueuedEntry>, "put" | "remove">;

type Listed = { readonly revision: number; readonly tenant?: string };

/** Its entries stay until their log is erased. A handle is a revision. */
class Backlog {
  readonly #entries = new Map<number, { tenant?: string; read: () => QueuedEntry }>();

  /** As on NATS, whose entry it is can be told without reading it. */
  of(tenant: string | undefined): EntryQueue {
    return {
      put: (handle, read) => void this.#entries.set(Number(handle), { tenant, read }),
      remove: (handle) => void this.#entries.delete(Number(handle)),
    };
  }

  at(revision: number): QueuedEntry | undefined {
    return this.#entries.get(revision)?.read();
  }

  after(after: number): Listed[] {
    return [...this.#entries].flatMap(([revision, { tenant }]) => (revision > after ? { revision, tenant } : []));
  }
}

export class MemoryTickets {
  readonly lanes: Readonly<Record<Lane, TicketQueue<QueuedEntry>>>;
  readonly relay: TicketQueue<QueuedEntry>;
  readonly timers: TicketQueue<Timer>;
  /** By `<agentId>/<lane>`. */
  readonly parked = new Map<string, TicketQueue<QueuedEntry>>();
  readonly backlogs: Readonly<Record<Lane, Backlog>> = { main: new Backlog(), subagent: new Backlog() };
  readonly #quotas: Readonly<Record<Lane, number>>;
  readonly #scheduled = new Set<string>();
  readonly #clock: Clock;
  readonly #disk: Disk;
  readonly #leases: Leases;

  constructor(clock: Clock, disk: Disk, leases: Leases, quotas: Readonly<Record<Lane, number>>) {
    this.#clock = clock;
    this.#disk = disk;
    this.#leases = leases;
    this.#quotas = quotas;
    this.lanes = {
      main: new TicketQueue(clock, leases, quotas.main),
      subagent: new TicketQueue(clock, leases, quotas.subagent),
    };
    this.relay = new TicketQueue(clock, leases);
    this.timers = new TicketQueue(clock, leases);
  }

  queueFor(key: SessionKey, queue: QueueName): EntryQueue | undefined {
    if (queue === "none") return undefined;
    const lane = isSubagentKey(key) ? "subagent" : "main";
    if (queue === "parked") return this.#parkedFor(agentIdOf(key), lane);
    if (queue === "backlog") return this.backlogs[lane].of(splitAddress(key).tenant);
    return queue === "relay" ? this.relay : this.lanes[queue];
  }

  connect(link: Link): Tickets {
    const readBacklog = (lane: Lane, after: number): Promise<Listed[]> =>
      link.call("tickets.backlog", () => this.backlogs[lane].after(after));
    return {
      lane: (lane, taker) => this.lanes[lane].pull(link, taker),
      relay: (taker) => this.relay.pull(link, taker),
      parked: (agentId, lane, taker) => this.#parkedFor(agentId, lane).pull(link, taker),
      async *backlog(lane, after) {
        yield* await readBacklog(lane, after);
      },
      backlogEntry: (lane, revision) => link.call("tickets.backlogEntry", () => this.backlogs[lane].at(revision)),
      quota: (lane) => link.call("tickets.quota", () => this.#quotas[lane]),
      timers: (taker) => this.timers.pull(link, taker),
      schedule: (timer) => link.call("tickets.schedule", () => this.#schedule(timer)),
      adopt: (handle, work) => {
        const { main, subagent } = this.lanes;
        return (main.out.includes(handle) ? main : subagent).hold(link, handle, work);
      },
      // These two serve only the status, which a cluster in memory does not have.
      withdraw() {},
      showFailures() {},
    };
  }

  #parkedFor(agentId: AgentId, lane: Lane): TicketQueue<QueuedEntry> {
    const name = `${agentId}/${lane}`;
    const queue = this.parked.get(name) ?? new TicketQueue(this.#clock, this.#leases);
    this.parked.set(name, queue);
    return queue;
  }

  #schedule(timer: Timer): void {
    this.#disk.requireRoom();
    const handle = `${timer.at}/${timer.key}`;
    if (this.#scheduled.has(handle)) return;
    this.#scheduled.add(handle);
    const fire = (): void => {
      // A real clock can call back a millisecond early.
      if (this.#clock.now() < Math.floor(timer.at)) return void this.#clock.after(1, fire);
      this.#scheduled.delete(handle);
      this.timers.put(handle, encode(timer));
    };
    this.#clock.after(timer.at - this.#clock.now(), fire);
  }
}
