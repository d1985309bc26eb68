import type { Feed, FeedQuery } from "@herdcall/core";
import type { Waits } from "./waits.ts";

export interface SubscribeOptions extends Omit<FeedQuery, "tenant"> {
  /** Keeps the position in NATS under this name: it starts at the oldest record, and later resumes where it left off. */
  readonly durable?: string;
  /** Ends the loop. */
  readonly signal?: AbortSignal;
}

export interface Subscription<Record> extends AsyncIterable<Record> {
  /** Resolves once nothing stored from then on can be missed. */
  readonly ready: Promise<void>;
  /** The position of the record last yielded, to give as `after`. */
  readonly cursor: string | undefined;
}

/** Subscribes at once, without waiting for the caller to start iterating. */
export function subscribe<Record>(feed: Feed<Record>, waits: Waits, options?: SubscribeOptions): Subscription<Record> {
  const waiting = waits.begin(options?.signal);
  const opening = feed.follow({ ...options, signal: waiting.signal });
  const ready = opening.then(() => {});
  // Avoids an unhandled rejection: a caller who never awaits `ready` gets the same error from the loop.
  ready.catch(() => waiting.end());
  let cursor = options?.after;
  return {
    ready,
    get cursor() {
      return cursor;
    },
    async *[Symbol.asyncIterator]() {
      try {
        for await (const item of await opening) {
          cursor = item.cursor;
          yield item.record;
        }
      } finally {
        waiting.end();
      }
    },
  };
}
