import type { FileRef, SessionEvent } from "@herdcall/protocol";
import type { OpenSession, Run, RunRecord, Work } from "../state/session.ts";

type EventOf<Type extends SessionEvent["type"]> = Extract<SessionEvent, { type: Type }>;

/** How some events change a session. Each tolerates any state, since an earlier entry may have been unreadable. */
export type Evolvers<Types extends SessionEvent["type"]> = {
  [Type in Types]: (session: OpenSession, event: EventOf<Type>, at: number) => OpenSession;
};

export function keepLast<T>(items: readonly T[], added: readonly T[], limit: number): T[] {
  return items.slice(Math.max(0, items.length + added.length - limit)).concat(added.slice(-limit));
}

/** Only a root that lives for long comes near this. */
const REMEMBERED_FILES = 10_000;

export function withFiles(session: OpenSession, files: readonly FileRef[] | undefined): OpenSession {
  if (!files) return session;
  const added = files.map(({ fileId }) => fileId);
  return { ...session, fileIds: keepLast(session.fileIds, added, REMEMBERED_FILES) };
}

export function withRun(session: OpenSession, change: (run: Run) => Partial<RunRecord>): OpenSession {
  return session.run ? { ...session, run: { ...session.run, ...change(session.run) } } : session;
}

export function withWork(session: OpenSession, change: (work: Work) => Partial<Work>): OpenSession {
  const { turn } = session;
  if (turn.phase === "idle" || !turn.work) return session;
  return { ...session, turn: { ...turn, work: { ...turn.work, ...change(turn.work) } } };
}
