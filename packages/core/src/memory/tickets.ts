import { type AgentId, agentIdOf, type Lane, type SessionKey, type Wake } from "@herdcall/protocol";
import type { Clock, Tickets, Timer, Woken } from "../ports/index.ts";
import type { Disk } from "./disk.ts";
import { encode } from "./json.ts";
import type { Link } from "./link.ts";
import { type Leases, TicketQueue } from "./queue.ts";

export class MemoryTickets {
  readonly lanes: Readonly<Record<Lane, TicketQueue<Woken>>>;
  readonly relay: TicketQueue<Woken>;
  readonly timers: TicketQueue<Timer>;
  readonly parked = new Map<AgentId, TicketQueue<Woken>>();
  readonly #scheduled = new Set<string>();
  readonly #clock: Clock;
  readonly #disk: Disk;
  readonly #leases: Leases;

  constructor(clock: Clock, disk: Disk, leases: Leases, quotas: Readonly<Record<Lane, number>>) {
    this.#clock = clock;
    this.#disk = disk;
    this.#leases = leases;
    this.lanes = {
      main: new TicketQueue(clock, leases, quotas.main),
      subagent: new TicketQueue(clock, leases, quotas.subagent),
    };
    this.relay = new TicketQueue(clock, leases);
    this.timers = new TicketQueue(clock, leases);
  }

  queueFor(key: SessionKey, wake: Wake): TicketQueue<Woken> | undefined {
    if (wake === "none") return undefined;
    if (wake === "parked") return this.#parkedFor(agentIdOf(key));
    return wake === "relay" ? this.relay : this.lanes[wake];
  }

  connect(link: Link): Tickets {
    return {
      lane: (lane, taker) => this.lanes[lane].pull(link, taker),
      relay: (taker) => this.relay.pull(link, taker),
      parked: (agentId, taker) => this.#parkedFor(agentId).pull(link, taker),
      timers: (taker) => this.timers.pull(link, taker),
      schedule: (timer) => link.call("tickets.schedule", () => this.#schedule(timer)),
      adopt: (handle, work) => {
        const { main, subagent } = this.lanes;
        return (main.out.includes(handle) ? main : subagent).hold(link, handle, work);
      },
    };
  }

  #parkedFor(agentId: AgentId): TicketQueue<Woken> {
    const queue = this.parked.get(agentId) ?? new TicketQueue(this.#clock, this.#leases);
    this.parked.set(agentId, queue);
    return queue;
  }

  #schedule(timer: Timer): void {
    this.#disk.requireRoom();
    const handle = `${timer.at}/${timer.key}`;
    if (this.#scheduled.has(handle)) return;
    this.#scheduled.add(handle);
    this.#clock.after(timer.at - this.#clock.now(), () => {
      this.#scheduled.delete(handle);
      this.timers.put(handle, encode(timer));
    });
  }
}
