import type { Clock, FailingTicket, HeldFailure } from "../ports/index.ts";

const MIN_DELAY_MS = 250;
const MAX_DELAY_MS = 10_000;
/** A ticket waits this share of the time for which it has been failing, so a short outage is followed by a short wait. */
const DELAY_SHARE = 1 / 8;
/**
 * The next try may succeed on another node, and this one is not told. So a failure is listed only until that try has
 * had time to fail too. It is remembered for longer, to keep the delay long when the ticket next comes here.
 */
const LISTED_MS = MAX_DELAY_MS + 20_000;
const REMEMBERED_MS = 600_000;
const MAX_ERROR_CHARS = 500;

/** Names a ticket. The `id` is the same at every delivery, on every node. */
export type TicketName = Pick<FailingTicket, "id" | "work" | "session">;

/** The tickets whose work has failed on this node, and how long each should wait before it is tried again. */
export class Failures {
  readonly #clock: Clock;
  /** In the order of their latest failure. */
  readonly #byId = new Map<string, HeldFailure>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Returns the delay before the next try. */
  add(name: TicketName, handle: string, error: string): number {
    const now = this.#clock.now();
    for (const [id, { lastAt }] of this.#byId) {
      if (now - lastAt < REMEMBERED_MS) break;
      this.#byId.delete(id);
    }
    const { since = now, tries = 0 } = this.#byId.get(name.id) ?? {};
    this.#byId.delete(name.id);
    this.#byId.set(name.id, {
      ...name,
      handle,
      error: error.slice(0, MAX_ERROR_CHARS),
      since,
      lastAt: now,
      tries: tries + 1,
    });
    return Math.min(MAX_DELAY_MS, Math.max(MIN_DELAY_MS, (now - since) * DELAY_SHARE));
  }

  forget(id: string): void {
    this.#byId.delete(id);
  }

  recent(): HeldFailure[] {
    const now = this.#clock.now();
    return [...this.#byId.values()].filter(({ lastAt }) => now - lastAt < LISTED_MS);
  }
}
