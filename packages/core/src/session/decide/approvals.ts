import {
  addressOf,
  agentIdOf,
  type Approval,
  type ClosedApproval,
  makeRunId,
  RUN_ID_RANDOM_CHARS,
} from "@herdcall/protocol";
import { approvalRequest } from "../../text/waits.ts";
import { type OpenSession, workOf } from "../state/session.ts";
import type { Draft } from "./draft.ts";
import { rootOf } from "./files.ts";
import { queuePost } from "./outbox.ts";
import { type ApprovalWait, resumeClocks } from "./pauses.ts";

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
  postRequest(draft, wait, approvalId);
}

export function postRequest(draft: Draft, wait: ApprovalWait, id: string): void {
  const approval = approvalOf(draft.session, wait);
  if (approval.route) queuePost(draft, { id, route: approval.route, text: approvalRequest(approval), runIds: [] });
}

export function closeApproval(draft: Draft, wait: ApprovalWait, how: Omit<ClosedApproval, "approvalId">): void {
  const { id, approvalId } = wait;
  resumeClocks(draft, wait);
  draft.emit({ type: "recorded", result: { kind: "approval", id, closed: { approvalId, ...how } } });
  draft.order({ type: "approval", approvalId, outcome: how.outcome });
}
