import { createInbox, type Msg } from "@nats-io/transport-node";
import type { Connection, Outgoing } from "./connection.ts";

/** With `absent` and `denied` nobody got the request. With `timeout` someone may have. */
export type Failure = "absent" | "denied" | "timeout";

interface Pending {
  readonly subject: string;
  deadline: number;
  /** The message, while it waits for the connection. The client drops what is published while disconnected. */
  unsent: Outgoing | undefined;
  /** Returns whether the request is over. */
  readonly onReply: (reply: Msg) => boolean;
  readonly onFailure: (failure: Failure) => void;
  onOverdue?: OnOverdue | undefined;
}

/** Runs when a request's time is up. A reply still counts until the returned promise has settled. */
type OnOverdue = () => Promise<unknown>;

const NO_RESPONDERS = 503;

/** The status of a message that the server itself made, or 0. */
export function statusOf(message: Msg): number {
  return message.data.length === 0 ? (message.headers?.code ?? 0) : 0;
}

/**
 * Request and reply over one subscription. Unlike the client's `request`, it needs no timer for each request, holds a
 * request while the connection is down, and does not count the time that a slow link takes.
 */
export class Inbox {
  readonly connection: Connection;
  readonly #root: string;
  readonly #prefix: string;
  readonly #pending = new Map<number, Pending>();
  #lastId = 0;
  #listening = false;

  constructor(connection: Connection, root: string) {
    this.connection = connection;
    this.#root = root;
    this.#prefix = `${this.newAddress()}.`;
    connection.on("tick", () => {
      const now = connection.link.now();
      // If this process was stalled, replies may be waiting in the socket. Read those before timing anything out.
      if (this.#pending.size > 0) setImmediate(() => this.#expire(now));
    });
    connection.on("down", () => this.#fail("timeout", ({ unsent }) => !unsent));
    connection.on("closed", () => this.#fail("timeout", () => true));
    connection.on("denied", (denied) => {
      const cannotSubscribe = denied.startsWith(this.#prefix);
      if (cannotSubscribe) this.#listening = false;
      this.#fail("denied", ({ subject }) => cannotSubscribe || subject === denied);
    });
    connection.on("up", () => {
      for (const [id, pending] of this.#pending) {
        if (pending.unsent) connection.publish(pending.unsent, this.#prefix + id);
        pending.unsent = undefined;
      }
    });
  }

  /** A subject that this login may subscribe to, and that nothing else uses. */
  newAddress(): string {
    return createInbox(this.#root);
  }

  request(message: Outgoing, timeoutMs: number, onOverdue?: OnOverdue): Promise<Msg | Failure> {
    return new Promise((resolve) => {
      const onReply = (reply: Msg): boolean => {
        resolve(reply);
        return true;
      };
      this.#send(message, timeoutMs, { onReply, onFailure: resolve, onOverdue });
    });
  }

  /** Collects replies until `isComplete` says so, or the request fails. */
  gather(
    message: Outgoing,
    timeoutMs: number,
    isComplete: (latest: Msg, count: number) => boolean,
  ): Promise<{ replies: Msg[]; failure?: Failure }> {
    return new Promise((resolve) => {
      const replies: Msg[] = [];
      const onReply = (reply: Msg): boolean => {
        const complete = isComplete(reply, replies.push(reply));
        if (complete) resolve({ replies });
        return complete;
      };
      this.#send(message, timeoutMs, { onReply, onFailure: (failure) => resolve({ replies, failure }) });
    });
  }

  #send(message: Outgoing, timeoutMs: number, handlers: Pick<Pending, "onReply" | "onFailure" | "onOverdue">): void {
    const { connection } = this;
    if (connection.closed) return handlers.onFailure("timeout");
    if (!this.#listening) connection.subscribe(`${this.#prefix}*`, (reply) => this.#receive(reply));
    this.#listening = true;
    const id = ++this.#lastId;
    const deadline = connection.link.now() + timeoutMs;
    const unsent = connection.up ? undefined : message;
    this.#pending.set(id, { subject: message.subject, deadline, unsent, ...handlers });
    if (!unsent) connection.publish(message, this.#prefix + id);
  }

  #receive(reply: Msg): void {
    const id = Number(reply.subject.slice(this.#prefix.length));
    const pending = this.#pending.get(id);
    if (!pending) return;
    if (statusOf(reply) === NO_RESPONDERS) this.#failOne(id, "absent");
    else if (pending.onReply(reply)) this.#pending.delete(id);
  }

  #expire(now: number): void {
    for (const [id, pending] of this.#pending) {
      if (pending.deadline > now) continue;
      pending.deadline = Infinity;
      if (pending.onOverdue) void pending.onOverdue().finally(() => this.#failOne(id, "timeout"));
      else this.#failOne(id, "timeout");
    }
  }

  #fail(failure: Failure, applies: (pending: Pending) => boolean): void {
    for (const [id, pending] of this.#pending) if (applies(pending)) this.#failOne(id, failure);
  }

  #failOne(id: number, failure: Failure): void {
    const pending = this.#pending.get(id);
    if (!pending) return;
    this.#pending.delete(id);
    pending.onFailure(failure);
    if (failure !== "denied") this.connection.emit("unanswered");
  }
}
