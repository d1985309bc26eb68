// Timeouts and archives fire across restarts.
import type { History } from "./history.ts";

export function* timeoutsFire(history: History): Iterable<string> {
  for (const { id, spec, events, announce } of history.runs.values()) {
    const { timeoutMs, queueTimeoutMs } = spec.limits;
    if (history.isDamaged(spec.sessionKey)) continue;
    const start = events.find(({ type }) => type === "turnStarted");
    const deadline = start && timeoutMs > 0 ? start.entry.at + timeoutMs : Infinity;
    const ending = events.findLast(({ type }) => type === "runEnding");
    const restarted = events.filter(({ type }) => type === "runAssigned").length > 1;
    if (!ending) continue;
    if (!restarted && deadline < Infinity && ending.storedAt > history.dueBy(deadline)) {
      yield `${id} ran ${ending.storedAt - deadline} ms past its timeout`;
    }
    const parked = events.find(({ type }) => type === "turnParked");
    const earliest = Math.min(deadline, parked ? spec.createdAt + queueTimeoutMs : Infinity);
    if (announce?.status === "timeout" && ending.storedAt < earliest) yield `${id} timed out before its time`;
  }
}

export function* noTurnPastDeadline(history: History): Iterable<string> {
  for (const { id, spec, events, calls } of history.runs.values()) {
    if (spec.limits.timeoutMs === 0 || history.isDamaged(spec.sessionKey)) continue;
    for (const call of calls) {
      const before = events.filter(({ storedAt }) => storedAt <= call.startedAt);
      const turns = before
        .slice(before.findLastIndex(({ type }) => type === "runAssigned"))
        .filter(({ type }) => type === "turnStarted");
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
    const { id, spec, announce, requester } = runs.at(-1)!;
    if (!announce) continue;
    const delayMs = spec.cleanup === "delete" ? 0 : spec.archiveAfterMs;
    const dueBy = history.dueBy(Math.max(announce.endedAt, acceptedAt.get(id) ?? 0) + delayMs);
    const [buried] = history.events("buried", key);
    if (!buried) {
      if (dueBy < seen.end.at) yield `${key} was never archived`;
      continue;
    }
    if (buried.storedAt < announcedAt.get(id)!) yield `${key} was archived before its announce was stored`;
    if (!buried.purged && !archived.has(spec.sessionId)) yield `the transcript of ${key} is lost`;
    if (buried.purged && archived.has(spec.sessionId)) yield `the transcript of ${key} outlived its purge`;
    const deleted = seen.deletes.includes(key) || history.events("closing", requester).length > 0;
    if (!deleted && buried.storedAt < announce.endedAt + delayMs) yield `${key} was archived early`;
  }
}
