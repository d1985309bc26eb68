import { type Effect, type Entry, fileIdsOf, type SessionEvent, versionFor, type QueueName } from "@herdcall/protocol";
import type { AnyCommand } from "./decide/commands.ts";
import { setAside } from "./decide/damage.ts";
import { nextDeadline } from "./decide/deadlines.ts";
import { Draft, type Env } from "./decide/draft.ts";
import { decide } from "./decide/index.ts";
import { wantsTurn } from "./decide/views.ts";
import type { Session } from "./state/session.ts";

const ENTRY_ID_CHARS = 16;

type Result = { readonly ok: true; readonly reply: unknown } | { readonly ok: false; readonly error: unknown };

export interface Proposal {
  /** Absent when the commands change nothing. */
  readonly entry?: Entry;
  /** The state once the entry is committed. */
  readonly session: Session;
  /** One for each command, to be given out once the entry is committed. */
  readonly results: readonly Result[];
}

/** The queue in which the session's turn needs a ticket, if it does. */
export function wantedQueue(session: Session): QueueName | undefined {
  if (session.phase !== "open") return undefined;
  if (session.turn.phase === "unhosted") return "parked";
  if (session.turn.phase !== "due" && !wantsTurn(session)) return undefined;
  return session.run ? "subagent" : "main";
}

/** Decides a mailbox of commands as one log entry, to follow revision `prev`. */
export function propose(before: Session, prev: number, commands: readonly AnyCommand[], env: Env): Proposal {
  let session = before;
  const events: SessionEvent[] = [];
  const effects: Effect[] = [];
  const adopt = (change: { session: Session; events: readonly SessionEvent[]; effects: readonly Effect[] }): void => {
    session = change.session;
    events.push(...change.events);
    effects.push(...change.effects);
  };

  if (session.phase === "open" && session.damaged.length > 0) {
    const draft = new Draft(session, env);
    setAside(draft);
    adopt(draft);
  }
  const results = commands.map((command): Result => {
    try {
      const decision = decide(session, command, env);
      adopt(decision);
      return { ok: true, reply: decision.reply };
    } catch (error) {
      return { ok: false, error };
    }
  });
  const queue = wantedQueue(session);
  if (events.length + effects.length === 0 && !queue) return { session, results };

  const id = env.ids.token(ENTRY_ID_CHARS);
  if (session.phase === "open") {
    const draft = new Draft(session, env);
    armTimer(draft);
    const fileIds = fileIdsOf(events);
    if (fileIds.length > 0)
      draft.order({ type: "holdFiles", sessionId: session.sessionId, fileIds, batch: session.run?.spec.batch });
    // An entry is one ticket. If the relay must have this one, the turn gets the next, and `queueTurn` makes sure of it.
    if (queue && effects.length + draft.effects.length > 0) draft.order({ type: "queueTurn" });
    else if (queue) draft.emit({ type: queue === "parked" ? "turnParked" : "turnQueued", ticket: id });
    adopt(draft);
  }
  const ticketFor = effects.length > 0 ? "relay" : (queue ?? "none");
  return {
    entry: {
      v: versionFor(events, env.format),
      id,
      key: session.key,
      prev,
      at: env.now,
      queue: ticketFor,
      events,
      effects,
    },
    session,
    results,
  };
}

function armTimer(draft: Draft): void {
  const at = nextDeadline(draft.session, draft.env.now);
  if (at >= (draft.session.timerAt ?? Infinity)) return;
  draft.emit({ type: "timerSet", at });
  draft.order({ type: "timer", at });
}
