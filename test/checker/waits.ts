// Every wait ends, none early, and a turn that can only wait gives up its slot.
import type { History, Logged } from "./history.ts";

export function* waitsEnd(history: History): Iterable<string> {
  for (const { wait, began, ended } of history.waits) {
    if (history.isLost(began.entry)) continue;
    const name = `the wait of ${began.key} for ${wait.for} ${wait.id}`;
    const endsAt = wait.for === "children" ? lastEnd(history, began, wait.runIds) : wait.until;
    if (!ended) yield `${name} never ended`;
    else if (endsAt < Infinity && ended.storedAt > history.dueBy(Math.max(endsAt, began.storedAt)))
      yield `${name} ended ${ended.storedAt - endsAt} ms late`;
  }
}

export function* noWaitEndsEarly(history: History): Iterable<string> {
  for (const { wait, began, ended } of history.waits) {
    if (ended?.type !== "recorded") continue;
    if (ended.result.kind === "approval" && ended.result.closed.outcome !== "expired") continue;
    const endsAt = wait.for === "children" ? lastEnd(history, began, wait.runIds) : wait.until;
    if (ended.storedAt < endsAt) yield `the wait of ${began.key} for ${wait.for} ${wait.id} ended early`;
  }
}

/** When the last of these children ended. */
function lastEnd(history: History, { key }: Logged, runIds: readonly string[]): number {
  const ends = history.events("childEnded", key);
  return Math.max(0, ...runIds.map((id) => ends.find(({ runId }) => runId === id)?.storedAt ?? Infinity));
}

/** `slotsOnlyForTurns` checks that a suspended turn holds no slot. This checks that a waiting turn is suspended. */
export function* waitingTurnsSuspend(history: History): Iterable<string> {
  const calls = Map.groupBy(history.seen.calls, (call) => history.keyOf(call));
  for (const { wait, began, ended } of history.waits) {
    const { key } = began;
    const log = history.log(key).filter(({ type }) => type.startsWith("turn") || type === "recorded");
    const ends = (calls.get(key) ?? []).flatMap(({ endedAt }) => endedAt ?? []);
    const until = ended?.storedAt ?? history.seen.end.at;
    const moments = [began.storedAt, ...ends, ...log.map(({ storedAt }) => storedAt)];
    for (const at of moments.filter((each) => each >= began.storedAt && each < until)) {
      const dueBy = history.dueBy(at);
      const turn = log.findLast(({ type, storedAt }) => type !== "recorded" && storedAt <= at);
      const isBusy = calls.get(key)?.some(({ startedAt, endedAt = Infinity }) => startedAt <= dueBy && endedAt > at);
      if (turn?.type !== "turnStarted" || isBusy || dueBy >= until) continue;
      if (!moments.some((each) => each > at && each <= dueBy)) yield `${key} kept its slot to wait for ${wait.for}`;
    }
  }
}
