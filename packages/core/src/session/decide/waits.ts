// One mechanism for all that a turn waits for. Its holder begins waits, and suspends the turn when it has nothing else
// to do, which frees its slot. A command or a deadline ends a wait, and the first to end queues the turn again.
import { type PublicCommand, type Replies, type Wait, WaitingFor } from "@herdcall/protocol";
import { describeWait } from "../../text/waits.ts";
import { type OpenSession, type Work, workOf } from "../state/session.ts";
import { type ApprovalQuestion, closeApproval, openApprovals, requestApproval } from "./approvals.ts";
import type { Draft } from "./draft.ts";
import { stopChildren } from "./ending.ts";
import { pauseClocks } from "./pauses.ts";

/** The session gives an approval its id and its deadline. */
export type NewWait = Exclude<Wait, { for: "approval" }> | ApprovalQuestion;

export function beginWait(draft: Draft, wait: NewWait): void {
  if (wait.for === "approval") return requestApproval(draft, wait);
  draft.emit({ type: "waitBegan", wait });
  settleWaits(draft, draft.env.now);
}

/** Not if there is a result that the holder has yet to see, as it may then have more to do. */
export function suspend(draft: Draft, resultsSeen: number): void {
  const work = workOf(draft.session.turn);
  if (work?.results.length !== resultsSeen) return;
  const [wait] = WaitingFor.options.flatMap((kind) => work.waits.find((each) => each.for === kind) ?? []);
  if (wait) draft.emit({ type: "turnSuspended", waitingFor: wait.for, reason: describeWait(wait) });
  for (const approval of openApprovals(draft.session)) pauseClocks(draft, approval);
}

export function waitDeadline({ turn }: OpenSession): number {
  const waits = workOf(turn)?.waits ?? [];
  return waits.reduce((earliest, wait) => Math.min(earliest, "until" in wait ? wait.until : Infinity), Infinity);
}

/** Ends each wait whose time has come or whose children have ended. */
export function settleWaits(draft: Draft, now: number): void {
  const work = workOf(draft.session.turn);
  if (!work) return;
  for (const wait of work.waits) {
    if (wait.for === "children" ? !settleChildren(draft, work, wait) : wait.until > now) continue;
    if (wait.for === "approval") closeApproval(draft, wait, { outcome: "expired" });
    else draft.emit({ type: "recorded", result: { kind: wait.for, id: wait.id } });
  }
}

/** Stops the rest once enough have succeeded, and says whether all have ended. */
function settleChildren(
  draft: Draft,
  { results }: Work,
  { runIds, enough }: Extract<Wait, { for: "children" }>,
): boolean {
  const awaited = new Set(runIds);
  const left = draft.session.children.active.filter(({ spec }) => awaited.has(spec.runId));
  if (left.length > 0 && enough !== undefined) {
    const successes = results.filter(
      (each) => each.kind === "announce" && awaited.has(each.id) && each.announce.status === "success",
    );
    if (successes.length >= enough) stopChildren(draft, left, "its runner, which had enough successes");
  }
  return left.length === 0;
}

/** The first decision stands. One that comes after the deadline is too late, even if the timer has yet to fire. */
export function decideApproval(
  draft: Draft,
  { approvalId, decision }: Extract<PublicCommand, { type: "decide" }>,
): Replies["decide"] {
  settleWaits(draft, draft.env.now);
  const { approve, by, reason } = decision;
  const wait = openApprovals(draft.session).find((open) => open.approvalId === approvalId);
  if (wait) closeApproval(draft, wait, { outcome: approve ? "approved" : "denied", by, reason });
  return { closed: draft.session.closedApprovals.findLast((closed) => closed.approvalId === approvalId) };
}
