import { EMPTY_INBOX } from "../state/inbox.ts";
import { type Charges, type OpenSession, type RunPhase, UNSTARTED_RUN } from "../state/session.ts";
import { withTally } from "../state/tallies.ts";
import { type Evolvers, withRun } from "./common.ts";

function inPhase(session: OpenSession, phase: RunPhase): OpenSession {
  return session.run ? { ...session, run: { ...session.run, ...phase } } : session;
}

export const run: Evolvers<
  "runAssigned" | "backoffOver" | "announcing" | "noted" | "runEnding" | "runEnded" | "reserved" | "charged"
> = {
  runAssigned: (session, { spec, generation, notBefore }, at) => {
    const phase: RunPhase = notBefore === undefined ? { phase: "active" } : { phase: "backoff", until: notBefore };
    // A frozen node may yet send the bill of a call of the run before, which is not this run's to pay.
    if (session.run?.spec.runId !== spec.runId)
      return {
        ...session,
        interruptedWork: undefined,
        run: { ...UNSTARTED_RUN, spec, generation, ...phase, startedAt: spec.batch && at },
      };
    // A restart begins again from the task, on what is left of the run's time and budget.
    const restarted = { ...session.run, generation, heard: [], ...phase };
    return { ...session, run: restarted, inbox: EMPTY_INBOX, context: [], contextTokens: 0 };
  },

  backoffOver: (session) => inPhase(session, { phase: "active" }),

  announcing: (session) => inPhase(session, { phase: "announcing" }),

  noted: (session, { note }) => withRun(session, ({ notes }) => ({ notes: [...notes, note] })),

  runEnding: (session, { outcome }) => inPhase(session, { phase: "ending", outcome }),

  runEnded: (session, { byHolder }, at) =>
    session.run?.phase === "ending"
      ? inPhase(session, { phase: "ended", outcome: session.run.outcome, endedAt: at, byHolder })
      : session,

  reserved: (session, { id }) => withRun(session, ({ reserved }) => ({ reserved: [...reserved, id] })),

  charged: (session, { id, tokens, costUsd, origin, item }) => {
    const add = ({ charges }: { charges: Charges }): { charges: Charges } => ({
      charges: { ...charges, [id]: { tokens, costUsd, item } },
    });
    return session.run ? withRun(session, add) : withTally(session, origin, add);
  },
};
