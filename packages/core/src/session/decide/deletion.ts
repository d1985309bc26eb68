// Every deletion goes the same way, and each stage is in the session's log:
//
//   open ──close──▶ closing ──(no child left)──▶ transcript saved or erased ──▶ buried (a tombstone)
//
// A closing session stops its work and closes its children. A later request may turn a plain deletion into a purge,
// and never the reverse. `host/deleter.ts` carries out the effects.
import { HerdcallError, LIMITS, type PeerCommand } from "@herdcall/protocol";
import type { EndedChild, OpenSession } from "../state/session.ts";
import type { Draft } from "./draft.ts";
import { stop } from "./stopping.ts";

/** The rest follow on the next timer, so that one entry stays small. */
const ARCHIVES_PER_ENTRY = 100;

export function archive(draft: Draft, children: readonly Pick<EndedChild, "spec" | "endedAt">[], purge: boolean): void {
  if (children.length === 0) return;
  draft.emit({ type: "childrenArchived", sessionKeys: children.map(({ spec }) => spec.sessionKey) });
  for (const { spec, endedAt } of children) {
    draft.order({ type: "archive", sessionKey: spec.sessionKey, runId: spec.runId, endedAt, purge });
  }
}

/** Archives the children whose time has come, and finishes the deletion of a closing session once it has none left. */
export function archiveDue(draft: Draft, now: number): void {
  const { closing, children, sessionId } = draft.session;
  const everything = closing !== undefined || children.ended.length > LIMITS.endedRuns;
  if (!everything && (children.nextArchiveAt ?? Infinity) > now) return;

  const due = children.ended.filter(({ archiveAt }) => archiveAt !== undefined && (everything || archiveAt <= now));
  archive(draft, due.slice(0, ARCHIVES_PER_ENTRY), closing?.purge ?? false);
  const { active, ended } = draft.session.children;
  if (closing && active.length + ended.length === 0) draft.order({ type: "finishDeletion", sessionId });
}

export function archiveChild(
  draft: Draft,
  { sessionKey, runId = "", purge }: Extract<PeerCommand, { type: "archiveChild" }>,
): void {
  const { active, ended } = draft.session.children;
  if (active.some(({ spec }) => spec.sessionKey === sessionKey)) {
    throw new HerdcallError("conflict", `${sessionKey} has begun another run. Delete it again.`);
  }
  // A batch keeps no list of its ended items.
  if (draft.session.run?.spec.batch)
    return draft.order({ type: "archive", sessionKey, runId, endedAt: draft.env.now, purge });
  const last = ended.findLast(({ spec }) => spec.sessionKey === sessionKey);
  archive(draft, last ? [last] : [], purge);
}

export function close(draft: Draft, purge: boolean): void {
  const { closing } = draft.session;
  if (closing && (closing.purge || !purge)) return;
  draft.emit({ type: "closing", purge });
  stop(draft, "the deletion of its session");
  archiveDue(draft, draft.env.now);
}

/** Not if a purge was asked for while the transcript was being saved. That has ordered a `finishDeletion` of its own. */
export function mayBeBuried(session: OpenSession, asked: { sessionId: string; purged: boolean }): boolean {
  const { sessionId, closing, children } = session;
  return (
    asked.sessionId === sessionId &&
    closing?.purge === asked.purged &&
    children.active.length + children.ended.length === 0
  );
}
