import type { Cancel } from "../src/ports/index.ts";
import type { Link } from "./link.ts";

export interface Subscriber<Handler> {
  readonly link: Link;
  readonly handler: Handler;
  active: boolean;
}

/** Who listens to what. */
export class Topics<Handler> {
  readonly #subscribers = new Map<string, Set<Subscriber<Handler>>>();

  add(topic: string, link: Link, handler: Handler): Cancel {
    const subscriber = { link, handler, active: true };
    const group = this.#subscribers.get(topic) ?? new Set();
    this.#subscribers.set(topic, group.add(subscriber));
    return () => {
      subscriber.active = false;
      if (group.delete(subscriber) && group.size === 0) this.#subscribers.delete(topic);
    };
  }

  present(topic: string): Subscriber<Handler>[] {
    return [...(this.#subscribers.get(topic) ?? [])].filter(({ link }) => link.present);
  }

  broadcast(operation: string, topic: string, call: (handler: Handler) => void): void {
    for (const subscriber of this.present(topic)) {
      subscriber.link.receive(operation, () => subscriber.active && call(subscriber.handler));
    }
  }
}
