import {
  addressOf,
  agentIdOf,
  type Approval,
  type ClosedApproval,
  makeRunId,
  type PeerCommand,
  RUN_ID_RANDOM_CHARS,
  type Wait,
} from "@herdcall/protocol";
import { approvalRequest } from "../../text/waits.ts";
import { type OpenSession, workOf } from "../state/session.ts";
import type { Draft } from "./draft.ts";
import { rootOf } from "./files.ts";
import { queuePost } from "./outbox.ts";

export type ApprovalWait = Extract<Wait, { for: "approval" }>;
export type ApprovalQuestion = Pick<ApprovalWait, "for" | "id" | "tool" | "arguments">;

export function openApprovals({ turn }: OpenSession): ApprovalWait[] {
  return workOf(turn)?.waits.filter((wait) => wait.for === "approval") ?? [];
}

export function approvalOf(session: OpenSession, wait: ApprovalWait): Approval {
  const spec = session.run?.spec;
  const { route, metadata = {} } = spec ?? workOf(session.turn) ?? {};
  const { approvalId, tool, requestedAt, until: expiresAt } = wait;
  const whose = {
    runId: spec?.runId,
    label: spec?.label,
    sessionKey: session.key,
    rootSessionKey: rootOf(session),
    tenant: session.tenant,
    agentId: agentIdOf(session.key),
  };
  return { approvalId, ...whose, tool, arguments: wait.arguments, requestedAt, expiresAt, route, metadata };
}

export function requestApproval(draft: Draft, question: ApprovalQuestion): void {
  const { now, ids, settings } = draft.env;
  const { key } = draft.session;
  const own = settings.agents.get(agentIdOf(key))?.subagents.approvalTimeoutSeconds;
  const until = Math.ceil(now + (own ?? settings.subagents.approvalTimeoutSeconds) * 1000);
  const approvalId = makeRunId(ids.token(RUN_ID_RANDOM_CHARS), addressOf(draft.session));
  const wait = { ...question, approvalId, requestedAt: now, until };
  draft.emit({ type: "waitBegan", wait });
  draft.order({ type: "approval", approvalId });
  pauseClocks(draft, wait, until);
  postRequest(draft, wait, approvalId);
}

export function postRequest(draft: Draft, wait: ApprovalWait, id: string): void {
  const approval = approvalOf(draft.session, wait);
  if (approval.route) queuePost(draft, { id, route: approval.route, text: approvalRequest(approval), runIds: [] });
}

export function closeApproval(draft: Draft, wait: ApprovalWait, how: Omit<ClosedApproval, "approvalId">): void {
  const { id, approvalId, until } = wait;
  draft.emit({ type: "recorded", result: { kind: "approval", id, closed: { approvalId, ...how } } });
  draft.order({ type: "approval", approvalId, outcome: how.outcome });
  pauseClocks(draft, wait, Math.min(until, draft.env.now));
}

/** The runs above this one are waiting for the same person, so their time limits pause too. */
function pauseClocks(draft: Draft, { approvalId, requestedAt: from }: ApprovalWait, to: number): void {
  const spec = draft.session.run?.spec;
  if (!spec) return;
  pause(draft, { runId: spec.runId, approvalId, from, to });
  for (const [i, { key, isBatch }] of spec.ancestors.entries()) {
    const runId = spec.ancestors[i - 1]?.branch;
    if (runId && !isBatch) draft.order({ type: "pause", key, runId, approvalId, from, to });
  }
}

/** A pause first lasts until its approval expires, and a decision shortens it. So the earliest times stand, in any order. */
export function pause(
  draft: Draft,
  { runId, approvalId, from, to }: Omit<Extract<PeerCommand, { type: "pause" }>, "type">,
): void {
  const { run } = draft.session;
  if (run?.spec.runId !== runId || run.spec.limits.timeoutMs === 0) return;
  const known = run.pauses[approvalId] ?? { from: Infinity, to: Infinity };
  if (from < known.from || to < known.to) {
    draft.emit({ type: "paused", approvalId, from: Math.min(from, known.from), to: Math.min(to, known.to) });
  }
}
