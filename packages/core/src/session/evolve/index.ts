import { type Entry, logIdOf, type SessionEvent } from "@herdcall/protocol";
import { withAnswer } from "../answers.ts";
import { blankSession, type OpenSession, type Session } from "../state.ts";
import { children } from "./children.ts";
import { conversation } from "./conversation.ts";
import type { Evolvers } from "./common.ts";
import { outbox } from "./outbox.ts";
import { run } from "./run.ts";
import { turn } from "./turn.ts";

/** The events that leave a session open. */
export type OpenEvent = Exclude<SessionEvent, { type: "opened" | "buried" }>;

const EVOLVERS: Evolvers<OpenEvent["type"]> = {
  ...conversation,
  ...turn,
  ...run,
  ...children,
  ...outbox,
  closing: (session, { purge }) => ({ ...session, closing: { purge } }),
  // The lost entry may have said that the timer fired.
  repaired: (session) => ({ ...session, damaged: false, timerAt: undefined }),
  timerSet: (session, { at }) => ({ ...session, timerAt: at }),
  timerFired: (session) => ({ ...session, timerAt: undefined }),
  answered: (session, { commandId, reply }) => ({ ...session, answers: withAnswer(session.answers, commandId, reply) }),
};

export function evolveOpen(session: OpenSession, event: OpenEvent, at: number): OpenSession {
  // The compiler cannot see that an event's type picks the evolver that accepts it.
  return EVOLVERS[event.type](session, event as never, at);
}

export function evolve(session: Session, event: SessionEvent, at: number): Session {
  const { key } = session;
  if (event.type === "opened") return blankSession(key, event.sessionId);
  if (event.type === "buried") {
    return { phase: "vacant", key, buried: { sessionId: event.sessionId, purged: event.purged } };
  }
  return session.phase === "open" ? evolveOpen(session, event, at) : session;
}

export function applyEntry(session: Session, { events, at }: Entry): Session {
  return events.reduce((state, event) => evolve(state, event, at), session);
}

/** A session whose opening entry is unreadable still exists, under its log's id, so that nothing starts it afresh. */
export function markDamaged(session: Session): Session {
  return { ...(session.phase === "open" ? session : blankSession(session.key, logIdOf(session.key))), damaged: true };
}
