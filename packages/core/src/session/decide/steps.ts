import {
  type AssistantMessage,
  LIMITS,
  type SpawnParams,
  textOf,
  toolCallsOf,
  type Usage,
  type UserMessage,
} from "@herdcall/protocol";
import { historyReference, isSkip } from "../../text/announce.ts";
import { clip } from "../../text/format.ts";
import { ANNOUNCE_PROMPT, userMessage } from "../../text/prompts.ts";
import { isSilent } from "../evolve/turn.ts";
import { awaitsTicket, type Fence, isHeldBy, type Run, type Work, workOf } from "../state.ts";
import { expireRun } from "./deadlines.ts";
import type { Draft } from "./draft.ts";
import { addToolResult, endRun, endTurn, failPendingCalls, interruptTurn, stopRun } from "./ending.ts";
import { drainInbox } from "./inputs.ts";
import { queuePost } from "./outbox.ts";
import { spawn } from "./spawning.ts";

/** What the holder of a turn has to record. */
export type Step =
  /** With `final`, no announce step follows. */
  | { readonly type: "replied"; readonly message: AssistantMessage; readonly final?: boolean }
  | { readonly type: "failed"; readonly error: string; readonly cause: "failure" | "limit" }
  | { readonly type: "spent"; readonly model: string; readonly usage: Usage }
  | { readonly type: "noted"; readonly note: string }
  | { readonly type: "compacted"; readonly summary: UserMessage; readonly keep: number }
  | { readonly type: "checkpointed"; readonly data: unknown }
  | { readonly type: "toolStarted" }
  | { readonly type: "toolFinished"; readonly content: string; readonly isError: boolean; readonly durationMs: number }
  | { readonly type: "toolSpawn"; readonly params: SpawnParams }
  | { readonly type: "branchStopped"; readonly by: string }
  | { readonly type: "released" };

/** Commands from the node that holds a lane ticket to its own activation. They never cross a wire. */
export type TurnCommand =
  /** `fence` names the attempt that the sender saw, so that only one of two takers wins. */
  | { readonly type: "start"; readonly fence: Fence; readonly node: string }
  | { readonly type: "park"; readonly fence: Fence }
  | { readonly type: "step"; readonly fence: Fence; readonly step: Step };

function isAsSeen(draft: Draft, { ticket, attempt }: Fence): boolean {
  return awaitsTicket(draft.session, ticket) && draft.session.attempt === attempt;
}

/** Returns whether the sender now holds the turn. */
export function start(draft: Draft, fence: Fence, node: string): boolean {
  expireRun(draft, draft.env.now);
  const { turn, run } = draft.session;
  if (!isAsSeen(draft, fence)) return false;

  const maxResumes = run?.spec.limits.maxResumes ?? draft.env.settings.subagents.maxResumes;
  if (turn.phase === "running" && turn.work.resumes >= maxResumes) {
    giveUp(draft, `Given up after ${turn.work.resumes + 1} node crashes in a row (maxResumes ${maxResumes}).`);
    return false;
  }
  const waitedMs = turn.phase === "queued" ? Math.max(0, draft.env.now - turn.since) : 0;
  draft.emit({ type: "turnStarted", node, resumed: turn.phase === "running", waitedMs });
  const work = workOf(turn);
  if (!work) drainInbox(draft, "turnStart");
  else if (work.calls.length === 0 && work.checkpoint === undefined) drainInbox(draft, "betweenSteps");
  return true;
}

export function park(draft: Draft, fence: Fence): void {
  if (isAsSeen(draft, fence)) draft.emit({ type: "turnUnhosted" });
}

/** Ends a turn whose course can no longer be known. */
export function giveUp(draft: Draft, note: string): void {
  const { run, turn } = draft.session;
  if (run) return endRun(draft, { status: "unknown", notes: [note] });
  interruptTurn(draft, note);
  const work = workOf(turn);
  if (work) postFailure(draft, work, note);
}

