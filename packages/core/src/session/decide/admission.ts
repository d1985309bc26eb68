// Once a cluster has tenants, a turn first goes into a backlog, and a scheduler lets it into its lane from there.
import type { Replies } from "@herdcall/protocol";
import { capReason } from "../../common/standing.ts";
import type { Draft } from "./draft.ts";

/** A repeat changes nothing, so the scheduler also uses this to ask whether a turn still has its seat. */
export function letIn(draft: Draft, seat: string): Replies["letIn"] {
  const { turn } = draft.session;
  if (turn.phase === "backlogged" && turn.ticket === seat) draft.emit({ type: "turnLetIn" });
  const { turn: now, seat: held, interrupted } = draft.session;
  const isSeated = held === seat && ["letIn", "queued", "running"].includes(now.phase);
  return { isSeated, holder: isSeated ? undefined : interrupted };
}

/** The turn goes back to the backlog, where the scheduler passes it over for as long as its tenant is over its cap. */
export function waitForBudget(draft: Draft): void {
  draft.emit({ type: "turnSuspended", waitingFor: "budget", reason: capReason(draft.env.now) });
  draft.emit({ type: "turnUnparked" });
}
