import type { WatchOptions } from "@herdcall/core";
import { HerdcallError, type LiveEvent } from "@herdcall/protocol";
import type { ServerEvent } from "./sse.ts";

/**
 * Gives live events ids to resume from. The events of one log entry share a cursor, and a connection can break
 * between them, so an id is `<cursor>-<how many of its events have been sent>`.
 */
export function numberEvents(
  watch: (after: WatchOptions["after"]) => AsyncIterable<LiveEvent>,
  lastId: string | undefined,
): AsyncIterable<ServerEvent> {
  if (lastId === undefined || lastId === "now") return numbered(watch(lastId), 0, 0);
  const match = /^([1-9]\d{0,14})-(\d{1,9})$/.exec(lastId);
  if (!match)
    throw new HerdcallError("invalid", "Invalid Last-Event-ID or after: give an id from this stream, or now.");
  const cursor = Number(match[1]);
  return numbered(watch(cursor - 1), cursor, Number(match[2]));
}

async function* numbered(
  events: AsyncIterable<LiveEvent>,
  seenCursor: number,
  seenCount: number,
): AsyncGenerator<ServerEvent> {
  let cursor = 0;
  let count = 0;
  for await (const event of events) {
    if (event.type === "text") {
      yield { data: event };
      continue;
    }
    count = event.cursor === cursor ? count + 1 : 1;
    cursor = event.cursor;
    if (cursor !== seenCursor || count > seenCount) yield { id: `${cursor}-${count}`, data: event };
  }
}
