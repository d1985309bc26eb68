import type { OpenSession } from "../state/session.ts";
import { type Evolvers, keepLast, withRun, withWork } from "./common.ts";
import { working } from "./turn.ts";

const REMEMBERED_APPROVALS = 100;

function resumed(session: OpenSession): OpenSession {
  return session.turn.phase === "suspended" ? { ...session, turn: { phase: "due", work: session.turn.work } } : session;
}

export const waits: Evolvers<"waitBegan" | "recorded" | "turnSuspended" | "paused"> = {
  waitBegan: (session, { wait }, at) => withWork(working(session, at), (work) => ({ waits: work.waits.concat(wait) })),

  recorded: (session, { result }) => {
    let endsWait = false;
    let next = withWork(session, ({ waits: open, results, resumes }) => {
      const left = open.filter((wait) => wait.for !== result.kind || wait.id !== result.id);
      endsWait = left.length < open.length;
      return { waits: left, results: results.concat(result), resumes: result.kind === "begun" ? resumes : 0 };
    });
    if (result.kind === "approval") {
      next = { ...next, closedApprovals: keepLast(next.closedApprovals, [result.closed], REMEMBERED_APPROVALS) };
    }
    return endsWait ? resumed(next) : next;
  },

  turnSuspended: (session, { waitingFor, reason }) =>
    session.turn.phase === "running"
      ? { ...session, turn: { phase: "suspended", waitingFor, reason, work: session.turn.work } }
      : session,

  paused: (session, { id, from, to }) =>
    withRun(session, ({ pauses }) => ({ pauses: { ...pauses, [id]: { from, to } } })),
};
