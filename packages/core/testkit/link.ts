import { HerdcallError } from "@herdcall/protocol";
import type { Cancel, Clock } from "../src/ports/index.ts";

/** One message between a process and the store. */
export interface Hop {
  /** The port's method, as in `journal.append`. */
  readonly operation: string;
  readonly direction: "out" | "in";
}

/** Says how many milliseconds a message takes, or that it never arrives. */
export type Network = (hop: Hop) => number | "lost";

/** `silent`: messages vanish. `closed`: the store also knows that the process is gone. */
export type Cut = "silent" | "closed";

const CALL_TIMEOUT_MS = 5000;

/** A process and its connection. Whatever the process sends or is woken by passes through here. */
export class Link {
  /** The process's own timers, which stop when it does. */
  readonly clock: Clock;
  readonly #world: Clock;
  readonly #network: Network;
  readonly #listeners = new Set<() => void>();
  #crashed = false;
  #quietSince: number | undefined;
  #cut: Cut | undefined;
  /** While frozen, what waits for the thaw. */
  #backlog: (() => void)[] | undefined;

  constructor(world: Clock, network: Network = () => 0) {
    this.#world = world;
    this.#network = network;
    this.clock = {
      now: () => world.now(),
      after: (delayMs, callback) => {
        let cancelled = false;
        const cancel = world.after(delayMs, () => this.run(() => cancelled || callback()));
        return () => {
          cancelled = true;
          cancel();
        };
      },
    };
  }

  /** Whether the store believes in the connection. */
  get present(): boolean {
    return !this.#crashed && this.#cut !== "closed";
  }

  /** Whether the process is running and being heard. */
  get healthy(): boolean {
    return !this.#crashed && !this.#cut && !this.#backlog;
  }

  /** How long it has not been healthy. */
  get quietMs(): number {
    return this.#quietSince === undefined ? 0 : this.#world.now() - this.#quietSince;
  }

  onChange(listener: () => void): Cancel {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  crash(): void {
    this.#crashed = true;
    this.#changed();
  }

  freeze(): void {
    this.#backlog ??= [];
    this.#changed();
  }

  thaw(): void {
    const backlog = this.#backlog ?? [];
    this.#backlog = undefined;
    for (const task of backlog) this.run(task);
    this.#changed();
  }

  setCut(cut: Cut | undefined): void {
    this.#cut = cut;
    this.#changed();
  }

  /** Runs code in the process, when and if it can run. */
  run(task: () => void): void {
    if (this.#crashed) return;
    if (this.#backlog) this.#backlog.push(task);
    else task();
  }

  /** Carries a message to the store. Once it has left, it lands whatever becomes of the process. */
  send(operation: string, arrive: () => void): void {
    this.run(() => this.#carry({ operation, direction: "out" }, arrive));
  }

  /** Carries a message to the process, and says whether it set out. */
  receive(operation: string, arrive: () => void): boolean {
    return this.#carry({ operation, direction: "in" }, () => this.run(arrive));
  }

  /** A round trip to the store. When it times out, the action may have happened, or may yet. */
  call<Result>(operation: string, action: () => Result): Promise<Result> {
    return new Promise((resolve, reject) => {
      const cancel = this.clock.after(CALL_TIMEOUT_MS, () =>
        reject(new HerdcallError("unavailable", `The store did not answer ${operation} in time. Try again.`)),
      );
      const answer = (settle: () => void): void =>
        void this.receive(operation, () => {
          cancel();
          settle();
        });
      this.send(operation, () => {
        try {
          const result = action();
          answer(() => resolve(result));
        } catch (error) {
          answer(() => reject(error));
        }
      });
    });
  }

  #carry(hop: Hop, arrive: () => void): boolean {
    if (this.#crashed || this.#cut) return false;
    const delayMs = this.#network(hop);
    if (delayMs === "lost") return false;
    if (delayMs > 0) this.#world.after(delayMs, arrive);
    else void Promise.resolve().then(arrive);
    return true;
  }

  #changed(): void {
    this.#quietSince = this.healthy ? undefined : (this.#quietSince ?? this.#world.now());
    for (const listener of this.#listeners) listener();
  }
}
