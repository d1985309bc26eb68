// What a tenant may do. Its defaults are narrow, and the operator grants more.
import { type AgentId, HerdcallError, type ModelChoice, nextReset, type Route, type Tenant } from "@herdcall/protocol";
import type { Settings } from "../../common/settings.ts";
import { matchesGlob } from "./glob.ts";

export function grantsAgent({ tenant, defaultAgent }: Settings, id: AgentId): boolean {
  return !tenant || (tenant.agents ?? [defaultAgent]).some((granted) => granted === "*" || granted === id);
}

/** `configured` are the models that the run could have got without naming one. */
export function grantsModel(
  { tenant }: Settings,
  ref: string,
  configured: readonly (ModelChoice | undefined)[],
): boolean {
  return (
    !tenant ||
    configured.some((choice) => choice && [choice.primary, ...choice.fallbacks].includes(ref)) ||
    (tenant.models ?? []).some((glob) => matchesGlob(glob, ref))
  );
}

export function assertGrantsRoute({ id, routes = [] }: Tenant, route: Route): void {
  const isGranted = routes.some(
    (granted) =>
      granted.channel === route.channel &&
      (granted.accountId ?? "") === (route.accountId ?? "") &&
      (granted.to === "*" || granted.to === route.to),
  );
  if (!isGranted) throw notGranted(id, `post to ${route.channel} ${JSON.stringify(route.to)}`, "routes");
}

export function notGranted(tenant: string, what: string, key: keyof Tenant): HerdcallError {
  return new HerdcallError(
    "forbidden",
    `The tenant "${tenant}" may not ${what}. The operator can grant that in its "${key}".`,
  );
}

export function overCap({ id, maxCostUsdPerDay }: Tenant, now: number): HerdcallError {
  const reset = new Date(nextReset(now)).toISOString();
  return new HerdcallError(
    "over_budget",
    `The tenant "${id}" has spent its maxCostUsdPerDay (${maxCostUsdPerDay}). It resets at ${reset}, or the operator can raise it.`,
  );
}
