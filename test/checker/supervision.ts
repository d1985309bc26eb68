// A parent restarts a failed child as often as its policy says, and then acts on the failure.
import type { History, Run } from "./history.ts";

/** Whether the run's last try before `at` ended in a plain failure. */
function failed(run: Run, at: number): boolean {
  const ending = run.events.findLast(({ type, storedAt }) => type === "runEnding" && storedAt <= at);
  return ending?.type === "runEnding" && ending.outcome.status === "error" && ending.outcome.cause === "failure";
}

export function* restartsFollowPolicy(history: History): Iterable<string> {
  for (const run of history.runs.values()) {
    const { id, spec, requester, announce } = run;
    const restarts = history.events("childRestarted", requester).filter(({ runId }) => runId === id);
    const stop = history.events("childStopped", requester).find(({ runId }) => runId === id);
    const { maxRestarts } = spec.supervision;
    if (restarts.filter(({ entry }) => !history.isLost(entry)).length > maxRestarts)
      yield `${id} was restarted ${restarts.length} times, past ${maxRestarts}`;
    for (const { storedAt } of restarts) {
      if (stop && stop.storedAt < storedAt) yield `${id} was restarted after its stop`;
      if (!failed(run, storedAt)) yield `${id} was restarted without having failed`;
    }
    if (announce && !stop && !run.lostItsSettings && failed(run, Infinity) && restarts.length < maxRestarts) {
      yield `${id} failed for good after ${restarts.length} of ${maxRestarts} restarts`;
    }
  }
}

export function* restartsBackOff(history: History): Iterable<string> {
  for (const { runId, notBefore, storedAt } of history.events("childRestarted")) {
    const early = history.runs.get(runId)?.calls.find(({ startedAt }) => startedAt > storedAt && startedAt < notBefore);
    if (early && !history.wasIsolated(early.node, 0, early.startedAt))
      yield `${runId} made ${early.id} during its backoff`;
  }
}

export function* failuresSpread(history: History): Iterable<string> {
  for (const ended of history.events("childEnded")) {
    const run = history.runs.get(ended.runId);
    if (!run || run.lostItsSettings || run.spec.supervision.onFailure === "continue" || run.announce?.stopped) continue;
    if (ended.status !== "error" || !failed(run, Infinity)) continue;
    const log = history.log(run.requester);
    const through = log.slice(0, log.findLastIndex(({ entry }) => entry === ended.entry) + 1);
    const settled = new Set(
      through.flatMap((event) => (event.type === "childEnded" || event.type === "childStopped" ? event.runId : [])),
    );
    if (run.spec.supervision.onFailure === "escalate" && !run.parent) continue;
    for (const event of log.slice(0, log.indexOf(ended))) {
      if (event.type === "childSpawned" && !settled.has(event.spec.runId)) {
        yield `${event.spec.runId} ran on after its sibling ${run.id} failed`;
      }
    }
    if (
      run.spec.supervision.onFailure === "escalate" &&
      !run.parent!.events.some((event) => event.type === "runEnding" && event.storedAt <= ended.storedAt)
    ) {
      yield `${run.parent!.id} ran on after its child ${run.id} failed`;
    }
  }
}
