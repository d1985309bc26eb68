import type { Clock } from "../ports/index.ts";

/** Resolves after the delay, or as soon as the signal aborts. */
export function sleep(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Bell(clock).wait(delayMs, signal).then(() => undefined);
}

/** Settles as `work` does, or with `undefined` as soon as the signal aborts, for work that may ignore it. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => resolve(undefined);
    if (signal.aborted) giveUp();
    signal.addEventListener("abort", giveUp);
    work.finally(() => signal.removeEventListener("abort", giveUp)).then(resolve, reject);
  });
}

/** Wakes one waiter. A ring while nobody waits is kept for the next wait, so none is missed. */
export class Bell {
  readonly #clock: Clock;
  #rung = false;
  #wake: (() => void) | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  readonly ring = (): void => {
    this.#rung = true;
    this.#wake?.();
  };

  /** Resolves to whether the bell rang before the time ran out or the signal aborted. */
  async wait(timeoutMs: number, signal?: AbortSignal): Promise<boolean> {
    if (!this.#rung && !signal?.aborted) {
      const { promise, resolve } = Promise.withResolvers<void>();
      const wake = (): void => resolve();
      const cancel = this.#clock.after(timeoutMs, wake);
      this.#wake = wake;
      signal?.addEventListener("abort", wake);
      await promise;
      cancel();
      signal?.removeEventListener("abort", wake);
    }
    const rung = this.#rung;
    this.#rung = false;
    return rung;
  }
}
