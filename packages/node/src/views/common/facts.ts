import type { Announce, Entry, RunStatus, SessionEvent, Usage } from "@herdcall/protocol";

/** What a log entry tells a view: its events, and the things that take some knowledge of the log to see. */
export type Fact =
  | Exclude<SessionEvent, { type: "spent" }>
  /** Every cost, be it that of a reply or of a call that left none. */
  | { readonly type: "spent"; readonly model: string; readonly usage: Usage }
  /** In the requester's log: how a run ended. */
  | { readonly type: "announced"; readonly announce: Announce; readonly outcome: RunStatus | "stopped" }
  /** In the run's own log, after its `runAssigned`: an attempt has failed, and this is the next. */
  | { readonly type: "restarting"; readonly runId: string }
  | { readonly type: "postTried"; readonly result: "delivered" | "deferred" | "refused" };

function impliedBy(event: SessionEvent): Fact | undefined {
  if (event.type === "messageAdded" && event.message.role === "assistant") {
    return { type: "spent", model: event.message.model, usage: event.message.usage };
  }
  if (event.type === "runAssigned" && event.notBefore !== undefined)
    return { type: "restarting", runId: event.spec.runId };
  if (event.type === "postDeferred") return { type: "postTried", result: "deferred" };
  if (event.type !== "postSettled") return undefined;
  return { type: "postTried", result: event.refusal === undefined ? "delivered" : "refused" };
}

export function factsOf({ events, effects }: Entry): Fact[] {
  const facts: Fact[] = [];
  for (const event of events) {
    const implied = impliedBy(event);
    facts.push(event);
    if (implied) facts.push(implied);
  }
  for (const effect of effects) {
    if (effect.type !== "announce") continue;
    const { announce } = effect;
    facts.push({ type: "announced", announce, outcome: announce.stopped ? "stopped" : announce.status });
  }
  return facts;
}
