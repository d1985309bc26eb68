import type { FailingTicket, HeldFailure } from "@herdcall/core";
import type { ConsumerInfo } from "@nats-io/jetstream";
import { parseHandle } from "../wire/leases.ts";

const MAX_LISTED = 20;
/** Fewer failures than this are a hiccup, such as a leader election. */
const MIN_TRIES = 3;

/** Every node answers here with its failures. It is under `holder` because the client login may publish there. */
export function failuresSubject(namespace: string): string {
  return `${namespace}.holder.failures`;
}

export function longestFailing<Failure extends FailingTicket>(failures: readonly Failure[]): Failure[] {
  return failures.toSorted((a, b) => a.since - b.since).slice(0, MAX_LISTED);
}

/** Joins what several nodes say of one ticket, and drops the tickets that their queue knows to be done. */
export function mergeFailures(failures: readonly HeldFailure[], queues: readonly ConsumerInfo[]): FailingTicket[] {
  const isDone = ({ handle }: HeldFailure): boolean => {
    const { stream, consumer, seq = 0 } = parseHandle(handle) ?? {};
    const queue = queues.find(({ stream_name, name }) => stream_name === stream && name === consumer);
    return queue !== undefined && (queue.num_ack_pending === 0 || seq <= queue.ack_floor.stream_seq);
  };
  const open = failures.filter((failure) => !isDone(failure));
  const merged = [...Map.groupBy(open, ({ id }) => id).values()].map((reports): FailingTicket => {
    const { id, work, session, error, lastAt } = reports.reduce((a, b) => (b.lastAt > a.lastAt ? b : a));
    const since = Math.min(...reports.map((report) => report.since));
    return { id, work, session, error, since, lastAt, tries: reports.reduce((sum, { tries }) => sum + tries, 0) };
  });
  return longestFailing(merged.filter(({ tries }) => tries >= MIN_TRIES));
}
