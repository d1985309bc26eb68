const BURST = 5;

/** Spaces out one node's messages to each chat. The service's own `Retry-After` covers what several nodes add up to. */
export class Pacer {
  /** When each chat's allowance is whole again. Oldest first. */
  readonly #restedAt = new Map<string, number>();

  /** Books a message and says how long it must wait, unless that is longer than `maxWaitMs`. */
  book(chat: string, intervalMs: number, maxWaitMs: number): { waitMs: number; booked: boolean } {
    const now = performance.now();
    const restedAt = Math.max(now, this.#restedAt.get(chat) ?? now);
    const waitMs = Math.max(0, Math.ceil(restedAt - (BURST - 1) * intervalMs - now));
    const booked = waitMs <= maxWaitMs;
    if (booked) this.#set(chat, restedAt + intervalMs);
    return { waitMs, booked };
  }

  /** Holds back every thread of the chat. */
  pause(chat: string, intervalMs: number, forMs: number): void {
    this.#set(chat, performance.now() + forMs + (BURST - 1) * intervalMs);
  }

  #set(chat: string, restedAt: number): void {
    for (const [other, at] of this.#restedAt) {
      if (at > performance.now()) break;
      this.#restedAt.delete(other);
    }
    this.#restedAt.delete(chat);
    this.#restedAt.set(chat, restedAt);
  }
}
