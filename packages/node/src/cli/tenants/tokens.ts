import { HerdcallError, type TenantId } from "@herdcall/protocol";
import { joinCluster, using } from "../common/cluster.ts";
import type { JsonFlag, LocationFlags } from "../common/flags.ts";
import { note, print, printJson, table } from "../common/output.ts";

interface TokenFlags extends LocationFlags, JsonFlag {
  readonly allTenants?: boolean;
  readonly readOnly?: boolean;
}

/** A token that sees every tenant takes a flag, so that nobody gets one by forgetting the id. */
function ownerOf(id: string | undefined, { allTenants = false }: TokenFlags): TenantId | undefined {
  if (allTenants === (id === undefined)) return id;
  throw new HerdcallError("invalid", "Give either a tenant's id, or --all-tenants for the logins that see everything.");
}

export async function create(id: string | undefined, flags: TokenFlags): Promise<void> {
  const [owner, options] = [ownerOf(id, flags), { readOnly: flags.readOnly }];
  const created = await using(await joinCluster(flags), ({ tenants }) => tenants.createToken(owner, options));
  if (flags.json) return printJson(created);
  print(created.token);
  note(`The token is shown only this once. Its id, for revoking it, is ${created.tokenId}.`);
}

export async function list(id: string | undefined, flags: TokenFlags): Promise<void> {
  const owner = ownerOf(id, flags);
  const tokens = await using(await joinCluster(flags), ({ tenants }) => tenants.tokens(owner));
  if (flags.json) return printJson({ tokens });
  const rows = tokens.map(({ tokenId, readOnly, createdAt }) => [
    tokenId,
    readOnly ? "read-only" : "read and write",
    new Date(createdAt).toISOString(),
  ]);
  print(rows.length === 0 ? "There are no tokens." : table([["TOKEN ID", "ACCESS", "CREATED"], ...rows]));
}

export async function revoke(first: string | undefined, second: string | undefined, flags: TokenFlags): Promise<void> {
  const [id, tokenId] = second === undefined ? [undefined, first] : [first, second];
  if (tokenId === undefined || (id === undefined && !flags.allTenants))
    throw new HerdcallError("invalid", "Give a tenant's id or --all-tenants, and then the token's id.");
  const owner = ownerOf(id, flags);
  await using(await joinCluster(flags), ({ tenants }) => tenants.revokeToken(owner, tokenId));
  if (flags.json) printJson({ tokenId, revoked: true });
  else print(`Revoked token ${tokenId}.`);
}
