// Tenants are kept apart and within their limits, and a deleted one leaves nothing.
import { nextReset, splitAddress } from "@herdcall/protocol";
import { ESTIMATE, type History, sum, tenantOf } from "./history.ts";
import type { ModelCall } from "./observations.ts";

/** That one key in two tenants names two sessions follows from the other checks, as they all go by address. */
export function* recordsNameTheirTenant(history: History): Iterable<string> {
  const { accepted, entries, approvalLists } = history.seen;
  for (const { runId, tenant } of accepted) {
    const run = history.runs.get(runId);
    if (run && tenantOf(run.requester) !== tenant) yield `${runId} was accepted in ${tenant}, by ${run.requester}`;
  }
  for (const { id, requester, announce } of history.runs.values()) {
    if (announce && announce.tenant !== tenantOf(requester)) yield `the announce of ${id} names ${announce.tenant}`;
  }
  for (const { entry } of entries) {
    const { key, tenant } = splitAddress(entry.key);
    for (const usage of entry.effects.flatMap((each) => (each.type === "usage" ? each.usage : []))) {
      if (usage.tenant !== tenant || usage.sessionKey !== key)
        yield `a usage record of ${entry.key} names ${usage.sessionKey} in ${usage.tenant}`;
    }
  }
  const askedBy = new Map(history.waitsFor("approval").map(({ wait, began }) => [wait.approvalId, began.key]));
  for (const { approvalId, address } of approvalLists.flatMap(({ approvals }) => approvals)) {
    if (address !== askedBy.get(approvalId)) yield `${approvalId} was listed as an approval of ${address}`;
  }
}

/**
 * A call counts as spent once its reply is stored, and as under way from its session's step before. For a runner that
 * takes no steps, that is the start of its turn. A fault may hide a cost or delay the look at the spend.
 */
export function* spendingWithinDaysCap(history: History): Iterable<string> {
  for (const { id, cap } of history.seen.tenants) {
    if (!cap) continue;
    const calls = [...history.modelCalls.values()].filter((call) => tenantOf(history.keyOf(call)) === id);
    const costBy = (at: number, { id: callId, usage, startedAt }: ModelCall): number => {
      const storedAt = history.committedAt.get(callId) ?? Infinity;
      const counts = usage && storedAt < at && nextReset(startedAt) === nextReset(at) && history.isCalm(storedAt);
      return counts ? usage.costUsd * (usage.unreported ? ESTIMATE.low : 1) : 0;
    };
    for (const call of calls.filter(({ startedAt }) => startedAt < cap.raisedFrom && history.isCalm(startedAt))) {
      const before = history
        .log(history.keyOf(call))
        .filter(({ type }) => type === "turnStarted" || (call.prompt && type === "messageAdded"))
        .findLast(({ storedAt }) => storedAt <= call.startedAt);
      const spent = sum(calls.map((each) => costBy(before?.storedAt ?? 0, each)));
      if (spent > cap.usd + 1e-9) yield `${call.id} started when ${id} had spent ${spent} of ${cap.usd}`;
    }
  }
}

export function* deletedTenantsLeaveNothing(history: History): Iterable<string> {
  const { tenants, end, calls } = history.seen;
  for (const { id, deletion } of tenants) {
    if (!deletion) continue;
    if (deletion.acknowledgedAt === Infinity) yield `the deletion of ${id} never finished`;
    const left = [
      ...history.transcripts.flatMap(({ sessionKey, tenant }) => (tenant === id ? `the transcript ${sessionKey}` : [])),
      ...end.readableRunIds.filter((runId) => history.runs.get(runId)?.announce?.tenant === id),
      ...end.belongings.flatMap(({ tenant, name }) => (tenant === id ? name : [])),
    ];
    for (const name of left) yield `${name} outlived the tenant ${id}`;
    for (const call of calls.filter(({ startedAt }) => startedAt > deletion.acknowledgedAt)) {
      if (tenantOf(history.keyOf(call)) === id && !history.wasIsolated(call.node, deletion.sentAt, call.startedAt))
        yield `${call.id} started after the deletion of ${id}`;
    }
  }
}
