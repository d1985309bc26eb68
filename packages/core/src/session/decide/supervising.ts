import { type Announce, HerdcallError, type Report } from "@herdcall/protocol";
import { backoffMs } from "../../common/backoff.ts";
import { totalsOf } from "../../common/usage.ts";
import { announceForParent, buildAnnounce } from "../../text/announce.ts";
import { userMessage } from "../../text/prompts.ts";
import { supervise } from "../policy/supervision.ts";
import type { ActiveChild } from "../state/session.ts";
import { advanceBatch } from "./batch.ts";
import { archive, archiveDue } from "./deletion.ts";
import type { Draft } from "./draft.ts";
import { endRun, reportOnceAlone, sendAssignment, stopChildren, stoppedOutcome } from "./ending.ts";
import { queuePost } from "./outbox.ts";
import { releaseChildren, rerun } from "./spawning.ts";
import { settleWaits } from "./waits.ts";

const RESTART_BACKOFF = { firstMs: 500, maxMs: 30_000 };

/** Restarts a child or accepts its outcome. Only the accepting entry announces, so each run is announced once. */
export function report(draft: Draft, received: Report): void {
  const child = draft.session.children.active.find(({ spec }) => spec.runId === received.runId);
  // A later generation than the parent knows of was ordered by an entry that it has lost.
  if (!child || received.generation < child.generation) return;
  const { spec, restarts, stoppedBy } = child;
  const overruled = stoppedBy !== undefined && received.outcome.cause !== "stop";
  const { result, data } = received.outcome;
  const outcome = overruled ? { ...stoppedOutcome(stoppedBy), result, data: spec.batch && data } : received.outcome;

  const verdict = supervise(spec.supervision, outcome, restarts);
  if (verdict === "restart" && received.generation === child.generation) {
    const notBefore = draft.env.now + backoffMs(RESTART_BACKOFF, restarts, draft.env.ids.random());
    draft.emit({ type: "childRestarted", runId: spec.runId, notBefore });
    return sendAssignment(draft, spec.runId);
  }

  const { startedAt, node, subtree, transcriptPath, files } = received;
  const ended = { runId: spec.runId, status: outcome.status, startedAt, node, subtree, transcriptPath, files };
  draft.emit({ type: "childEnded", ...ended, totals: totalsOf(received.byModel) });

  const stopped = outcome.cause === "stop";
  const notes = [...outcome.notes];
  if (restarts > 0) notes.push(`Restarted ${restarts === 1 ? "once" : `${restarts} times`}.`);
  if (!stopped && verdict === "continue") notes.push(...rerunForUnheard(draft, child, received));
  const failure = `${JSON.stringify(spec.label)} ended in ${outcome.status}`;
  if (verdict === "stop-siblings" || verdict === "escalate")
    stopChildren(draft, draft.session.children.active, `supervision, as ${failure}`);
  const announce = buildAnnounce(spec, { ...received, outcome: { ...outcome, notes } }, stopped);
  draft.order({ type: "announce", announce, outputAt: received.outputAt });
  if (draft.session.run?.spec.batch) countItem(draft, child, announce);
  else if (spec.awaited) draft.emit({ type: "recorded", result: { kind: "announce", id: spec.runId, announce } });
  else deliver(draft, child, announce, received);

  if (verdict === "escalate") {
    endRun(draft, { status: "error", cause: "failure", notes: [`Escalated: child ${failure}.`, ...outcome.notes] });
  }
  if (spec.awaited) settleWaits(draft, draft.env.now);
  releaseChildren(draft);
  advanceBatch(draft);
  reportOnceAlone(draft);
  archiveDue(draft, draft.env.now);
}

/** A steer that came too late for a run begins the next. Returns a note when it cannot. */
function rerunForUnheard(draft: Draft, child: ActiveChild, { heard, again }: Report): string[] {
  const unheard = child.steers.filter(({ id }) => !heard.includes(id));
  if (again && unheard.length > 0) return ["A message came too late for this run."];
  try {
    if (unheard.length === 0) return [];
    const files = unheard.flatMap((steer) => steer.files ?? []);
    const change = { origin: child.spec.origin, files: files.length > 0 ? files : undefined };
    rerun(draft, child, unheard.map(({ text }) => text).join("\n\n"), change);
    return [];
  } catch (error) {
    if (!(error instanceof HerdcallError)) throw error;
    return [`A message came too late for this run, and could not begin another: ${error.message}`];
  }
}

function countItem(draft: Draft, { spec }: ActiveChild, { status, stopped }: Announce): void {
  const { index = -1, runId, sessionKey } = spec;
  draft.emit({ type: "itemEnded", item: { index, runId, sessionKey, status }, stopped });
  if (spec.cleanup === "delete") archive(draft, [{ spec, endedAt: draft.env.now }], false);
}

/** Hands an announce to the parent's model, or to its chat. */
function deliver(draft: Draft, { spec }: ActiveChild, record: Announce, { again }: Report): void {
  const { runId, sessionKey: childSessionKey, route, metadata, origin } = spec;
  const { run, children } = draft.session;
  const quiet = record.skipped || record.stopped;
  // A second turn on one result could do its work twice, whereas a chat knows a repeated post by its id.
  const notify = again && spec.notify === "turn" ? "post" : spec.notify;
  const wakes = !quiet && (run !== undefined || notify === "turn");
  const siblingsLeft = children.active.filter(({ stoppedBy }) => stoppedBy === undefined).length;
  const text = announceForParent(record, siblingsLeft);
  const message = { ...userMessage("announce", text, draft.env.now), runId, childSessionKey };
  const followUp = wakes && !run ? { route, metadata, origin, fallback: route && record.text } : undefined;

  draft.emit({ type: "received", input: { id: `announce-${runId}`, message, wakes, ...followUp } });
  if (!run && !quiet && notify === "post" && route) {
    queuePost(draft, { id: runId, route, text: record.text, runIds: [runId] });
  }
}
