// Once a cluster has tenants, a turn first goes into a backlog, and a scheduler lets it into its lane from there.
import { agentIdOf, type Replies, type Route } from "@herdcall/protocol";
import { capReason, isOverCap, unknownTenant } from "../../common/standing.ts";
import { assertGrantsRoute, grantsAgent, notGranted, overCap } from "../policy/tenant.ts";
import { callIdOf, workOf } from "../state/session.ts";
import type { Draft } from "./draft.ts";

/** Refuses a session whose tenant is gone, or may not use its agent. */
export function assertTenantMayUse({ session, env }: Draft): void {
  if (session.tenant === undefined) return;
  const { tenant } = env.standing ?? {};
  if (!tenant) throw unknownTenant(session.tenant);
  const agentId = agentIdOf(session.key);
  if (!grantsAgent({ ...env.settings, tenant }, agentId))
    throw notGranted(tenant.id, `use the agent ${agentId}`, "agents");
}

/** Also refuses a route that the tenant may not name, and new work past its day's cap. */
export function assertTenantMayStart(draft: Draft, command: { type: string; id?: string; route?: Route }): void {
  const { session, env } = draft;
  assertTenantMayUse(draft);
  const { tenant } = env.standing ?? {};
  if (!tenant) return;
  if (command.route) assertGrantsRoute(tenant, command.route);
  // What a turn's own tool sends is part of work that has been accepted, and a post costs nothing.
  const work = workOf(session.turn);
  const isNewWork = command.type !== "post" && (!work || command.id !== callIdOf(work));
  if (isNewWork && isOverCap(env.standing, env.now)) throw overCap(tenant, env.now);
}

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
