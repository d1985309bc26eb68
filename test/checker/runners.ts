// A runner sees the same in every call, and its children are its own. That its steps run once is checked with the tools.
import type { History } from "./history.ts";

export function* replaysSeeTheSame({ seen }: History): Iterable<string> {
  const results = seen.sightings.filter(({ got }) => got !== undefined);
  for (const [id, same] of Map.groupBy(results, (each) => each.id)) {
    const values = new Set(same.flatMap(({ got, expected }) => [got, expected ?? got]));
    if (values.size > 1) yield `a runner got ${[...values].join(" and ")} at ${id}`;
  }
}

export function* sleepsLast({ seen }: History): Iterable<string> {
  for (const [id, same] of Map.groupBy(seen.sightings, (each) => each.id)) {
    const wakesAt = Math.min(...same.map(({ at, sleepsMs = Infinity }) => at + sleepsMs));
    if (wakesAt < Infinity && same.some(({ got, at }) => got !== undefined && at < wakesAt))
      yield `the sleep ${id} was cut short`;
  }
}

export function* awaitedAnnouncesStartNoTurn(history: History): Iterable<string> {
  for (const { key, input } of history.events("received")) {
    const run = input.message.kind === "announce" ? history.runs.get(input.message.runId!) : undefined;
    if (run?.spec.awaited && input.wakes && !run.lostItsSettings) yield `the announce of ${run.id} woke ${key}`;
  }
}

/** The rest are stopped once `until` children have succeeded, and no sooner. */
export function* waitsStopTheRest(history: History): Iterable<string> {
  for (const { wait, began, ended } of history.waitsFor("children")) {
    const log = history.log(began.key);
    if (log.some(({ entry }) => history.isLost(entry))) continue;
    const [left, stopped] = [new Set(wait.runIds), new Set<string>()];
    const [from, to] = [log.indexOf(began), ended ? log.indexOf(ended) : log.length];
    let successes = 0;
    for (const [i, event] of log.slice(0, to).entries()) {
      if (event.type === "childEnded" && left.delete(event.runId) && event.status === "success") successes++;
      const hasEnough = successes >= (wait.enough ?? Infinity);
      if (event.type === "childStopped" && left.has(event.runId)) {
        stopped.add(event.runId);
        if (event.by.includes("enough successes") && !hasEnough) yield `${event.runId} was stopped too soon`;
      }
      const endsEntry = log[i + 1]?.entry !== event.entry;
      if (i >= from && endsEntry && hasEnough && !left.isSubsetOf(stopped))
        yield `${[...left.difference(stopped)].join()} ran on after ${successes} successes`;
    }
  }
}
