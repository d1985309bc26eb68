import type { Cancel, Timer } from "@herdcall/core";
import { errorMessage, logIdOf } from "@herdcall/protocol";
import { z } from "zod";
import { timerQueue } from "../names.ts";
import { type Stream, streamOf } from "../store/stream.ts";
import type { Api } from "../wire/api.ts";
import { decodeJson, encodeJson } from "../wire/json.ts";

const StoredTimer = z.object({ key: z.string(), at: z.number() });

/** A timer's subject names the span that it is due in, so that looking for overdue ones passes over all the others. */
const SPAN_MS = 2000;
/** A schedule that is still stored this long after its time has failed to fire. */
const OVERDUE_MS = 2000;

export function decodeTimer(body: Uint8Array): Timer | undefined {
  return StoredTimer.safeParse(decodeJson(body)).data;
}

function spanOf(at: number): number {
  return Math.floor(at / SPAN_MS);
}

/**
 * Timers as message schedules. Firing one is a write, and the server never repeats a firing that it refused itself,
 * as it does while the store is full. So nodes set such timers again.
 */
export class Schedules {
  readonly #api: Api;
  readonly #stream: Stream;
  /** Past spans that have not yet been seen empty. */
  readonly #suspects = new Set<number>();
  /** Absent until all timers have been looked at once, for those that came due while no node ran. */
  #nextSpan: number | undefined;

  constructor(api: Api) {
    this.#api = api;
    this.#stream = streamOf(api, "timers");
  }

  async set({ key, at }: Timer): Promise<void> {
    const { namespace } = this.#api;
    await this.#stream.put({
      subject: `${namespace}.timer.set.${spanOf(at)}.${logIdOf(key)}.${at}`,
      body: encodeJson({ v: 1, key, at }),
      headers: {
        "Nats-Schedule": `@at ${new Date(Math.ceil(at)).toISOString()}`,
        "Nats-Schedule-Target": timerQueue(namespace).filter,
      },
    });
    if (at < Date.now()) this.#suspects.add(spanOf(at));
  }

  watchForOverdue(): Cancel {
    const { connection } = this.#api.inbox;
    let nextAt = performance.now() + SPAN_MS;
    return connection.on("tick", (now) => {
      if (now < nextAt || !connection.up) return;
      nextAt = Infinity;
      void this.#sweep()
        .catch((error: unknown) => connection.log.debug({ error: errorMessage(error) }, "Cannot check the timers yet"))
        .finally(() => (nextAt = performance.now() + SPAN_MS));
    });
  }

  async #sweep(): Promise<void> {
    const cutoff = Date.now() - OVERDUE_MS;
    const current = spanOf(cutoff);
    if (this.#nextSpan === undefined) await this.#setAgain("*", cutoff);
    for (this.#nextSpan ??= current; this.#nextSpan < current; this.#nextSpan++) this.#suspects.add(this.#nextSpan);
    for (const span of [...this.#suspects].filter((suspect) => suspect < current)) {
      if ((await this.#setAgain(span, cutoff)) === 0) this.#suspects.delete(span);
    }
  }

  /** Returns how many timers were overdue. */
  async #setAgain(span: number | "*", cutoff: number): Promise<number> {
    const overdue: Timer[] = [];
    for await (const { data } of this.#stream.scan(`${this.#api.namespace}.timer.set.${span}.>`, 0)) {
      const timer = decodeTimer(data);
      if (timer && timer.at < cutoff) overdue.push(timer);
    }
    for (const timer of overdue) await this.set(timer);
    return overdue.length;
  }
}
