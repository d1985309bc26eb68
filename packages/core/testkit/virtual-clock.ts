import { schemaFault } from "../src/common/typed-result.ts";
import type { Cancel, Clock } from "../src/ports/index.ts";

// Core loads its schema validator on first use. That takes real time, which a virtual clock would not wait for.
await schemaFault({});

interface Alarm {
  readonly at: number;
  callback: (() => void) | undefined;
}

/** A tick that is asked for from a promise callback comes only when no promise callback is left. */
async function settle(): Promise<void> {
  await Promise.resolve();
  await new Promise((resolve) => process.nextTick(resolve));
}

/** A clock that moves only while it is driven. Timers run in order, and promises settle between them. */
export class VirtualClock implements Clock {
  #now: number;
  /** The next to run is last. */
  readonly #alarms: Alarm[] = [];

  constructor(start = Date.UTC(2030, 0, 1)) {
    this.#now = start;
  }

  now(): number {
    return this.#now;
  }

  after(delayMs: number, callback: () => void): Cancel {
    const alarm: Alarm = { at: this.#now + Math.max(0, Math.ceil(delayMs)), callback };
    let [low, high] = [0, this.#alarms.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#alarms[middle]!.at > alarm.at) low = middle + 1;
      else high = middle;
    }
    this.#alarms.splice(low, 0, alarm);
    return () => {
      alarm.callback = undefined;
    };
  }

  async advance(ms: number): Promise<void> {
    await this.runUntil(() => false, ms);
  }

  /** Runs timers until the condition holds, or else for `limitMs`. Says whether it holds. */
  async runUntil(condition: () => boolean, limitMs: number): Promise<boolean> {
    const end = this.#now + limitMs;
    await settle();
    while (!condition()) {
      const alarm = this.#alarms.at(-1);
      if (!alarm || alarm.at > end) {
        this.#now = end;
        return condition();
      }
      this.#alarms.pop();
      if (!alarm.callback) continue;
      this.#now = alarm.at;
      alarm.callback();
      await settle();
    }
    return true;
  }

  /** Runs timers until the promise settles, and gives its result. */
  async resolve<Value>(promise: Promise<Value>, limitMs = 86_400_000): Promise<Value> {
    let settled = false;
    const mark = (): boolean => (settled = true);
    promise.then(mark, mark);
    if (await this.runUntil(() => settled, limitMs)) return promise;
    throw new Error(`The promise was still pending after ${limitMs} ms of virtual time.`);
  }
}
