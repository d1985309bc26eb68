import { createInterface } from "node:readline/promises";
import { formatCost } from "@herdcall/core";
import { HerdcallError, type TenantView } from "@herdcall/protocol";
import { joinCluster, using } from "../common/cluster.ts";
import type { JsonFlag, LocationFlags } from "../common/flags.ts";
import { print, printJson, table } from "../common/output.ts";
import { type SettingFlags, changeOf, describeSetting, settingRows } from "./settings.ts";

type Flags = LocationFlags & JsonFlag;

export async function list(flags: Flags): Promise<void> {
  const tenants = await using(await joinCluster(flags), (cluster) => cluster.tenants.list());
  if (flags.json) return printJson({ tenants });
  if (tenants.length === 0) return print("There are no tenants. Create one with: herdcall tenants set <id>");
  const rows = tenants.map((tenant) => [
    tenant.id,
    ...(["weight", "maxConcurrent", "maxCostUsdPerDay"] as const).map((name) => describeSetting(tenant, name)),
    formatCost(tenant.spentTodayUsd),
  ]);
  print(table([["TENANT", "WEIGHT", "AT ONCE", "USD A DAY", "SPENT TODAY"], ...rows]));
}

export async function show(id: string, flags: Flags): Promise<void> {
  printTenant(await using(await joinCluster(flags), ({ tenants }) => tenants.get(id)), flags);
}

export async function set(id: string, flags: Flags & SettingFlags): Promise<void> {
  const change = changeOf(flags);
  printTenant(await using(await joinCluster(flags), ({ tenants }) => tenants.put(id, change)), flags);
}

export async function remove(id: string, flags: Flags & { readonly yes?: boolean }): Promise<void> {
  await using(await joinCluster(flags), async ({ tenants }) => {
    if (!flags.yes) await confirmDeletion(id);
    await tenants.delete(id);
    if (flags.json) printJson({ id, deleted: true });
    else print(`Deleted tenant ${id}.`);
  });
}

async function confirmDeletion(id: string): Promise<void> {
  const warning = "This stops the tenant's work, and erases its sessions, files, workspaces and tokens for good.";
  if (!process.stdin.isTTY || !process.stderr.isTTY)
    throw new HerdcallError("invalid", `${warning} There is no terminal to ask on, so confirm it with --yes.`);
  const terminal = createInterface(process.stdin, process.stderr);
  // Ctrl-C and Ctrl-D reject the question.
  const answer = await terminal.question(`${warning}\nType its id to confirm › `).catch(() => "");
  terminal.close();
  if (answer.trim() !== id) throw new HerdcallError("invalid", "That is not the tenant's id, so nothing was deleted.");
}

function printTenant(tenant: TenantView, flags: JsonFlag): void {
  if (flags.json) return printJson(tenant);
  const spent = `${formatCost(tenant.spentTodayUsd)} in the day that ends ${new Date(tenant.resetsAt).toISOString()}`;
  print(`Tenant ${tenant.id} has spent ${spent}.\n\n${table(settingRows(tenant))}`);
}
