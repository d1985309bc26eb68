import { streamName } from "@herdcall/node/nats/names";
import { type Announce, DEFAULT_NAMESPACE, type Entry, type SessionKey, type Transcript } from "@herdcall/protocol";
import type { Observations } from "../checker/index.ts";
import { type Cluster, until } from "./cluster.ts";
import { type Recorded, Recorder } from "./recorder.ts";

const TIMER_TICKET_MS = 3000;

async function ticketsLeft({ manager }: Cluster): Promise<number> {
  let tickets = 0;
  for (const kind of ["root", "sub", "timers"] as const) {
    for await (const queue of manager.consumers.list(streamName(DEFAULT_NAMESPACE, kind))) {
      tickets += queue.num_pending + queue.num_ack_pending;
    }
  }
  return tickets;
}

/** Says whether every run ended and was archived in time, with no ticket left. */
export function settle(cluster: Cluster, timeoutMs: number): Promise<boolean> {
  const { counts, logs } = cluster;
  const isOver = (): boolean => counts.ended >= counts.spawned && counts.archived >= counts.spawned;
  return until(
    async () =>
      isOver() &&
      (await ticketsLeft(cluster)) === 0 &&
      (await logs.root.isCurrent()) &&
      (await logs.sub.isCurrent()) &&
      isOver(),
    timeoutMs,
  );
}

/** Each entry must name the one before it. A break is a lost write, or two writers that both won. */
export function* brokenLogs({ logs }: Cluster): Iterable<string> {
  for (const { records } of Object.values(logs)) {
    const last = new Map<SessionKey, number>();
    for (const { seq, value: entry } of records) {
      const before = last.get(entry.key) ?? 0;
      if (entry.prev !== before) yield `entry ${seq} of ${entry.key} follows ${entry.prev}, and the log had ${before}`;
      last.set(entry.key, seq);
    }
  }
}

/** What the store holds at the end, and what the sessions that are left say of themselves. */
export async function survey(cluster: Cluster): Promise<Pick<Observations, "entries" | "announces" | "end">> {
  const { manager, logs, client } = cluster;
  const records: Recorded<Entry>[] = [...logs.root.records, ...logs.sub.records];
  // The timers of runs that ended in time go on firing, each as a ticket for a moment. One that has leaked stays.
  let tickets = 0;
  await until(async () => (tickets = await ticketsLeft(cluster)) === 0, TIMER_TICKET_MS);
  const at = Date.now();
  const announces = await new Recorder<Announce>(manager, "announces").readAll();
  const archived = await new Recorder<Transcript>(manager, "archive").readAll();
  // Of a purged session, the archive keeps only the id, in a transcript with no message.
  const kept = archived.filter(({ value }) => value.messages.length > 0);
  const transcripts = new Map(kept.map(({ value }) => [value.sessionId, value]));

  const busySessions: SessionKey[] = [];
  for (const [key, { events }] of new Map(records.map(({ value }) => [value.key, value]))) {
    if (events.some(({ type }) => type === "buried")) continue;
    const [view, transcript] = await Promise.all([client.sessions.inspect(key), client.sessions.history(key)]);
    if (view?.busy || view?.activeRunIds.length) busySessions.push(key);
    if (transcript) transcripts.set(transcript.sessionId, transcript);
  }
  return {
    entries: records.map(({ value, storedAt }) => ({ entry: value, storedAt })),
    announces: announces.map(({ value, storedAt }) => ({ announce: value, storedAt })),
    end: { at, tickets, busySessions, transcripts: [...transcripts.values()] },
  };
}
