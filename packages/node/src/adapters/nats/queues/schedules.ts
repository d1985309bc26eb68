import type { Cancel, Timer } from "@herdcall/core";
import { errorMessage, logIdOf } from "@herdcall/protocol";
import { z } from "zod";
import { type Stream, streamOf } from "../store/stream.ts";
import type { Api } from "../wire/api.ts";
import { decodeJson, encodeJson } from "../wire/json.ts";
import { timerQueue } from "../wire/names.ts";

const StoredTimer = z.object({ key: z.string(), at: z.number() });

/** Time is cut into spans of this length. A timer's subject names its span, so a search for overdue ones skips the rest. */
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
 * Timers as message schedules. The server fires one by writing a message. If that write fails, as it does while the
 * store is full, the server never tries again. So nodes look for overdue timers and set them again.
 */
export class Schedules {
  readonly #api: Api;
  readonly #stream: Stream;
  /** Past spans that may still hold a timer. */
  readonly #spansToCheck = new Set<number>();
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
    if (at < Date.now()) this.#spansToCheck.add(spanOf(at));
  }

  watchForOverdue(): Cancel {
    const { connection } = this.#api.inbox;
    let nextAt = performance.now() + SPAN_MS;
    return connection.on("tick", (now) => {
      if (now < nextAt || !connection.up) return;
      nextAt = Infinity;
      void this.#setOverdueAgain()
        .catch((error: unknown) => connection.log.debug({ error: errorMessage(error) }, "Cannot check the timers yet"))
        .finally(() => (nextAt = performance.now() + SPAN_MS));
    });
  }

  async #setOverdueAgain(): Promise<void> {
    const cutoff = Date.now() - OVERDUE_MS;
    const current = spanOf(cutoff);
    if (this.#nextSpan === undefined) await this.#setAgain("*", cutoff);
    for (this.#nextSpan ??= current; this.#nextSpan < current; this.#nextSpan++) this.#spansToCheck.add(this.#nextSpan);
    for (const span of [...this.#spansToCheck].filter((past) => past < current)) {
      if ((await this.#setAgain(span, cutoff)) === 0) this.#spansToCheck.delete(span);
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
