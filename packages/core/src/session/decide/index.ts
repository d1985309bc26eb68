import {
  type Command,
  type Effect,
  HerdcallError,
  isSubagentKey,
  type Replies,
  type SessionEvent,
} from "@herdcall/protocol";
import { findAnswer } from "../answers.ts";
import { evolve } from "../evolve/index.ts";
import { blankSession, type Session, type VacantSession } from "../state.ts";
import { findChild, selectChildren } from "../targets.ts";
import { replyTo, runView, sessionView } from "../views.ts";
import { archiveChild, close, LATE_SAVE_MS } from "./archiving.ts";
import { tick } from "./deadlines.ts";
import { Draft, type Env } from "./draft.ts";
import { assign, message } from "./inputs.ts";
import { charge, reserve } from "./ledger.ts";
import { claimPost, posted, queuePost } from "./outbox.ts";
import { spawn, steer } from "./spawning.ts";
import { park, start, step, type TurnCommand } from "./steps.ts";
import { checkBranch, kill, stop } from "./stopping.ts";
import { lost, report } from "./supervising.ts";

export type AnyCommand = Command | TurnCommand;

export interface AnyReplies extends Replies {
  start: { started: boolean };
  park: unknown;
  step: unknown;
}

export interface Decision {
  readonly session: Session;
  readonly events: readonly SessionEvent[];
  readonly effects: readonly Effect[];
  readonly reply: unknown;
}

/** The commands that start something, and that a session being deleted therefore turns away. */
const STARTS_WORK: ReadonlySet<AnyCommand["type"]> = new Set(["message", "spawn", "steer", "post"]);
/** The commands whose repeats get their first answer. The others are harmless to repeat. */
const REMEMBERED: ReadonlySet<AnyCommand["type"]> = new Set([...STARTS_WORK, "stop", "kill"]);

/** The session state machine. It throws a `HerdcallError` to refuse a command, and then nothing has changed. */
export function decide(session: Session, command: AnyCommand, env: Env): Decision {
  if (session.phase === "vacant") return decideVacant(session, command, env);
  if (command.type === "bury") {
    const { sessionId, purged } = command;
    const wanted = session.closing?.purge;
    if (sessionId !== session.sessionId || wanted === undefined)
      return unchanged(session, { buried: false, purged: false });
    if (wanted !== purged) return unchanged(session, { buried: false, purged: wanted });
    const event: SessionEvent = { type: "buried", sessionId, purged };
    return { session: evolve(session, event, env.now), events: [event], effects: [], reply: { buried: true, purged } };
  }

  const commandId = REMEMBERED.has(command.type) && "id" in command ? `${command.id} ${command.type}` : undefined;
  const earlier = commandId && findAnswer(session.answers, commandId);
  if (earlier) return unchanged(session, earlier.reply);
  if (session.closing && STARTS_WORK.has(command.type)) {
    throw new HerdcallError("busy", `${session.key} is being deleted. Try again in a moment.`);
  }
  const draft = new Draft(session, env);
  const reply = handle(draft, command) ?? {};
  if (commandId) draft.emit({ type: "answered", commandId, reply });
  return { session: draft.session, events: draft.events, effects: draft.effects, reply };
}

function unchanged(session: Session, reply: unknown): Decision {
  return { session, events: [], effects: [], reply };
}

function decideVacant(session: VacantSession, command: AnyCommand, env: Env): Decision {
  const { key, buried } = session;
  const open = (sessionId: string): Decision => {
    const decision = decide(blankSession(key, sessionId), command, env);
    return { ...decision, events: [{ type: "opened", sessionId }, ...decision.events] };
  };
  const markPurged = (sessionId: string, reply: unknown, effect: Effect): Decision => {
    const event: SessionEvent = { type: "buried", sessionId, purged: true };
    return { session: evolve(session, event, env.now), events: [event], effects: [effect], reply };
  };
  // The tombstone records a later purge, so that a node that is slow to save the transcript erases it again.
  const purged = (purge: boolean | undefined, reply: unknown): Decision =>
    purge && buried && !buried.purged
      ? markPurged(buried.sessionId, reply, { type: "timer", at: env.now + LATE_SAVE_MS })
      : unchanged(session, reply);
  if (command.type === "tick" && command.at !== undefined && buried?.purged) {
    return markPurged(buried.sessionId, {}, { type: "erase" });
  }
  switch (command.type) {
    case "assign":
      return buried ? unchanged(session, {}) : open(command.assignment.spec.sessionId);
    case "inspect":
      return unchanged(session, {});
    case "delete": {
      const decision = purged(command.purge, {});
      return command.purge ? { ...decision, effects: [...decision.effects, { type: "erase" }] } : decision;
    }
    case "close":
      return purged(command.purge, { gone: true });
    case "bury":
      return unchanged(session, { buried: true, purged: buried?.purged ?? false });
    default:
      if (!STARTS_WORK.has(command.type)) return unchanged(session, decide(blankSession(key, ""), command, env).reply);
      if (!isSubagentKey(key)) return open(env.ids.uuid());
      throw noSuchSubagent(key);
  }
}

export function noSuchSubagent(key: string): HerdcallError {
  return new HerdcallError("not_found", `There is no sub-agent session ${key}. Only a spawn creates one.`);
}

function handle(draft: Draft, command: Exclude<AnyCommand, { type: "bury" }>): object | void {
  const { session } = draft;
  switch (command.type) {
    case "message":
      return message(draft, command);
    case "spawn":
      return spawn(draft, command.params, command);
    case "stop":
      return stop(draft, command.by);
    case "kill":
      return kill(draft, command.target, command.by);
    case "steer":
      return steer(draft, command);
    case "post":
      return queuePost(draft, { id: draft.env.ids.token(20), route: command.route, text: command.text, runIds: [] });
    case "delete":
      if (isSubagentKey(session.key))
        throw new HerdcallError("forbidden", "A sub-agent's session is deleted through its parent.");
      close(draft, command.purge ?? false);
      return { sessionId: session.sessionId };

    case "inspect":
      return { session: sessionView(session, draft.env) };
    case "list": {
      const listed = selectChildren({ ...session.children, archived: [] }, () => true);
      return { runs: listed.map((found) => runView(session.key, found)) };
    }
    case "find":
      return { run: runView(session.key, findChild(session.children, command.target)) };
    case "reply":
      return replyTo(session, command.messageId);

    case "assign":
      return assign(draft, command.assignment);
    case "report":
      return report(draft, command.report);
    case "lost":
      return lost(draft, command.runId);
    case "checkBranch":
      return checkBranch(draft, command.runId);
    case "reserve":
      return reserve(draft, command);
    case "charge":
      return charge(draft, command);
    case "tick":
      return tick(draft, command.at);
    case "claimPost":
      return claimPost(draft, command);
    case "posted":
      return posted(draft, command);
    case "archiveChild":
      return archiveChild(draft, command.sessionKey, command.purge);
    case "close":
      close(draft, command.purge);
      return { gone: false };
    case "unpark":
      if (session.turn.phase === "parked" && session.turn.ticket === command.ticket)
        draft.emit({ type: "turnUnparked" });
      return;

    case "start":
      return { started: start(draft, command) };
    case "park":
      return park(draft, command.fence);
    case "step":
      return step(draft, command.fence, command.step);
  }
}
