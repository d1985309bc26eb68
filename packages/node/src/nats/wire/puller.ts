import type { Cancel } from "@herdcall/core";
import { type Msg, nanos } from "@nats-io/transport-node";
import type { Subscription } from "./connection.ts";
import { type Inbox, statusOf } from "./inbox.ts";
import type { Lease, Leases } from "./leases.ts";

export interface Receiver {
  /** How many messages to have on order. */
  wanted(): number;
  /** Whether a message could start now. */
  hasRoom(): boolean;
  receive(message: Msg, lease: Lease): void;
}

/** One pull request at a time, on a subscription of its own: a delivery does not say which request it answers. */
interface Slot {
  readonly address: string;
  readonly subscription: Subscription;
  reply: string;
  left: number;
  sentAt: number;
  /** The same moment by the link's clock. */
  sentAtOnLink: number;
  /** When to write off the request, since one that was lost with a leader gets no answer. */
  busyUntil: number;
}

/** Short, because a frozen node goes on taking tickets until its request expires. */
const EXPIRES_MS = 1000;
const LATE_MS = 300;
const REFUSED_PAUSE_MS = 200;
const MAX_MESSAGES = 128;
/** A request must have room for the largest message, with its subject and headers. More would clog a slow link. */
const SPARE_BYTES = 64 * 1024;
const EXPIRED = 408;

/** Pulls from one queue as much as can start. A second request goes out before the first runs dry. */
export class Puller {
  readonly #inbox: Inbox;
  readonly #leases: Leases;
  readonly #receiver: Receiver;
  readonly #slots: Slot[];
  readonly #cancels: Cancel[];
  #requests = 0;
  /** Lowered when the server refuses a request as too large. */
  #maxMessages = MAX_MESSAGES;
  #lastRefusal = "";
  #stopped = false;

  constructor(inbox: Inbox, leases: Leases, receiver: Receiver) {
    this.#inbox = inbox;
    this.#leases = leases;
    this.#receiver = receiver;
    this.#slots = [this.#openSlot(), this.#openSlot()];
    this.#cancels = [
      inbox.connection.on("tick", this.wake),
      inbox.connection.on("up", () => {
        for (const slot of this.#slots) slot.busyUntil = 0;
        this.wake();
      }),
    ];
    this.wake();
  }

  /** Has the receiver asked again for its room. */
  readonly wake = (): void => this.#inbox.connection.soon(this.#pull);

  /** Resolves once the messages that were on their way have been handed back. */
  async stop(): Promise<void> {
    this.#stopped = true;
    for (const cancel of this.#cancels) cancel();
    await this.#inbox.connection.briefly(Promise.all(this.#slots.map(({ subscription }) => subscription.drain())));
  }

  #openSlot(): Slot {
    const address = this.#inbox.newAddress();
    const subscription = this.#inbox.connection.subscribe(`${address}.*`, (message) => this.#onMessage(slot, message));
    const slot: Slot = { address, subscription, reply: "", left: 0, sentAt: 0, sentAtOnLink: 0, busyUntil: 0 };
    return slot;
  }

  readonly #pull = (): void => {
    const { connection } = this.#inbox;
    const now = performance.now();
    const slot = this.#slots.find(({ busyUntil }) => busyUntil <= now);
    if (!slot || this.#stopped || !connection.up) return;
    const ordered = this.#slots.reduce((sum, { left, busyUntil }) => (busyUntil > now ? sum + left : sum), 0);
    const wanted = Math.min(Math.floor(this.#receiver.wanted()), this.#maxMessages);
    if (wanted <= 0 || ordered > wanted / 2) return;

    slot.reply = `${slot.address}.${++this.#requests}`;
    slot.left = wanted - ordered;
    slot.sentAt = now;
    slot.sentAtOnLink = connection.link.now();
    slot.busyUntil = now + EXPIRES_MS + LATE_MS;
    const { stream, name } = this.#leases.queue;
    const maxBytes = connection.maxPayload + SPARE_BYTES;
    const body = JSON.stringify({ batch: slot.left, expires: nanos(EXPIRES_MS), max_bytes: maxBytes });
    connection.publish({ subject: `$JS.API.CONSUMER.MSG.NEXT.${stream}.${name}`, body }, slot.reply);
  };

  #onMessage(slot: Slot, message: Msg): void {
    if (!message.reply) return this.#onStatus(slot, message);
    if (--slot.left <= 0) slot.busyUntil = 0;
    this.wake();
    // It lay in the socket while this process was frozen, and is someone else's by now.
    if (this.#leases.isStale(this.#inbox.connection.link.now() - slot.sentAtOnLink)) return;
    const lease = this.#leases.hold(message.reply, slot.sentAt);
    if (this.#stopped || !this.#receiver.hasRoom()) return this.#leases.retry(lease, 0);
    try {
      this.#receiver.receive(message, lease);
    } catch (error) {
      this.#leases.retry(lease, EXPIRES_MS);
      throw error;
    }
  }

  #onStatus(slot: Slot, status: Msg): void {
    if (status.subject !== slot.reply || slot.left <= 0) return;
    const reason = status.headers?.description ?? "";
    const batchLimit = Number(/^Exceeded MaxRequestBatch of (\d+)/.exec(reason)?.[1]);
    if (batchLimit > 0) this.#maxMessages = batchLimit;
    const canAskAgain =
      statusOf(status) === EXPIRED || batchLimit > 0 || /^(Batch Completed|Message Size)/.test(reason);
    slot.busyUntil = canAskAgain ? 0 : performance.now() + REFUSED_PAUSE_MS;
    this.wake();
    // Elections and restarts refuse requests too, but they pass. A limit of the server's does not.
    if (canAskAgain || !/^(Exceeded|Consumer Deleted)/.test(reason) || reason === this.#lastRefusal) return;
    this.#lastRefusal = reason;
    const { stream, name } = this.#leases.queue;
    this.#inbox.connection.log.error(
      { stream, consumer: name, reason },
      "NATS refuses to deliver from a queue. Lift that limit of the consumer, or restart the node if it was deleted",
    );
  }
}
