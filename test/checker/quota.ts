// Running sub-agent turns never exceed the cluster's quota, and no slot or child count leaks.
import { isSubagentKey, type SessionKey } from "@herdcall/protocol";
import { type History, sum } from "./history.ts";
import type { Call } from "./observations.ts";

/** The one exception: a call already open on a frozen or cut-off node may overlap its replacement. */
export function* callsWithinQuota(history: History): Iterable<string> {
  const { calls, quotas, end } = history.seen;
  const counted = calls
    .filter((call) => isSubagentKey(history.keyOf(call)))
    .filter(({ node, startedAt, endedAt }) => !history.wasIsolated(node, startedAt, endedAt ?? end.at))
    .toSorted((a, b) => a.startedAt - b.startedAt);
  let open: Call[] = [];
  for (const call of counted) {
    open = [...open, call].filter(({ endedAt }) => (endedAt ?? Infinity) > call.startedAt);
    if (open.length > quotas.subagent) {
      yield `${open.map(({ id, node }) => `${id} on ${node}`).join(", ")} were open at once, with a quota of ${quotas.subagent}`;
    }
  }
}

export function* childrenWithinLimit(history: History): Iterable<string> {
  for (const key of history.keys()) {
    let active = 0;
    for (const { type } of history.log(key)) {
      if (type === "childEnded") active--;
      if (type === "childSpawned" && ++active > history.seen.maxChildren) yield `${key} had ${active} active children`;
    }
  }
}

/** A parked run, a waiting orchestrator and an ended run hold no slot. */
export function* slotsOnlyForTurns(history: History): Iterable<string> {
  const { slots, slackMs } = history.seen;
  const slotsNeeded = (key: SessionKey, at: number): number => {
    const events = history.log(key).filter(({ type, storedAt }) => type.startsWith("turn") && storedAt <= at);
    const over = events.filter(({ type }) => type === "turnEnded" || type === "turnUnhosted" || type === "turnParked");
    const beingFreed = over.filter(({ storedAt }) => at - storedAt <= slackMs).length;
    return beingFreed + (events.at(-1) === over.at(-1) ? 0 : 1);
  };
  const keys = history.keys().filter(isSubagentKey);
  for (const { at, inUse } of slots) {
    if (inUse === 0 || !history.isCalm(at)) continue;
    const turns = sum(keys.map((key) => slotsNeeded(key, at)));
    if (inUse > turns) yield `${inUse} slots were in use for ${turns} turns at ${at}`;
  }
}

export function* nothingLeft({ seen: { end, calls } }: History): Iterable<string> {
  if (end.tickets > 0) yield `${end.tickets} tickets are left`;
  for (const key of end.busySessions) yield `${key} is still busy`;
  for (const { id, endedAt } of calls) if (endedAt === undefined) yield `${id} is still open`;
}
