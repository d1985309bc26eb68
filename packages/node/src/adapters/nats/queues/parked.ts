import type { Journal } from "@herdcall/core";
import type { ConsumerInfo } from "@nats-io/jetstream";
import { decodeEntry } from "../store/entries.ts";
import { streamOf } from "../store/stream.ts";
import type { Api } from "../wire/api.ts";
import { LOG_KINDS } from "../wire/names.ts";
import { withdrawnFrom } from "./withdrawals.ts";

/** The oldest turns are the first to time out, so only the front of a queue is checked against the logs. */
const MAX_CHECKED = 100;

/**
 * How many turns wait in a parked queue. The ticket of one that was stopped or timed out stays until a host comes.
 * Most such tickets are marked as withdrawn. But a crash can lose the marker, and a host may never come.
 */
export async function countParked(api: Api, journal: Journal, queue: ConsumerInfo): Promise<number> {
  const tickets = queue.num_pending + queue.num_ack_pending;
  const stream = LOG_KINDS.map((kind) => streamOf(api, kind)).find(({ name }) => name === queue.stream_name);
  if (tickets === 0 || !stream) return tickets;

  const ended = new Set(await withdrawnFrom(api, queue));
  const checks: Promise<unknown>[] = [];
  let seen = 0;
  for await (const message of stream.scan(queue.config.filter_subject ?? "", queue.ack_floor.stream_seq)) {
    const { data, seq } = message;
    const stored = decodeEntry(message, data, seq);
    if (stored.type === "entry" && !ended.has(seq)) {
      checks.push(hasEnded(journal, stored.entry.key, seq).then((over) => over && ended.add(seq)));
    }
    if (++seen === MAX_CHECKED) break;
  }
  await Promise.all(checks);
  return Math.max(0, tickets - ended.size);
}

/** Counts a log that cannot be read just now as still waiting. */
async function hasEnded(journal: Journal, key: string, parkedAt: number): Promise<boolean> {
  const later = await Array.fromAsync(journal.read(key, parkedAt)).catch(() => []);
  return later.some(
    (stored) => stored.type === "entry" && stored.entry.events.some(({ type }) => type === "turnEnded"),
  );
}
