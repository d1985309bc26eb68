import { HerdcallError, nextReset, type Tenant, type TenantId } from "@herdcall/protocol";

/** A tenant as it stood a moment ago. */
export interface Standing {
  /** Absent if there is no such tenant, or it is being deleted. */
  readonly tenant?: Tenant;
  readonly isDeleting?: boolean;
  /** Set once it has spent its day's cap: the time of the reset. */
  readonly overCapUntil?: number;
}

export function isOverCap(standing: Standing | undefined, now: number): boolean {
  return now < (standing?.overCapUntil ?? 0) || standing?.tenant?.maxCostUsdPerDay === 0;
}

export function capReason(now: number): string {
  return `waiting for its tenant's maxCostUsdPerDay to be raised, or to reset at ${new Date(nextReset(now)).toISOString()}`;
}

export function unknownTenant(id: TenantId): HerdcallError {
  return new HerdcallError(
    "not_found",
    `There is no tenant "${id}". The operator creates one with PUT /v1/tenants/${id}.`,
  );
}
