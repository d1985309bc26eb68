// No call runs without the approval that it needs, and the first decision stands.
import { isDeepStrictEqual } from "node:util";
import type { ClosedApproval } from "@herdcall/protocol";
import type { History, Logged } from "./history.ts";

type Closing = ClosedApproval & Pick<Logged, "entry" | "storedAt">;

function closingsOf(history: History): Map<string, Closing[]> {
  const closings = history
    .events("recorded")
    .flatMap(({ result, entry, storedAt }) =>
      result.kind === "approval" ? { ...result.closed, entry, storedAt } : [],
    );
  return Map.groupBy(closings, ({ approvalId }) => approvalId);
}

/** A person saw exactly these arguments and said yes, and that was the decision which the log took. */
export function* onlyApprovedCallsRun(history: History): Iterable<string> {
  const closings = closingsOf(history);
  const decisions = Map.groupBy(history.seen.decisions, ({ shown }) => shown.id);
  for (const call of history.seen.calls) {
    if (call.kind !== "tool" || !call.guardedArguments) continue;
    const isApproved = decisions.get(call.id)?.some(({ approvalId, approve, by, shown }) => {
      const first = closings.get(approvalId)?.[0];
      const stood = first?.outcome === "approved" && first.by === by && first.storedAt <= call.startedAt;
      return approve && stood && isDeepStrictEqual(shown, call.guardedArguments);
    });
    if (!isApproved) yield `${call.node} ran ${call.id}, which nobody had approved`;
  }
}

export function* firstDecisionStands(history: History): Iterable<string> {
  const closings = closingsOf(history);
  const decisions = Map.groupBy(history.seen.decisions, ({ approvalId }) => approvalId);
  const approvals = history.waitsFor("approval");
  for (const [id, same] of Map.groupBy(approvals, ({ wait }) => wait.arguments.id)) {
    if (same.length > 1) yield `a person was asked ${same.length} times about ${String(id)}`;
  }
  for (const { wait, began } of approvals) {
    const { approvalId, until } = wait;
    const [first, ...later] = closings.get(approvalId) ?? [];
    const sent = decisions.get(approvalId) ?? [];
    if (!first || history.isLost(began.entry) || history.isLost(first.entry)) continue;
    const { outcome, by, entry } = first;
    if (later.length > 0) yield `${approvalId} was ${outcome}, and then ${later[0]!.outcome}`;
    const wishOf = ({ approve }: { approve: boolean }): string => (approve ? "approved" : "denied");
    if (outcome === "approved" || outcome === "denied") {
      if (!sent.some((each) => each.by === by && wishOf(each) === outcome)) yield `nobody had ${outcome} ${approvalId}`;
      if (entry.at >= until) yield `${approvalId} was ${outcome} after it had expired`;
    }
    for (const decision of sent) {
      const due = wishOf(decision) === outcome ? outcome : "conflict";
      if ((decision.answer ?? due) !== due)
        yield `${approvalId} was ${outcome}, and ${decision.by} was told ${decision.answer}`;
    }
  }
}

/** The list follows the logs, a moment behind. */
export function* onlyOpenApprovalsAreListed(history: History): Iterable<string> {
  const { approvalLists, end } = history.seen;
  for (const approvalId of end.approvalIds) yield `${approvalId} is still listed`;
  for (const { wait, began, ended } of history.waitsFor("approval")) {
    const { approvalId, until } = wait;
    if ([began, ended].some((event) => event && history.isLost(event.entry))) continue;
    const closedAt = Math.min(until, ended?.storedAt ?? Infinity);
    const [listedBy, goneBy] = [history.dueBy(began.storedAt), history.dueBy(closedAt)];
    for (const { from, to, approvals } of approvalLists) {
      const isListed = approvals.some((each) => each.approvalId === approvalId);
      if (from > goneBy && isListed) yield `${approvalId} was listed after it had closed`;
      if (from > listedBy && to < closedAt && !isListed) yield `${approvalId} was open and not listed`;
    }
  }
}
