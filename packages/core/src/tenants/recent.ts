import { LRUCache } from "lru-cache";
import type { Clock } from "../ports/index.ts";

/** This bounds how long a change, or a revoked token, can go unnoticed. */
const FRESH_MS = 1000;
const MAX_ENTRIES = 50_000;

interface Reading<Value> {
  readonly at: number;
  readonly promise: Promise<Value>;
}

/** Values read from the store a moment ago. Those that `isWorthKeeping` turns down are read every time. */
export class Recent<Value> {
  readonly #clock: Clock;
  readonly #read: (key: string) => Promise<Value>;
  readonly #isWorthKeeping: (value: Value) => boolean;
  readonly #freshMs: number;
  #readings: LRUCache<string, Reading<Value>> | undefined;

  constructor(
    clock: Clock,
    read: (key: string) => Promise<Value>,
    isWorthKeeping: (value: Value) => boolean,
    freshMs = FRESH_MS,
  ) {
    this.#freshMs = freshMs;
    this.#clock = clock;
    this.#read = read;
    this.#isWorthKeeping = isWorthKeeping;
  }

  get(key: string): Promise<Value> {
    const readings = (this.#readings ??= new LRUCache({ max: MAX_ENTRIES }));
    const [known, at] = [readings.get(key), this.#clock.now()];
    if (known && at - known.at < this.#freshMs) return known.promise;
    const promise = this.#read(key);
    const drop = (): boolean => readings.peek(key)?.promise === promise && readings.delete(key);
    promise.then((value) => this.#isWorthKeeping(value) || drop(), drop);
    readings.set(key, { at, promise });
    return promise;
  }

  forget(key: string): void {
    this.#readings?.delete(key);
  }
}
