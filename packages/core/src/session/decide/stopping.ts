import type { Stopped } from "@herdcall/protocol";
import type { ActiveChild } from "../state/session.ts";
import { findChild } from "../state/targets.ts";
import type { Draft } from "./draft.ts";
import { halt, stopChildren, stopRun } from "./ending.ts";

const REQUESTER = "the requester";

function named(children: readonly ActiveChild[]): Stopped["runs"] {
  return children.map(({ spec: { runId, label } }) => ({ runId, label }));
}

export function stop(draft: Draft, by = REQUESTER): Stopped {
  const { run, turn, children } = draft.session;
  if (run) stopRun(draft, by);
  else halt(draft, `Stopped by ${by}.`, by);
  const holder = turn.phase === "running" ? { node: turn.node, ticket: turn.ticket } : undefined;
  return { runs: named(children.active), holder };
}

export function kill(draft: Draft, target: string, by = REQUESTER): Stopped {
  const { children } = draft.session;
  const all = ["all", "*"].includes(target.trim().toLowerCase());
  // An id or an index names one run. If that has ended, a later run of its session is not touched.
  const runId = all ? undefined : findChild(children, target).child.spec.runId;
  const doomed = children.active.filter(({ spec }) => all || spec.runId === runId);
  stopChildren(draft, doomed, by);
  return { runs: named(doomed) };
}

/** The answer to a descendant that asks whether its branch may go on. */
export function checkBranch(draft: Draft, runId: string): { active: boolean; stoppedBy?: string } {
  const child = draft.session.children.active.find(({ spec }) => spec.runId === runId);
  return { active: child !== undefined, stoppedBy: child?.stoppedBy };
}
