import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { SharedValues } from "@herdcall/core";
import pLimit from "p-limit";

const RENEW_MS = 1500;
/** Another node takes the lease after watching it go unrenewed for this long. Nodes never compare their clocks. */
const EXPIRY_MS = 6000;

interface Stored<State> {
  readonly holder?: string;
  readonly state: State;
}

/**
 * Lets one node at a time poll a chat service. The holder's id and its polling state share one compare-and-set value,
 * so a holder that has been replaced can no longer write, and cannot move the position back.
 */
export class Lease<State> {
  readonly #values: SharedValues;
  readonly #key: string;
  readonly #id = randomUUID();
  #state: State;
  /** Absent while the lease is not known to be held. */
  #revision: number | undefined;
  readonly #oneAtATime = pLimit(1);

  constructor(values: SharedValues, key: string, initial: State) {
    this.#values = values;
    this.#key = key;
    this.#state = initial;
  }

  get state(): State {
    return this.#state;
  }

  /** Waits for the lease, then runs `work` until the lease is lost or the signal aborts. */
  async hold(signal: AbortSignal, work: (held: AbortSignal) => Promise<unknown>): Promise<void> {
    await this.#acquire(signal);
    const lost = new AbortController();
    const working = work(AbortSignal.any([signal, lost.signal]));
    try {
      for (;;) {
        await sleep(RENEW_MS, undefined, { signal });
        await this.update((state) => state);
      }
    } finally {
      lost.abort();
      await working;
      if (signal.aborted) await this.#write((state) => ({ state }));
    }
  }

  /** Rejects when the lease is lost. */
  update(change: (state: State) => State): Promise<void> {
    return this.#write((state) => ({ holder: this.#id, state: change(state) }));
  }

  async #acquire(signal: AbortSignal): Promise<void> {
    let seen = { revision: 0, at: 0 };
    for (;;) {
      const { value, revision } = await this.#values.get(this.#key);
      const { holder, state } = (value ?? { state: this.#state }) as Stored<State>;
      if (revision !== seen.revision) seen = { revision, at: performance.now() };
      if (holder === undefined || holder === this.#id || performance.now() - seen.at >= EXPIRY_MS) {
        this.#state = state;
        this.#revision = await this.#values.set(this.#key, { holder: this.#id, state }, revision);
        if (this.#revision !== undefined) return;
      }
      await sleep(RENEW_MS / 2, undefined, { signal });
    }
  }

  #write(next: (state: State) => Stored<State>): Promise<void> {
    return this.#oneAtATime(async () => {
      const stored = next(this.#state);
      const expected = this.#revision;
      // If the write fails its outcome is unknown, and the value must be read again.
      this.#revision = undefined;
      if (expected !== undefined) this.#revision = await this.#values.set(this.#key, stored, expected);
      if (this.#revision === undefined) throw new Error("This node no longer holds the right to poll.");
      this.#state = stored.state;
    });
  }
}
