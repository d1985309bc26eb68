import { unlessAborted } from "@herdcall/core";
import { HerdcallError } from "@herdcall/protocol";

/** Tracks a client's open waits and loops, so that closing the client ends them. */
export class Waits {
  readonly #open = new Set<AbortController>();
  readonly #parent: Waits | undefined;
  #closed: HerdcallError | undefined;

  /** Closing the parent ends these waits too. It holds on to them only while they are open. */
  constructor(parent?: Waits) {
    this.#parent = parent;
  }

  /** The signal aborts with the caller's, or when the client closes. */
  begin(callers: AbortSignal | undefined): { signal: AbortSignal; end(): void } {
    const inParent = this.#parent?.begin(callers);
    const given = inParent?.signal ?? callers;
    const controller = new AbortController();
    const abort = (): void => controller.abort(given?.reason);
    if (this.#closed) controller.abort(this.#closed);
    if (given?.aborted) abort();
    given?.addEventListener("abort", abort);
    this.#open.add(controller);
    return {
      signal: controller.signal,
      end: () => {
        this.#open.delete(controller);
        given?.removeEventListener("abort", abort);
        inParent?.end();
      },
    };
  }

  /**
   * Resolves to what `wait` finds. Rejects with the signal's reason if it aborts, or with `not_found` if nothing is
   * found.
   */
  async until<Found>(
    given: AbortSignal | undefined,
    wait: (signal: AbortSignal) => Promise<Found | undefined>,
  ): Promise<Found> {
    const waiting = this.begin(given);
    try {
      // An aborted `wait` may still ask a node what is known so far, which is slow if none can be reached.
      const found = waiting.signal.aborted ? undefined : await unlessAborted(wait(waiting.signal), waiting.signal);
      if (found !== undefined) return found;
      throw new HerdcallError("not_found", "What was awaited has gone. Its session may have been deleted.");
    } catch (error) {
      throw waiting.signal.aborted ? waiting.signal.reason : error;
    } finally {
      waiting.end();
    }
  }

  /** Yields until the source ends or the signal aborts. */
  async *follow<Item>(
    given: AbortSignal | undefined,
    source: (signal: AbortSignal) => AsyncIterable<Item>,
  ): AsyncGenerator<Item> {
    const waiting = this.begin(given);
    try {
      yield* source(waiting.signal);
    } catch (error) {
      // Closing also cuts the connection, which fails the source's last requests.
      if (!waiting.signal.aborted) throw error;
    } finally {
      waiting.end();
    }
  }

  close(): void {
    this.#closed ??= new HerdcallError(
      "unavailable",
      "The client was closed. Runs go on: connect again and attach to them by runId.",
    );
    for (const controller of this.#open) controller.abort(this.#closed);
  }
}
