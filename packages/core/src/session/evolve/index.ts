import { addressOf, type Entry, LIMITS, logIdOf, type SessionEvent } from "@herdcall/protocol";
import { withAnswer } from "../state/answers.ts";
import { blankSession, type OpenSession, type Session } from "../state/session.ts";
import { batch } from "./batch.ts";
import { children } from "./children.ts";
import type { Evolvers } from "./common.ts";
import { conversation, withCallsPaired } from "./conversation.ts";
import { outbox } from "./outbox.ts";
import { run } from "./run.ts";
import { turn } from "./turn.ts";
import { waits } from "./waits.ts";

/** The events that leave a session open. */
export type OpenEvent = Exclude<SessionEvent, { type: "opened" | "buried" }>;

const EVOLVERS: Evolvers<OpenEvent["type"]> = {
  ...conversation,
  ...turn,
  ...run,
  ...children,
  ...outbox,
  ...waits,
  ...batch,
  closing: (session, { purge }) => ({ ...session, closing: { purge } }),
  // The lost entry may have said that the timer fired.
  setAside: (session, { revisions }) => ({
    ...session,
    damaged: session.damaged.filter((revision) => revisions?.includes(revision) === false),
    timerAt: undefined,
    context: withCallsPaired(session.context),
  }),
  timerSet: (session, { at }) => ({ ...session, timerAt: at }),
  timerFired: (session) => ({ ...session, timerAt: undefined }),
  answered: (session, answer, at) => ({ ...session, answers: withAnswer(session.answers, answer, at) }),
  answersStored: (session, { through }, at) => ({
    ...session,
    answers: { ...session.answers, storedThrough: through, storedUntil: at + LIMITS.commandIdMs },
  }),
};

export function evolveOpen(session: OpenSession, event: OpenEvent, at: number): OpenSession {
  // The compiler cannot see that an event's type picks the evolver that accepts it.
  return EVOLVERS[event.type](session, event as never, at);
}

export function evolve(session: Session, event: SessionEvent, at: number): Session {
  const { key, tenant } = session;
  if (event.type === "opened") return blankSession(session, event.sessionId);
  if (event.type === "buried") {
    return { phase: "absent", key, tenant, buried: { sessionId: event.sessionId, purged: event.purged } };
  }
  return session.phase === "open" ? evolveOpen(session, event, at) : session;
}

export function applyEntry(session: Session, { events, at }: Entry): Session {
  return events.reduce((state, event) => evolve(state, event, at), session);
}

/** The state after an entry that cannot be read. */
export function applyDamage(before: Session, revision: number, standIn: Entry | undefined): Session {
  const session = standIn ? applyEntry(before, standIn) : before;
  if (session.phase === "open") return withInputsTaken({ ...session, damaged: [...session.damaged, revision] });
  // With no outline, the entry may have opened a session. That goes by its log's id, so that nothing starts it afresh.
  return session.buried ? session : { ...blankSession(session, logIdOf(addressOf(session))), damaged: [revision] };
}

/** The lost entry may have handed the waiting inputs to the turn. They count as taken, so that none is acted on twice. */
function withInputsTaken(session: OpenSession): OpenSession {
  const { turn, inbox } = session;
  if (turn.phase !== "queued" && turn.phase !== "running") return session;
  const started =
    turn.phase === "queued"
      ? evolveOpen(session, { type: "turnStarted", node: "unknown", resumed: false, waitedMs: 0 }, turn.since)
      : session;
  const taken = inbox.inputs.filter(({ message }) => turn.phase === "queued" || message.kind !== "announce");
  return evolveOpen(started, { type: "drained", ids: taken.map(({ id }) => id) }, 0);
}
