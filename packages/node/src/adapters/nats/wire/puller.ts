import type { Cancel } from "@herdcall/core";
import { type Msg, nanos } from "@nats-io/transport-node";
import type { Subscription } from "./connection.ts";
import { type Inbox, statusOf } from "./inbox.ts";
import type { Lease, Leases } from "./leases.ts";

export interface Receiver {
  /** How many messages to ask the server for. */
  wanted(): number;
  /** Whether a message could start now. */
  hasRoom(): boolean;
  receive(message: Msg, lease: Lease): void;
}

/** A delivery does not say which request it answers, so each of the two open requests has its own subscription. */
interface PullRequest {
  readonly address: string;
  readonly subscription: Subscription;
  reply: string;
  undelivered: number;
  sentAt: number;
  /** The same moment by the link's clock. */
  sentAtOnLink: number;
  /** When to stop waiting for the request. One that was lost when a leader changed is never answered. */
  openUntil: number;
}

/** Short, because a frozen node goes on taking tickets until its request expires. */
const EXPIRES_MS = 1000;
const LATE_MS = 300;
const REFUSED_PAUSE_MS = 200;
const MAX_MESSAGES = 128;
/** A request must have room for the largest message, with its subject and headers. More would clog a slow link. */
const SPARE_BYTES = 64 * 1024;
const EXPIRED = 408;

/**
 * Pulls as many messages from one queue as can start now, and sends a second request before the first is used up.
 * The client's `consume` keeps a buffer of fixed size, whose messages would take up the quota without running.
 */
export class Puller {
  readonly #inbox: Inbox;
  readonly #leases: Leases;
  readonly #receiver: Receiver;
  readonly #requests: PullRequest[];
  readonly #cancels: Cancel[];
  #requestCount = 0;
  /** Lowered when the server refuses a request as too large. */
  #maxMessages = MAX_MESSAGES;
  #lastRefusal = "";
  #stopped = false;

  constructor(inbox: Inbox, leases: Leases, receiver: Receiver) {
    this.#inbox = inbox;
    this.#leases = leases;
    this.#receiver = receiver;
    this.#requests = [this.#subscribe(), this.#subscribe()];
    this.#cancels = [
      inbox.connection.on("tick", this.wake),
      inbox.connection.on("up", () => {
        for (const request of this.#requests) request.openUntil = 0;
        this.wake();
      }),
    ];
    this.wake();
  }

  /** Call this when the receiver may have room for more. */
  readonly wake = (): void => this.#inbox.connection.soon(this.#pull);

  /** Resolves once the messages that were on their way have been handed back. */
  async stop(): Promise<void> {
    this.#stopped = true;
    for (const cancel of this.#cancels) cancel();
    await this.#inbox.connection.briefly(Promise.all(this.#requests.map(({ subscription }) => subscription.drain())));
  }

  #subscribe(): PullRequest {
    const address = this.#inbox.newAddress();
    const subscription = this.#inbox.connection.subscribe(`${address}.*`, (message) =>
      this.#onMessage(request, message),
    );
    const request: PullRequest = {
      address,
      subscription,
      reply: "",
      undelivered: 0,
      sentAt: 0,
      sentAtOnLink: 0,
      openUntil: 0,
    };
    return request;
  }

  readonly #pull = (): void => {
    const { connection } = this.#inbox;
    const now = performance.now();
    const request = this.#requests.find(({ openUntil }) => openUntil <= now);
    if (!request || this.#stopped || !connection.up) return;
    const requested = this.#requests.reduce(
      (sum, { undelivered, openUntil }) => (openUntil > now ? sum + undelivered : sum),
      0,
    );
    const wanted = Math.min(Math.floor(this.#receiver.wanted()), this.#maxMessages);
    if (wanted <= 0 || requested > wanted / 2) return;

    request.reply = `${request.address}.${++this.#requestCount}`;
    request.undelivered = wanted - requested;
    request.sentAt = now;
    request.sentAtOnLink = connection.link.now();
    request.openUntil = now + EXPIRES_MS + LATE_MS;
    const { stream, name } = this.#leases.queue;
    const maxBytes = connection.maxPayload + SPARE_BYTES;
    const body = JSON.stringify({ batch: request.undelivered, expires: nanos(EXPIRES_MS), max_bytes: maxBytes });
    connection.publish({ subject: `$JS.API.CONSUMER.MSG.NEXT.${stream}.${name}`, body }, request.reply);
  };

  #onMessage(request: PullRequest, message: Msg): void {
    if (!message.reply) return this.#onStatus(request, message);
    if (--request.undelivered <= 0) request.openUntil = 0;
    this.wake();
    // The message waited in the socket while this process was frozen. Its lease is over, so another node may have it.
    if (this.#leases.isStale(this.#inbox.connection.link.now() - request.sentAtOnLink)) return;
    const lease = this.#leases.hold(message.reply, request.sentAt);
    if (this.#stopped || !this.#receiver.hasRoom()) return this.#leases.retry(lease, 0);
    try {
      this.#receiver.receive(message, lease);
    } catch (error) {
      this.#leases.retry(lease, EXPIRES_MS);
      throw error;
    }
  }

  #onStatus(request: PullRequest, status: Msg): void {
    if (status.subject !== request.reply || request.undelivered <= 0) return;
    const reason = status.headers?.description ?? "";
    const batchLimit = Number(/^Exceeded MaxRequestBatch of (\d+)/.exec(reason)?.[1]);
    if (batchLimit > 0) this.#maxMessages = batchLimit;
    const canAskAgain =
      statusOf(status) === EXPIRED || batchLimit > 0 || /^(Batch Completed|Message Size)/.test(reason);
    request.openUntil = canAskAgain ? 0 : performance.now() + REFUSED_PAUSE_MS;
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
