// Timeouts and archives fire across restarts.
import type { History } from "./history.ts";

const STAND_IN_ARCHIVE_MS = 3_600_000;

export function* timeoutsFire(history: History): Iterable<string> {
  for (const { id, spec, events, announce } of history.runs.values()) {
    const { timeoutMs, queueTimeoutMs } = spec.limits;
    const start = events.find(({ type }) => type === "turnStarted");
    const deadline = start && timeoutMs > 0 ? start.entry.at + timeoutMs : Infinity;
    const assigned = events.findLast(({ type }) => type === "runAssigned");
    const ending = events.slice(events.indexOf(assigned!)).find(({ type }) => type === "runEnding");
    // A restart keeps the deadline, and may be ordered when that has passed.
    const dueBy = deadline < Infinity ? history.dueBy(Math.max(deadline, assigned!.storedAt)) : Infinity;
    const endedAt = ending?.storedAt ?? history.seen.end.at;
    if (endedAt > dueBy) yield `${id} ran ${endedAt - deadline} ms past its timeout`;
    const unhosted = events.find(({ type }) => type === "turnUnhosted");
    // With its start lost, a run is timed from when it was queued.
    const lostMs = start && history.isLost(start.entry) ? start.entry.at - events[0]!.entry.at : 0;
    const earliest = Math.min(deadline - lostMs, (unhosted?.entry.at ?? Infinity) + queueTimeoutMs);
    if (announce?.status === "timeout" && endedAt < earliest) yield `${id} timed out before its time`;
  }
}

export function* noTurnPastDeadline(history: History): Iterable<string> {
  for (const { id, spec, events, calls } of history.runs.values()) {
    if (spec.limits.timeoutMs === 0) continue;
    for (const call of calls) {
      const turns = events.filter(({ type, storedAt }) => type === "turnStarted" && storedAt <= call.startedAt);
      const own = turns.findLast((turn) => turn.type === "turnStarted" && turn.node === call.node);
      if (own && own.entry.at > turns[0]!.entry.at + spec.limits.timeoutMs) {
        yield `${id} began a turn past its deadline, and made ${call.id}`;
      }
    }
  }
}

export function* archivesFire(history: History): Iterable<string> {
  const { seen } = history;
  const announcedAt = new Map(seen.announces.map(({ announce, storedAt }) => [announce.runId, storedAt]));
  const acceptedAt = new Map(history.events("childEnded").map(({ runId, storedAt }) => [runId, storedAt]));
  const archived = new Set(seen.end.transcripts.map(({ sessionId }) => sessionId));
  for (const [key, runs] of Map.groupBy(history.runs.values(), ({ spec }) => spec.sessionKey)) {
    const { id, spec, announce, requester, lostItsSettings } = runs.at(-1)!;
    if (!announce) continue;
    const delayMs = spec.cleanup === "delete" ? 0 : spec.archiveAfterMs;
    const dueBy = history.dueBy(Math.max(announce.endedAt, acceptedAt.get(id) ?? 0) + delayMs);
    const [buried] = history.events("buried", key);
    if (!buried) {
      if (dueBy + (lostItsSettings ? STAND_IN_ARCHIVE_MS : 0) < seen.end.at) yield `${key} was never archived`;
      continue;
    }
    if (buried.storedAt < announcedAt.get(id)!) yield `${key} was archived before its announce was stored`;
    const deletions = history.deletionsOf(key);
    const purges = deletions.filter(({ purge }) => purge);
    if (archived.has(spec.sessionId)) {
      const wanted = purges.some(({ acknowledged, sentAt }) => acknowledged && sentAt > runs[0]!.spawnedAt);
      if (wanted || buried.purged) yield `the transcript of ${key} outlived its purge`;
    } else if (purges.length === 0) yield `the transcript of ${key} is lost`;
    const deleted = deletions.length > 0 || history.events("closing", requester).length > 0;
    if (!deleted && !lostItsSettings && buried.storedAt < announce.endedAt + delayMs) yield `${key} was archived early`;
  }
}
