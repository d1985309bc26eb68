// All that one message to a root causes shares one set of caps: the root's turn, the runs that it spawns, the turns
// that their announces start, and so on. The id that they have in common is their origin.
import type { Input } from "@herdcall/protocol";
import { type OpenSession, type Tally, workOf } from "./session.ts";

const UNUSED: Tally = { steps: 0, runs: 0, tokens: 0, costUsd: 0, charges: {} };

export function tallyOf({ tallies }: OpenSession, origin: string): Tally {
  return tallies[origin] ?? UNUSED;
}

export function withTally(
  session: OpenSession,
  origin: string | undefined,
  change: (tally: Tally) => Partial<Tally>,
): OpenSession {
  if (origin === undefined) return session;
  const tally = tallyOf(session, origin);
  return { ...session, tallies: { ...session.tallies, [origin]: { ...tally, ...change(tally) } } };
}

/** The result of a run that was spawned from outside is an origin of its own. */
function originOf({ origin, message }: Input): string | undefined {
  return origin ?? message.runId;
}

/**
 * Whose allowance a root's turn uses. A person's message brings a new one. Results of several messages use the one
 * with the most left, so that a runaway does not take the others down with it.
 */
export function originOfTurn(session: OpenSession, turnId: string, inputs: readonly Input[]): string {
  if (inputs.some(({ message }) => message.kind === "message")) return turnId;
  const origins = inputs.flatMap((input) => originOf(input) ?? []);
  return origins.toSorted((a, b) => tallyOf(session, a).steps - tallyOf(session, b).steps)[0] ?? turnId;
}

/** The origins that may yet start a turn: those of the runs still out, and of the results not yet read. */
export function openOrigins({ children, inbox }: OpenSession): (string | undefined)[] {
  return [
    ...children.active.map(({ spec }) => spec.origin),
    ...inbox.inputs.filter(({ wakes }) => wakes).map(originOf),
  ];
}

export function withoutSpentTallies(session: OpenSession): OpenSession {
  if (session.run) return session;
  const open = new Set([workOf(session.turn)?.origin, ...openOrigins(session)]);
  return { ...session, tallies: Object.fromEntries(Object.entries(session.tallies).filter(([id]) => open.has(id))) };
}
