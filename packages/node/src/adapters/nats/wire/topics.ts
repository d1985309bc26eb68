import type { Cancel } from "@herdcall/core";
import type { Msg } from "@nats-io/transport-node";
import type { Connection, Subscription } from "./connection.ts";

interface Topic<Value> {
  readonly subscription: Subscription;
  readonly listeners: Set<{ readonly notify: (value: Value) => void }>;
}

/** Subscriptions shared by subject, so that a message is sent and decoded once however many listen. */
export class Topics<Value> {
  readonly #connection: Connection;
  readonly #decode: (message: Msg, emit: (value: Value) => void) => void;
  readonly #topics = new Map<string, Topic<Value>>();

  constructor(connection: Connection, decode: (message: Msg, emit: (value: Value) => void) => void) {
    this.#connection = connection;
    this.#decode = decode;
  }

  listen(subject: string, notify: (value: Value) => void): Cancel {
    const { subscription, listeners } = this.#topics.get(subject) ?? this.#open(subject);
    const listener = { notify };
    listeners.add(listener);
    return () => {
      if (!listeners.delete(listener) || listeners.size > 0) return;
      this.#topics.delete(subject);
      subscription.cancel();
    };
  }

  #open(subject: string): Topic<Value> {
    const listeners: Topic<Value>["listeners"] = new Set();
    const emit = (value: Value): void => {
      for (const { notify } of listeners) notify(value);
    };
    const topic = {
      listeners,
      subscription: this.#connection.subscribe(subject, (message) => this.#decode(message, emit)),
    };
    this.#topics.set(subject, topic);
    return topic;
  }
}