export function step(draft: Draft, fence: Fence, taken: Step): void {
  const { session } = draft;
  // A holder that was stopped or replaced may still be working. Only the current one counts.
  if (!isHeldBy(session, fence)) return;
  switch (taken.type) {
    case "replied":
      return replied(draft, session.turn.work, taken.message, taken.final ?? false);
    case "failed":
      return failed(draft, session.turn.work, taken.error, taken.cause);
    case "toolFinished":
      return finishTool(draft, taken.content, taken.isError, taken.durationMs);
    case "toolSpawn": {
      // The spawn and its tool result share an entry, so a crash can neither lose nor double it.
      const { id, route, metadata } = session.turn.work;
      const result = spawn(draft, { notify: "turn", ...taken.params, metadata }, route, id);
      return finishTool(draft, JSON.stringify(result), result.status !== "accepted");
    }
    case "branchStopped":
      return stopRun(draft, taken.by);
    case "released":
      return draft.emit({ type: "turnReleased" });
    case "noted":
      return session.run?.notes.includes(taken.note) === false ? draft.emit(taken) : undefined;
    default:
      return draft.emit(taken);
  }
}

function finishTool(draft: Draft, content: string, isError: boolean, durationMs = 0): void {
  addToolResult(draft, content, isError, durationMs);
  if (workOf(draft.session.turn)?.calls.length === 0) drainInbox(draft, "betweenSteps");
}

function replied(draft: Draft, work: Work, message: AssistantMessage, final: boolean): void {
  const { run } = draft.session;
  const reply = textOf(message);
  if (run?.phase === "announcing") {
    const content = message.content.filter((block) => block.type !== "toolCall");
    draft.emit({ type: "messageAdded", message: { ...message, content } });
    const result = clip(reply.trim(), LIMITS.resultChars, historyReference(draft.session.key));
    return succeed(draft, run.lastText, result || undefined);
  }

  draft.emit({ type: "messageAdded", message });
  const truncated = message.stopReason === "length";
  if (toolCallsOf(message).length > 0) {
    if (!truncated) return;
    return failPendingCalls(draft, "Not run: the reply hit the output limit, so the arguments may be incomplete.");
  }
  if (run) {
    if (truncated) draft.emit({ type: "noted", note: "A reply was cut at the model's output limit." });
    return concludeRun(draft, run, reply, final);
  }
  endTurn(draft, { reply });
  // Only NO_REPLY is a choice to stay silent. A model that says nothing has failed to pass the results on.
  if (reply.trim() === "") return postAnnounces(draft, work);
  if (!work.route || isSilent(reply)) return;
  const runIds = work.inputs.flatMap(({ message: { runId } }) => runId ?? []);
  queuePost(draft, { id: work.id, route: work.route, text: reply, runIds });
}

/** A sub-agent's reply is its last only when it has read everything and no child is still to report. */
function concludeRun(draft: Draft, { spec }: Run, reply: string, final: boolean): void {
  const { inbox, children } = draft.session;
  if (inbox.inputs.length > 0 || children.active.length > 0) return endTurn(draft, { reply });
  if (final || !spec.announceStep || isSkip(reply)) return succeed(draft, reply, undefined);
  draft.emit({ type: "announcing" });
  draft.emit({ type: "messageAdded", message: userMessage("prompt", ANNOUNCE_PROMPT, draft.env.now) });
}

function succeed(draft: Draft, reply: string, result: string | undefined, notes: string[] = []): void {
  endTurn(draft, { reply });
  endRun(draft, { status: "success", result, notes }, { byHolder: true });
}

function failed(draft: Draft, work: Work, error: string, cause: "failure" | "limit"): void {
  const { run } = draft.session;
  if (run?.phase === "announcing") {
    return succeed(draft, run.lastText, undefined, [`No announce step, so this is the final reply. ${error}`]);
  }
  failPendingCalls(draft, `Not run. ${error}`);
  endTurn(draft, { error });
  if (run) endRun(draft, { status: "error", cause, notes: [error] }, { byHolder: true });
  else postFailure(draft, work, error);
}

function postAnnounces(draft: Draft, { route, inputs }: Work): void {
  if (!route) return;
  for (const { fallback, message } of inputs) {
    if (fallback && message.runId)
      queuePost(draft, { id: message.runId, route, text: fallback, runIds: [message.runId] });
  }
}

/** When a root's turn fails, its announces go out as they are, and a person who asked is told why. */
function postFailure(draft: Draft, work: Work, error: string): void {
  const { id, route, inputs } = work;
  postAnnounces(draft, work);
  if (route && inputs.some(({ message }) => message.kind === "message")) {
    queuePost(draft, { id, route, text: `⚠️ ${error}`, runIds: [] });
  }
}
