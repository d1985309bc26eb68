import { agentIdOf, type Route, type RunSpec } from "@herdcall/protocol";
import { isOverCap, unknownTenant } from "../../common/standing.ts";
import { assertGrantsRoute, grantsAgent, grantsModel, notGranted, overCap } from "../policy/tenant.ts";
import { ask } from "../state/questions.ts";
import { callIdOf, workOf } from "../state/session.ts";
import type { Draft, Env } from "./draft.ts";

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

/** A further run in a child's session takes the settings of its last, which the operator may have taken back since. */
export function assertTenantMayRerun(
  { session, env }: Draft,
  { sessionKey, model, route }: Pick<RunSpec, "sessionKey" | "model" | "route">,
): void {
  const { tenant } = env.standing ?? {};
  if (!tenant) return;
  const [settings, agentId] = [{ ...env.settings, tenant }, agentIdOf(sessionKey)];
  if (!grantsAgent(settings, agentId)) throw notGranted(tenant.id, `use the agent ${agentId}`, "agents");
  const agent = settings.agents.get(agentId);
  const configured = [agent?.subagents.model, settings.subagents.model, session.run?.spec.model, agent?.model];
  if (model && !grantsModel(settings, model.primary, configured))
    throw notGranted(tenant.id, `use the model ${model.primary}`, "models");
  if (route) assertGrantsRoute(tenant, route);
}

/** A tenant's root is listed before it is opened, so that the tenant's deletion cannot miss it. */
export function assertRootIsListed(env: Env): void {
  const { tenant } = env.standing ?? {};
  if (tenant && !ask(env, { type: "rootListed", tenantCreatedAt: tenant.createdAt })) throw unknownTenant(tenant.id);
}
