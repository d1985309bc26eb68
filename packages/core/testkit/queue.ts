import type { Cancel, Clock, Taker, Ticket } from "../src/ports/index.ts";
import type { Link } from "./link.ts";

export interface Leases {
  /** How long after its last renewal a ticket is delivered again. */
  readonly leaseMs: number;
  /** How long after its holder's connection closes a ticket is handed back. */
  readonly takeoverMs: number;
}

interface Item<Work> {
  readonly handle: string;
  readonly work: () => Work;
  /** The holders that are alive and connected, and so keep the lease from running out. */
  readonly renewers: Set<object>;
  cancelExpiry?: Cancel;
}

interface Puller<Work> {
  readonly link: Link;
  readonly taker: Taker<Work>;
  /** How many tickets have been sent to it and have yet to arrive. */
  incoming: number;
}

const ROOM_POLL_MS = 50;
const PULL_EXPIRES_MS = 2000;
/** A holder that cannot renew is warned once this share of the lease has passed. */
const LAPSE_FRACTION = 2 / 3;

function canTake<Work>({ link, taker, incoming }: Puller<Work>): boolean {
  if (link.healthy) return incoming < taker.room();
  // As with NATS, a process that has just frozen or been cut off still has a request for tickets open, and gets one.
  return link.present && link.quietMs < PULL_EXPIRES_MS && incoming === 0 && taker.room() > 0;
}

/**
 * Stands in for a JetStream pull consumer. It simulates no renewal messages: a lease simply does not run down while a
 * healthy process holds the ticket.
 */
export class TicketQueue<Work> {
  readonly #clock: Clock;
  readonly #leases: Leases;
  readonly #quota: number;
  readonly #waiting = new Map<string, Item<Work>>();
  /** Delivered and not acknowledged. These count against the quota. */
  readonly #out = new Map<string, Item<Work>>();
  /** The part of `#out` that is to be delivered again. */
  readonly #toRedeliver = new Set<Item<Work>>();
  /** The one that has waited longest for a ticket comes first, so that they take turns. */
  readonly #pullers = new Set<Puller<Work>>();
  #cancelPoll: Cancel | undefined;

  constructor(clock: Clock, leases: Leases, quota = Infinity) {
    this.#clock = clock;
    this.#leases = leases;
    this.#quota = quota;
  }

  get out(): string[] {
    return [...this.#out.keys()];
  }

  get waiting(): string[] {
    return [...this.#waiting.keys()];
  }

  /** Adds a ticket. One that is out already is delivered again. */
  put(handle: string, work: () => Work): void {
    if (this.#out.has(handle)) return this.#redeliver(handle);
    this.#waiting.set(handle, { handle, work, renewers: new Set() });
    this.#deliverAll();
  }

  remove(handle: string): void {
    this.#waiting.delete(handle);
    this.#acknowledge(handle);
  }

  pull(link: Link, taker: Taker<Work>): Cancel {
    const puller = { link, taker, incoming: 0 };
    this.#pullers.add(puller);
    void Promise.resolve().then(() => this.#deliverAll());
    return () => this.#pullers.delete(puller);
  }

  /** Gives the process the ticket and renews its lease from there. Other processes may hold it too. */
  hold(link: Link, handle: string, work: Work): Ticket<Work> {
    const item = this.#out.get(handle);
    const onLapse: (() => void)[] = [];
    let cancelLapse: Cancel | undefined;
    let cancelTakeover: Cancel | undefined;

    const setRenewing = (renewing: boolean): void => {
      if (!item) return;
      if (renewing) item.renewers.add(ticket);
      else if (!item.renewers.delete(ticket)) return;
      this.#expireAfter(item, this.#leases.leaseMs);
    };
    const lapse = (): void => {
      for (const callback of onLapse) callback();
    };
    const onLinkChange = (): void => {
      setRenewing(link.healthy);
      cancelLapse?.();
      cancelTakeover?.();
      if (!link.healthy) cancelLapse = link.clock.after(this.#leases.leaseMs * LAPSE_FRACTION - link.quietMs, lapse);
      if (!link.present) cancelTakeover = this.#clock.after(this.#leases.takeoverMs, () => this.#redeliver(handle));
    };
    const stopWatchingLink = link.onChange(onLinkChange);
    const leave = (): void => {
      stopWatchingLink();
      cancelLapse?.();
      cancelTakeover?.();
      setRenewing(false);
    };

    const ticket: Ticket<Work> = {
      work,
      handle,
      ack: () =>
        link.run(() => {
          leave();
          link.send("ticket.ack", () => this.#acknowledge(handle));
        }),
      retry: (delayMs) =>
        link.run(() => {
          leave();
          link.send("ticket.retry", () => this.#retry(handle, delayMs));
        }),
      leave: () => link.run(leave),
      onLapse: (callback) => void onLapse.push(callback),
    };
    onLinkChange();
    return ticket;
  }

  #acknowledge(handle: string): void {
    const item = this.#out.get(handle);
    if (!item) return;
    item.cancelExpiry?.();
    this.#out.delete(handle);
    this.#toRedeliver.delete(item);
    this.#deliverAll();
  }

  #retry(handle: string, delayMs: number): void {
    const item = this.#out.get(handle);
    if (delayMs <= 0) this.#redeliver(handle);
    else if (item) this.#expireAfter(item, delayMs);
  }

  #expireAfter(item: Item<Work>, delayMs: number): void {
    item.cancelExpiry?.();
    if (item.renewers.size > 0 || this.#out.get(item.handle) !== item) return;
    item.cancelExpiry = this.#clock.after(delayMs, () => this.#redeliver(item.handle));
  }

  #redeliver(handle: string): void {
    const item = this.#out.get(handle);
    if (!item) return;
    item.cancelExpiry?.();
    this.#toRedeliver.add(item);
    this.#deliverAll();
  }

  /** A repeated delivery goes first, and needs no free slot because the ticket has one already. */
  #next(): Item<Work> | undefined {
    const [again] = this.#toRedeliver;
    return again ?? (this.#out.size < this.#quota ? this.#waiting.values().next().value : undefined);
  }

  #deliverAll(): void {
    this.#cancelPoll?.();
    for (let item = this.#next(); item && this.#pullers.size > 0; item = this.#next()) {
      const puller = this.#pullers.values().find(canTake);
      if (!puller) {
        this.#cancelPoll = this.#clock.after(ROOM_POLL_MS, () => this.#deliverAll());
        return;
      }
      this.#deliver(item, puller);
    }
  }

  #deliver(item: Item<Work>, puller: Puller<Work>): void {
    const { handle } = item;
    const { link, taker } = puller;
    this.#waiting.delete(handle);
    this.#toRedeliver.delete(item);
    this.#out.set(handle, item);
    this.#expireAfter(item, this.#leases.leaseMs);
    this.#pullers.delete(puller);
    this.#pullers.add(puller);

    puller.incoming++;
    const sent = link.receive("ticket.take", () => {
      puller.incoming--;
      const ticket = this.hold(link, handle, item.work());
      if (this.#pullers.has(puller)) taker.take(ticket);
      else ticket.retry(0);
    });
    // The delivery was lost, so the puller must not wait for it for ever.
    if (!sent) link.clock.after(this.#leases.leaseMs * LAPSE_FRACTION, () => puller.incoming--);
  }
}
