// After a stop is acknowledged, nothing in that tree starts, anywhere.
import type { History, Run } from "./history.ts";
import type { AcknowledgedStop, Call } from "./observations.ts";

/** The runs that certainly existed when the stop was sent, and whatever they went on to spawn. */
function stoppedRuns(history: History, { key, target, sentAt }: AcknowledgedStop): Run[] {
  const own = target === "session" ? history.runAt(key, sentAt) : undefined;
  const children = [...history.runs.values()].filter((run) =>
    typeof target === "object" ? run.id === target.runId : run.requester === key && run.spawnedAt <= sentAt,
  );
  return [...new Set([...(own ? [own] : []), ...children].flatMap((run) => history.subtree(run)))];
}

export function* nothingStartsAfterStop(history: History): Iterable<string> {
  for (const stop of history.seen.stops) {
    for (const run of stoppedRuns(history, stop)) {
      for (const { id, node, startedAt } of run.calls) {
        if (startedAt > stop.acknowledgedAt && !history.wasIsolated(node, stop.sentAt, startedAt)) {
          yield `${node} started ${id} of ${run.id} ${startedAt - stop.acknowledgedAt} ms after the stop of ${stop.key}`;
        }
      }
    }
  }
}

/** Only something new may wake a stopped root: not its old turn, and not the announce of a run that it stopped. */
export function* stoppedRootStaysQuiet(history: History): Iterable<string> {
  for (const stop of history.seen.stops) {
    if (stop.target !== "session" || history.runAt(stop.key, Infinity)) continue;
    const stopped = new Set(stoppedRuns(history, stop).map(({ id }) => id));
    const woken = history
      .events("received", stop.key)
      .find(({ input, storedAt }) => input.wakes && storedAt >= stop.sentAt && !stopped.has(input.message.runId ?? ""));
    for (const call of history.seen.calls) {
      const { id, node, startedAt } = call;
      if (startedAt <= stop.acknowledgedAt || startedAt >= (woken?.storedAt ?? Infinity)) continue;
      if (history.keyOf(call) === stop.key && !history.wasIsolated(node, stop.sentAt, startedAt)) {
        yield `${node} started ${id} of ${stop.key} ${startedAt - stop.acknowledgedAt} ms after its stop`;
      }
    }
  }
}

/** The earliest that the call's node can have begun the call's turn. */
function turnBeganAt(history: History, run: Run, { node, startedAt }: Call): number {
  const before = run.events.filter(({ storedAt }) => storedAt <= startedAt);
  const started = before.findLastIndex((event) => event.type === "turnStarted" && event.node === node);
  const queued = before.slice(0, Math.max(0, started)).findLast(({ type }) => type === "turnQueued");
  const delivery = history.seen.deliveries.find((each) => each.node === node && each.ticket === queued?.entry.id);
  return delivery?.at ?? queued?.storedAt ?? 0;
}

/** Queued descendants never start: a turn that begins once any ancestor has logged the stop makes no call. */
export function* queuedTurnsNeverStart(history: History): Iterable<string> {
  for (const stop of history.events("childStopped")) {
    const top = history.runs.get(stop.runId);
    for (const run of top ? history.subtree(top) : []) {
      for (const call of run.calls) {
        if (turnBeganAt(history, run, call) > stop.storedAt) {
          yield `${run.id} began a turn after ${stop.runId} was stopped, and made ${call.id}`;
        }
      }
    }
  }
}
