import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Cancel, Logger } from "@herdcall/core";
import { errorMessage } from "@herdcall/protocol";
import { type Msg, type MsgHdrs, type NatsConnection, PermissionViolationError } from "@nats-io/transport-node";
import { Link } from "./link.ts";

export interface Outgoing {
  readonly subject: string;
  readonly body?: Uint8Array | string;
  readonly headers?: MsgHdrs;
}

export interface Subscription {
  cancel(): void;
  /** Unsubscribes, and resolves once the messages already on their way have been handled. */
  drain(): Promise<void>;
}

/** A stream that had no room for a write. */
export interface FullStream {
  readonly stream: string;
  /** About how much room the write needed. */
  readonly bytes: number;
  /** The id of a server whose disk failed it. That server stores nothing more in the stream until it is restarted. */
  readonly stuckServer?: string;
}

interface Events {
  down: [];
  up: [];
  closed: [];
  denied: [subject: string];
  /** A request got no answer, or none that a healthy cluster gives. */
  unanswered: [];
  full: [FullStream];
  /** Comes every 50 ms. Timeouts and renewals are checked then, so that no message needs a timer of its own. */
  tick: [now: number];
}

const TICK_MS = 50;
const FLUSH_TIMEOUT_MS = 1000;

/** The NATS connection. All that one turn of the event loop publishes leaves in one socket write. */
export class Connection {
  readonly log: Logger;
  readonly link: Link;
  up = true;
  closed = false;
  reconnectedAt = -Infinity;
  /** A server has turned JetStream off since this process started, and the streams have not been seen working since. */
  jetStreamStopped = false;

  readonly #nc: NatsConnection;
  readonly #events = new EventEmitter<Events>().setMaxListeners(0);
  readonly #ticker: NodeJS.Timeout;
  readonly #beforeWrite = new Set<() => void>();
  #outbox: { message: Outgoing; reply: string | undefined }[] = [];
  #writeScheduled = false;
  #info: NatsConnection["info"];

  constructor(nc: NatsConnection, log: Logger) {
    this.#nc = nc;
    this.#info = nc.info;
    this.log = log;
    this.link = new Link(nc);
    this.#ticker = setInterval(() => this.#tick(performance.now()), TICK_MS).unref();
    void this.#followStatus();
  }

  get maxPayload(): number {
    return this.#info?.max_payload ?? 0;
  }

  get serverVersion(): string {
    return this.#info?.version ?? "";
  }

  get serverId(): string {
    return this.#info?.server_id ?? "";
  }

  get clustered(): boolean {
    return Boolean(this.#info?.cluster);
  }

  on<Name extends keyof Events>(name: Name, listener: (...args: Events[Name]) => void): Cancel {
    const events = this.#events as EventEmitter;
    events.on(name, listener);
    return () => void events.off(name, listener);
  }

  emit<Name extends keyof Events>(name: Name, ...args: Events[Name]): void {
    (this.#events as EventEmitter).emit(name, ...args);
  }

  /** The client's own connection, with another way to make requests. */
  withRequest(request: NatsConnection["request"]): NatsConnection {
    return Object.assign(Object.create(this.#nc) as NatsConnection, { request });
  }

  /** The message is dropped if the connection is down. */
  publish(message: Outgoing, reply?: string): void {
    this.#outbox.push({ message, reply });
    this.#scheduleWrite();
  }

  /** Runs the task once before the next socket write, however often it is asked for. */
  soon(task: () => void): void {
    this.#beforeWrite.add(task);
    this.#scheduleWrite();
  }

  subscribe(subject: string, handler: (message: Msg) => void, queue?: string): Subscription {
    if (this.closed) return { cancel: () => {}, drain: () => Promise.resolve() };
    const subscription = this.#nc.subscribe(subject, {
      queue,
      callback: (error, message) => {
        // An exception would otherwise end the client's read loop.
        try {
          if (!error) handler(message);
        } catch (thrown) {
          this.log.error({ err: thrown }, "A message handler failed");
        }
      },
    });
    return {
      cancel: () => subscription.unsubscribe(),
      drain: async () => (this.up ? subscription.drain().catch(() => {}) : subscription.unsubscribe()),
    };
  }

  /** Gives the server a moment to confirm all that was published. */
  async flush(): Promise<void> {
    this.writeNow();
    if (this.up) await this.briefly(this.#nc.flush());
  }

  /** Waits for a step of shutting down, but not for a server that has gone silent. */
  async briefly(step: Promise<unknown>): Promise<void> {
    await Promise.race([step.catch(() => {}), sleep(FLUSH_TIMEOUT_MS, undefined, { ref: false })]);
  }

  async close(): Promise<void> {
    await this.flush();
    this.#markClosed();
    await this.#nc.close();
  }

  /** Connects afresh, to the next server if there are several. */
  reconnect(reason: string): void {
    this.log.warn({ reason }, "Leaving this NATS server");
    this.#nc.reconnect().catch(() => {});
  }

  #tick(now: number): void {
    if (this.up && !this.link.check(now)) this.reconnect("it has gone silent");
    this.#events.emit("tick", now);
  }

  #markClosed(): void {
    if (this.closed) return;
    this.closed = true;
    this.up = false;
    clearInterval(this.#ticker);
    this.#events.emit("closed");
  }

  #scheduleWrite(): void {
    if (this.#writeScheduled) return;
    this.#writeScheduled = true;
    setImmediate(() => this.writeNow());
  }

  /** Sends what has been published without waiting for the end of this turn of the event loop. */
  writeNow(): void {
    for (const task of this.#beforeWrite) {
      this.#beforeWrite.delete(task);
      task();
    }
    const outbox = this.#outbox;
    this.#outbox = [];
    this.#writeScheduled = false;
    if (!this.up) return;
    for (const { message, reply } of outbox) {
      try {
        this.#nc.publish(message.subject, message.body, { reply, headers: message.headers });
        this.link.sent(message.body?.length ?? 0);
      } catch (error) {
        this.log.error({ subject: message.subject, error: errorMessage(error) }, "Cannot publish to NATS");
      }
    }
  }

  async #followStatus(): Promise<void> {
    for await (const status of this.#nc.status()) {
      if (this.closed) return;
      if (status.type === "disconnect") {
        this.up = false;
        this.log.warn({ server: status.server }, "Lost the connection to NATS; reconnecting");
        this.#events.emit("down");
      } else if (status.type === "reconnect") {
        this.up = true;
        this.#info = this.#nc.info;
        this.jetStreamStopped = !this.#info?.jetstream || (this.jetStreamStopped && this.clustered);
        this.reconnectedAt = performance.now();
        this.log.info({ server: status.server }, "Reconnected to NATS");
        this.#events.emit("up");
      } else if (status.type === "error") {
        this.log.warn({ error: status.error.message }, "NATS reported an error");
        if (status.error instanceof PermissionViolationError) this.#events.emit("denied", status.error.subject);
      }
    }
    this.#markClosed();
  }
}
