import type { Cancel, Ticket } from "@herdcall/core";
import { nanos } from "@nats-io/transport-node";
import type { Queue } from "../names.ts";
import type { Outgoing } from "./connection.ts";
import type { Inbox } from "./inbox.ts";

/** A delivery's reply subject, which anyone can use to acknowledge or hand back its message. */
export type Handle = string;

export function parseHandle(handle: Handle): { stream: string; consumer: string; seq: number } | undefined {
  const tokens = handle.split(".");
  // The newer form has a domain and an account before the stream.
  const [stream, consumer, , seq] = tokens.slice(tokens.length > 9 ? 4 : 2);
  return handle.startsWith("$JS.ACK.") && stream && consumer && seq
    ? { stream, consumer, seq: Number(seq) }
    : undefined;
}

export const NAK = Buffer.from("-NAK");
const IN_PROGRESS = Buffer.from("+WPI");

/** As shares of a lease. For a lane: renewed after 3 s and given up after 13.5 s, with room for an election between. */
const RENEW_AT = 0.2;
const LAPSE_AT = 0.9;
const SWEEP_MS = 200;
const RESEND_MS = 700;
/** A lone server that crashes forgets the acknowledgements of its last moments, confirmed or not. */
const ACK_MEMORY_MS = 1000;

export interface LeaseObserver {
  held(lease: Lease): void;
  released(lease: Lease): void;
}

/** One delivery of a message, from its arrival until its holder has said what becomes of it. */
export class Lease {
  readonly handle: Handle;
  /** No later than the moment from which the server counts the lease. */
  confirmedAt: number;
  renewedAt = -Infinity;
  lapsed = false;
  readonly onLapse: (() => void)[] = [];

  constructor(handle: Handle, since: number) {
    this.handle = handle;
    this.confirmedAt = since;
  }
}

/** The leases that this process holds on one queue: renewed in bulk, and settled with confirmation. */
export class Leases {
  readonly queue: Queue;
  readonly #inbox: Inbox;
  readonly #observer: LeaseObserver | undefined;
  readonly #held = new Set<Lease>();
  readonly #cancels: Cancel[];
  #verdicts: Outgoing[] = [];
  #unconfirmed: { readonly verdicts: Outgoing[]; readonly giveUpAt: number }[] = [];
  #recentAcks: { readonly acks: Outgoing[]; readonly at: number }[] = [];
  #sweptAt = 0;
  /** Called when a lease ends, since there may be room for another. */
  onRelease: (() => void) | undefined;

