import { z } from "zod";
import { Route } from "./spawn.ts";

const names = z.array(z.string().min(1).max(256)).max(1000);

const settings = {
  weight: z.number().min(0.001).max(1_000_000).describe("Its share of a busy lane, against other tenants'. Default: 1"),
  maxConcurrent: z.int().min(1).max(10_000).describe("How many of its turns run at once, in both lanes together"),
  maxCostUsdPerDay: z.number().min(0).describe("What it may spend in one day, by UTC"),
  agents: names.describe('The agents that it may use, or "*". Default: the default agent'),
  models: names.describe("Models that it may name besides those configured for its agents, as references or * globs"),
  mcpServers: names.describe('The MCP servers whose tools it gets, or "*". Default: none'),
  unsandboxedExec: z.boolean().describe("Whether it gets exec on a host that has no sandbox. Default: false"),
  routes: z
    .array(Route.pick({ channel: true, accountId: true, to: true }).strict())
    .max(1000)
    .describe('The chats and webhooks that it may name as a route. A "to" of "*" is any. Default: none'),
};

export const TenantSettings = z.strictObject(settings).partial();
export type TenantSettings = z.infer<typeof TenantSettings>;

/** A key that is left out stays as it is, and `null` puts it back to its default. */
export const TenantChange = z
  .strictObject({
    weight: settings.weight.nullable(),
    maxConcurrent: settings.maxConcurrent.nullable(),
    maxCostUsdPerDay: settings.maxCostUsdPerDay.nullable(),
    agents: settings.agents.nullable(),
    models: settings.models.nullable(),
    mcpServers: settings.mcpServers.nullable(),
    unsandboxedExec: settings.unsandboxedExec.nullable(),
    routes: settings.routes.nullable(),
  })
  .partial();
export type TenantChange = z.infer<typeof TenantChange>;

/** An id can be used again after a deletion. `createdAt` tells the two tenants apart. */
export const Tenant = z.object({ id: z.string(), createdAt: z.number(), ...TenantSettings.shape, weight: z.number() });
export type Tenant = z.infer<typeof Tenant>;

export const TenantView = Tenant.extend({
  spentTodayUsd: z.number(),
  /** When the day's spend begins again from 0. */
  resetsAt: z.number(),
});
export type TenantView = z.infer<typeof TenantView>;

export const TokenOptions = z.strictObject({ readOnly: z.boolean().optional() });
export type TokenOptions = z.infer<typeof TokenOptions>;

export const TokenView = z.object({ tokenId: z.string(), readOnly: z.boolean(), createdAt: z.number() });
export type TokenView = z.infer<typeof TokenView>;

/** The only time that the token itself is shown. */
export const NewToken = TokenView.extend({ token: z.string() });
export type NewToken = z.infer<typeof NewToken>;

const DAY_MS = 86_400_000;

/** The next midnight, by UTC. */
export function nextReset(now: number): number {
  return (Math.floor(now / DAY_MS) + 1) * DAY_MS;
}
