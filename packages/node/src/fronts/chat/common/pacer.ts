const BURST = 5;

/**
 * Spaces out this node's messages to each chat: a burst of five, and then one for each interval. Several nodes together
 * can still exceed a service's limit, in which case its `Retry-After` slows them down.
 */
export class Pacer {
  /** For each chat, the time from which it may have a full burst again. The least recently used chat comes first. */
  readonly #fullBurstAt = new Map<string, number>();

  /** Reserves the chat's next slot and says how long to wait for it. Reserves nothing if that is over `maxWaitMs`. */
  book(chat: string, intervalMs: number, maxWaitMs: number): { waitMs: number; booked: boolean } {
    const now = performance.now();
    const fullBurstAt = Math.max(now, this.#fullBurstAt.get(chat) ?? now);
    const waitMs = Math.max(0, Math.ceil(fullBurstAt - (BURST - 1) * intervalMs - now));
    const booked = waitMs <= maxWaitMs;
    if (booked) this.#set(chat, fullBurstAt + intervalMs);
    return { waitMs, booked };
  }

  /** Delays all messages to the chat, in any thread, because the service asked for a pause. */
  pause(chat: string, intervalMs: number, forMs: number): void {
    this.#set(chat, performance.now() + forMs + (BURST - 1) * intervalMs);
  }

  #set(chat: string, fullBurstAt: number): void {
    for (const [other, at] of this.#fullBurstAt) {
      if (at > performance.now()) break;
      this.#fullBurstAt.delete(other);
    }
    this.#fullBurstAt.delete(chat);
    this.#fullBurstAt.set(chat, fullBurstAt);
  }
}
