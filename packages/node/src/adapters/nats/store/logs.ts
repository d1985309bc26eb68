import type { LogReader, LogRecord, LogWindow, Revision } from "@herdcall/core";
import type { SessionKey } from "@herdcall/protocol";
import type { Api } from "../wire/api.ts";
import type { Consumers } from "../wire/consumers.ts";
import { PARKED_PREFIX } from "../wire/names.ts";
import type { Blobs } from "./blobs.ts";
import { decodeEntry } from "./entries.ts";
import { type Stream, streamOf } from "./stream.ts";

const MAX_TICKETS_PER_SCAN = 5000;

async function windowStart(stream: Stream, window: LogWindow): Promise<Revision> {
  const { messages, bytes, last_seq: last } = (await stream.info()).state;
  const affordable = Math.min(window.entries, Math.ceil((window.bytes * messages) / Math.max(bytes, 1)));
  return messages <= affordable ? 0 : last - affordable;
}

/** Reads with direct gets, so it leaves nothing on the server and needs no closing. */
export async function readLogs(api: Api, blobs: Blobs, consumers: Consumers, window: LogWindow): Promise<LogReader> {
  const [root, sub] = [streamOf(api, "root"), streamOf(api, "sub")];
  const [rootStart, subStart] = await Promise.all([windowStart(root, window), windowStart(sub, window)]);
  const tails = [
    { stream: root, cursor: rootStart },
    { stream: sub, cursor: subStart },
  ];

  async function* scan(stream: Stream, filter: string, after: Revision, last: Revision): AsyncGenerator<LogRecord> {
    if (after >= last) return;
    for await (const message of stream.scan(filter, after)) {
      if (message.seq > last) return;
      const stored = decodeEntry(message, await blobs.bodyOf(message), message.seq);
      if (stored.type === "entry") yield stored;
    }
  }

  return {
    partial: rootStart + subStart > 0,

    async *read() {
      for (const tail of tails) {
        const { last_seq: last } = (await tail.stream.info()).state;
        for await (const record of scan(tail.stream, ">", tail.cursor, last)) {
          tail.cursor = record.revision;
          yield record;
        }
        tail.cursor = last;
      }
    },

    async olderTurns() {
      const keys = new Set<SessionKey>();
      for (const { name, config, ack_floor: floor, delivered, ...counts } of await consumers.list(sub.name)) {
        if (name !== "subagent" && !name.startsWith(PARKED_PREFIX)) continue;
        // A ticket up to `delivered` is either with a node or finished, and the server does not say which.
        // Every later one is still queued.
        const held = counts.num_ack_pending > 0 ? Math.min(delivered.stream_seq, subStart) : 0;
        const waiting = counts.num_pending > 0 ? subStart : 0;
        for (const [after, last] of [
          [floor.stream_seq, held],
          [delivered.stream_seq, waiting],
        ] as const) {
          let tickets = 0;
          for await (const { entry } of scan(sub, config.filter_subject ?? ">", after, last)) {
            keys.add(entry.key);
            if (++tickets >= MAX_TICKETS_PER_SCAN) break;
          }
        }
      }
      return [...keys];
    },
  };
}
