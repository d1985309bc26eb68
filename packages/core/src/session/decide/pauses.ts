// While a turn is suspended for a person, the time limit of its run does not run, and nor do those of the runs above it.
// A pause first lasts until its approval expires, and is shortened when that is closed or the turn goes on.
import type { PeerCommand, Wait } from "@herdcall/protocol";
import type { Draft } from "./draft.ts";

export type ApprovalWait = Extract<Wait, { for: "approval" }>;

export function pauseClocks(draft: Draft, wait: ApprovalWait): void {
  tell(draft, wait, wait.until);
}

export function resumeClocks(draft: Draft, wait: ApprovalWait): void {
  if (draft.session.turn.phase !== "running") tell(draft, wait, Math.min(wait.until, draft.env.now));
}

function tell(draft: Draft, { approvalId }: ApprovalWait, to: number): void {
  const { run, attempt } = draft.session;
  if (!run) return;
  const { ancestors, runId } = run.spec;
  // A runner may be suspended for one approval several times.
  const span = { id: `${approvalId}-${attempt}`, from: Math.min(to, draft.env.now), to };
  pause(draft, { runId, ...span });
  for (const [i, { key, isBatch }] of ancestors.entries()) {
    const above = ancestors[i - 1]?.branch;
    if (above && !isBatch) draft.order({ type: "pause", key, runId: above, ...span });
  }
}

/** Word of a pause and of its end may come in either order, so the earliest times stand. */
export function pause(
  draft: Draft,
  { runId, id, from, to }: Omit<Extract<PeerCommand, { type: "pause" }>, "type">,
): void {
  const { run } = draft.session;
  if (run?.spec.runId !== runId || run.spec.limits.timeoutMs === 0) return;
  const known = run.pauses[id] ?? { from: Infinity, to: Infinity };
  if (from < known.from || to < known.to)
    draft.emit({ type: "paused", id, from: Math.min(from, known.from), to: Math.min(to, known.to) });
}
