// Where tenants are kept among the shared values.
import { logIdOf, nextReset, type SessionAddress, splitAddress, Tenant, type TenantId } from "@herdcall/protocol";
import { z } from "zod";
import type { SharedValues } from "../ports/index.ts";

/** It outlasts its tenant, so that a host which was down can still learn that it has workspaces to erase. */
export const TenantRecord = z.object({
  state: z.enum(["active", "deleting", "deleted"]),
  tenant: Tenant,
  /** Every tenant of this id that was created by then has been deleted. */
  erasedThrough: z.number().optional(),
  /** When it is to be erased once more, for the writes that were under way the first time. */
  eraseAgainAt: z.number().optional(),
});
export type TenantRecord = z.infer<typeof TenantRecord>;

export function isDueAgain(record: TenantRecord | undefined, now: number): boolean {
  return record?.state === "deleted" && (record.eraseAgainAt ?? Infinity) <= now;
}

/** What each node has spent for one tenant on one day. */
export const Spend = z.record(z.string(), z.number());
export type Spend = z.infer<typeof Spend>;

/** A tenant's id never begins with this, so it can stand for the operator in a key. */
const OPERATOR = "-";

export const keys = {
  /** Set with the first tenant. From then on, every turn goes through the backlog. */
  hasTenants: "hasTenants",
  tenants: "tenant",
  tenant: (id: TenantId): string => `tenant.${id}`,
  tokens: (id: TenantId = OPERATOR): string => `token.${id}`,
  token: (id: TenantId | undefined, tokenId: string): string => `${keys.tokens(id)}.${tokenId}`,
  /** The root sessions that the tenant has ever had, for its deletion to find. */
  roots: (id: TenantId): string => `root.${id}`,
  root: (id: TenantId, address: SessionAddress): string => `${keys.roots(id)}.${logIdOf(address)}`,
  seats: (id: TenantId): string => `seats.${id}`,
  spends: (now: number): string => `spend.${nextReset(now)}`,
  spend: ({ id, createdAt }: Tenant, now: number): string => `${keys.spends(now)}.${id}.${createdAt}`,
} as const;

export async function readRecord(values: SharedValues, id: TenantId): Promise<TenantRecord | undefined> {
  return TenantRecord.optional().parse((await values.get(keys.tenant(id))).value);
}

/** Says whether the tenant is still there afterwards. If it is, its deletion will find the root. */
export async function listRoot(
  values: SharedValues,
  address: SessionAddress,
  tenantCreatedAt: number,
): Promise<boolean> {
  const { key, tenant = "" } = splitAddress(address);
  // A root that was listed before makes this a conflict, which is as good.
  await values.set(keys.root(tenant, address), key, 0);
  const record = await readRecord(values, tenant);
  return record?.state === "active" && record.tenant.createdAt === tenantCreatedAt;
}

export async function* listRecords(values: SharedValues): AsyncGenerator<TenantRecord> {
  for await (const { value } of values.list(keys.tenants)) yield TenantRecord.parse(value);
}

export async function readSpend(values: SharedValues, tenant: Tenant, now: number): Promise<Spend> {
  return Spend.parse((await values.get(keys.spend(tenant, now))).value ?? {});
}

export function totalOf(spend: Spend): number {
  return Object.values(spend).reduce((sum, usd) => sum + usd, 0);
}