  constructor(inbox: Inbox, queue: Queue, observer?: LeaseObserver) {
    this.#inbox = inbox;
    this.queue = queue;
    this.#observer = observer;
    this.#cancels = [
      inbox.connection.on("tick", this.#sendVerdicts),
      inbox.connection.on("tick", (now) => this.#sweep(now)),
      inbox.connection.on("up", () => void this.#settle(this.#recentAcks.splice(0).flatMap(({ acks }) => acks))),
    ];
  }

  /** Whether a lease of this age is as good as over. */
  isStale(ageMs: number): boolean {
    return ageMs > this.queue.leaseMs * LAPSE_AT;
  }

  hold(handle: Handle, since: number): Lease {
    const lease = new Lease(handle, since);
    this.#held.add(lease);
    this.#observer?.held(lease);
    return lease;
  }

  /** For a lease that another node has kept up until now. */
  adopt(handle: Handle): Lease {
    return this.hold(handle, performance.now() - this.queue.leaseMs * RENEW_AT);
  }

  ticket<Work>(lease: Lease, work: Work): Ticket<Work> {
    return {
      work,
      handle: lease.handle,
      ack: () => this.ack(lease),
      retry: (delayMs) => this.retry(lease, delayMs),
      leave: () => this.#release(lease),
      onLapse(callback) {
        if (lease.lapsed) queueMicrotask(callback);
        else lease.onLapse.push(callback);
      },
    };
  }

  ack(lease: Lease): void {
    this.#say(lease, { subject: lease.handle });
  }

  retry(lease: Lease, delayMs: number): void {
    const body = delayMs > 0 ? `-NAK {"delay":${nanos(Math.ceil(delayMs))}}` : NAK;
    this.#say(lease, { subject: lease.handle, body });
  }

  /** Hands back what is still held, and waits a moment for the server to confirm. */
  async close(): Promise<void> {
    for (const lease of this.#held) this.retry(lease, 0);
    for (const cancel of this.#cancels) cancel();
    const verdicts = [...this.#unconfirmed.flatMap((group) => group.verdicts), ...this.#verdicts.splice(0)];
    const { connection } = this.#inbox;
    await Promise.all([connection.flush(), connection.briefly(this.#send(verdicts))]);
  }

  #say(lease: Lease, verdict: Outgoing): void {
    this.#verdicts.push(verdict);
    // An acknowledgement that nothing waits for goes with the next tick, out of the way of the writes.
    if (verdict.body || this.queue.hasQuota) this.#inbox.connection.soon(this.#sendVerdicts);
    this.#release(lease);
  }

  #release(lease: Lease): void {
    if (!this.#held.delete(lease)) return;
    this.#observer?.released(lease);
    this.onRelease?.();
  }

  readonly #sendVerdicts = (): void => void this.#settle(this.#verdicts.splice(0));

  /** A lost verdict would hold its slot for a whole lease, so it is repeated until the server confirms it. */
  async #settle(verdicts: Outgoing[], giveUpAt = performance.now() + 2 * this.queue.leaseMs): Promise<void> {
    if (verdicts.length === 0) return;
    const sentAt = performance.now();
    if (await this.#send(verdicts, 2 * RESEND_MS)) {
      this.#recentAcks.push({ acks: verdicts.filter(({ body }) => !body), at: sentAt });
    } else if (sentAt < giveUpAt) this.#unconfirmed.push({ verdicts, giveUpAt });
  }

  /** The messages travel in order, so answers to the first and the last vouch for those between. */
  async #send(messages: Outgoing[], timeoutMs = this.queue.leaseMs): Promise<boolean> {
    const { connection } = this.#inbox;
    if (!connection.up) return false;
    const answers: Promise<unknown>[] = [];
    for (const [index, message] of messages.entries()) {
      if (index === 0 || index === messages.length - 1) answers.push(this.#inbox.request(message, timeoutMs));
      else connection.publish(message);
    }
    return (await Promise.all(answers)).every((answer) => typeof answer !== "string");
  }

  #sweep(now: number): void {
    if (now - this.#sweptAt < SWEEP_MS) return;
    this.#sweptAt = now;
    const due: Lease[] = [];
    for (const lease of this.#held) {
      const age = (now - lease.confirmedAt) / this.queue.leaseMs;
      if (age >= RENEW_AT && now - lease.renewedAt >= RESEND_MS) due.push(lease);
      if (age >= LAPSE_AT && !lease.lapsed) {
        lease.lapsed = true;
        for (const callback of lease.onLapse) queueMicrotask(callback);
      }
    }
    if (!this.#inbox.connection.up) return;
    if (due.length > 0) void this.#renew(due, now);
    this.#recentAcks = this.#recentAcks.filter(({ at }) => now - at < ACK_MEMORY_MS);
    for (const { verdicts, giveUpAt } of this.#unconfirmed.splice(0)) void this.#settle(verdicts, giveUpAt);
  }

  async #renew(leases: Lease[], now: number): Promise<void> {
    for (const lease of leases) lease.renewedAt = now;
    if (!(await this.#send(leases.map(({ handle }) => ({ subject: handle, body: IN_PROGRESS }))))) return;
    for (const lease of leases) lease.confirmedAt = Math.max(lease.confirmedAt, now);
  }
}
