import { agentIdOf } from "@herdcall/protocol";
import { capReason, isOverCap } from "../../common/standing.ts";
import { ask } from "../state/questions.ts";
import { isLive, type OpenSession } from "../state/session.ts";
import { archiveDue } from "./deletion.ts";
import type { Draft } from "./draft.ts";
import { endRun } from "./ending.ts";
import { retryDuePosts } from "./outbox.ts";
import { settleWaits, waitDeadline } from "./waits.ts";

function runDeadline({ run }: OpenSession): number {
  if (!run || !isLive(run) || run.startedAt === undefined || run.spec.limits.timeoutMs === 0) return Infinity;
  let deadline = run.startedAt + run.spec.limits.timeoutMs;
  // Pauses may overlap, and no moment counts twice.
  let counted = 0;
  for (const { from, to } of Object.values(run.pauses).toSorted((a, b) => a.from - b.from)) {
    if (from >= deadline) break;
    deadline += Math.max(0, to - Math.max(from, counted));
    counted = Math.max(counted, to);
  }
  return deadline;
}

function hostDeadline({ run, turn }: OpenSession): number {
  if (!run || (turn.phase !== "unhosted" && turn.phase !== "parked")) return Infinity;
  return turn.since + run.spec.limits.queueTimeoutMs;
}

/** Deadlines live in the log. A timer only prompts the session to look at them. */
export function nextDeadline(session: OpenSession, now: number): number {
  const { run, children, closing, outbox } = session;
  const archiveAt = children.nextArchiveAt ?? Infinity;
  return Math.min(
    runDeadline(session),
    hostDeadline(session),
    waitDeadline(session),
    run?.phase === "backoff" ? run.until : Infinity,
    closing && archiveAt < Infinity ? now : archiveAt,
    outbox.reduce((earliest, post) => Math.min(earliest, post.retryAt ?? Infinity), Infinity),
  );
}

export function expireRun(draft: Draft, now: number): void {
  const { run, key, turn } = draft.session;
  if (!run) return;
  const { timeoutMs, queueTimeoutMs } = run.spec.limits;
  if (runDeadline(draft.session) <= now) {
    const notes = [`Timed out after ${timeoutMs / 1000}s (runTimeoutSeconds).`];
    if (turn.phase === "suspended") notes.push(`It was ${turn.reason}`);
    else if (turn.phase === "backlogged" && isOverCap(draft.env.standing, now)) notes.push(`It was ${capReason(now)}`);
    endRun(draft, { status: "timeout", notes });
  } else if (hostDeadline(draft.session) <= now) {
    // A host that is merely busy will get to the run, so the wait begins anew.
    if (ask(draft.env, { type: "isHosted", agentId: agentIdOf(key) })) return draft.emit({ type: "turnUnhosted" });
    const note = `No node hosted agent ${agentIdOf(key)} for ${queueTimeoutMs / 1000}s (queueTimeoutSeconds).`;
    endRun(draft, { status: "timeout", notes: [note] });
  }
}

export function tick(draft: Draft, firedFor: number | undefined): void {
  if (firedFor === undefined) return;
  // The timer's clock may be ahead of this node's.
  const now = Math.max(draft.env.now, firedFor);
  if (draft.session.timerAt === firedFor) draft.emit({ type: "timerFired" });
  expireRun(draft, now);
  const { run } = draft.session;
  if (run?.phase === "backoff" && run.until <= now) draft.emit({ type: "backoffOver" });
  settleWaits(draft, now);
  retryDuePosts(draft, now);
  archiveDue(draft, now);
}
