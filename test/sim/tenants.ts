// The operator, who creates tenants, raises their caps and deletes them.
import { backlogLengths } from "@herdcall/core";
import { HerdcallError, messagesOf, splitAddress } from "@herdcall/protocol";
import { ERASE_AGAIN_MS } from "../../packages/core/src/tenants/erasure.ts";
import { keys } from "../../packages/core/src/tenants/records.ts";
import type { Observations, SeenTenant } from "../checker/index.ts";
import type { Caller } from "./caller.ts";
import type { Clients } from "./clients.ts";
import type { TenantPlan } from "./scenario.ts";
import type { World } from "./world.ts";

const TRIES = 100;

export function runTenants(world: World, caller: Caller, clients: Clients): void {
  const { clock, scenario, seen, trace } = world;
  const { tenants } = caller.direct.as({});

  /** One try at a time, so that no straggler undoes a later change. */
  async function insist(name: string, change: () => Promise<unknown>): Promise<number> {
    for (let tries = 0; tries < TRIES; tries++) {
      trace?.add("client", name);
      try {
        await change();
        return clock.now();
      } catch (error) {
        if (!(error instanceof HerdcallError) || !(error.retryable || error.code === "store_full")) throw error;
        await world.sleep(2000);
      }
    }
    return Infinity;
  }

  async function run({ id, weight, maxConcurrent, cap, deletedAfterMs }: TenantPlan): Promise<void> {
    await world.sleep(scenario.tenantsAfterMs);
    const routes = [{ channel: "chat", accountId: "work", to: "*" }];
    const settings = { weight, maxConcurrent, maxCostUsdPerDay: cap?.usd, agents: ["*"], routes };
    await insist(`creates ${id}`, () => tenants.put(id, settings));
    const tenant: SeenTenant = { id, maxConcurrent };
    seen.tenants.push(tenant);
    clients.welcome(id);
    if (cap) {
      await world.sleep(cap.raisedAfterMs);
      const raisedFrom = clock.now();
      const raisedBy = await insist(`raises the cap of ${id}`, () => tenants.put(id, { maxCostUsdPerDay: 1e6 }));
      tenant.cap = { usd: cap.usd, raisedFrom, raisedBy };
    }
    if (deletedAfterMs === undefined) return;
    await world.sleep(deletedAfterMs);
    clients.raceDeletion(id);
    await world.sleep(world.dice.ms(50));
    tenant.deletion = { sentAt: clock.now(), acknowledgedAt: Infinity };
    tenant.deletion.acknowledgedAt = await insist(`deletes ${id}`, () => tenants.delete(id));
    // The scheduler looks about once a minute for a tenant to erase again.
    await world.sleep(ERASE_AGAIN_MS + 70_000);
  }

  for (const plan of scenario.tenants) world.attend(`the tenant ${plan.id}`, run(plan));
}

/** Has each limited tenant, and then the sub-agent lane, take all its seats at once. A leaked one makes a turn wait. */
export async function useEveryShare(world: World, caller: Caller, runOut: () => Promise<void>): Promise<void> {
  const { scenario, seen } = world;
  async function probe(count: number, send: (key: string) => Promise<unknown>): Promise<void> {
    const sent = Array.from({ length: count }, (_, index) => send(`agent:runner:probe${index}`));
    world.attend("a probe", Promise.all(sent));
    await runOut();
  }
  world.isProbing = true;
  for (const { id, maxConcurrent, deletion } of seen.tenants) {
    const { sessions } = caller.direct.as({ tenant: id });
    if (maxConcurrent && !deletion) await probe(maxConcurrent, (key) => sessions.message(key, "Hold on."));
  }
  const { sessions } = caller.direct.as({});
  await probe(scenario.quota, (key) =>
    sessions.spawn(key, { task: "Hold on.", label: world.name("c"), notify: "none", cleanup: "delete" }),
  );
}

/** Reads the store itself, as a deleted tenant's operations answer nothing. */
export async function surveyTenants({
  cluster,
  seen,
}: World): Promise<Pick<Observations["end"], "backlog" | "belongings">> {
  const { values } = cluster.connect("survey");
  const { main, subagent } = await backlogLengths(values);
  const hasText = (address: string): boolean =>
    cluster.log(address).some((stored) => stored.type === "entry" && messagesOf(stored.entry).length > 0);
  const belongings = [
    ...cluster.files().map(({ fileId, tenant }) => ({ tenant, name: `the file ${fileId}` })),
    ...cluster
      .keys()
      .filter(hasText)
      .map((address) => ({ tenant: splitAddress(address).tenant, name: `the log of ${address}` })),
  ];
  for (const { id: tenant } of seen.tenants) {
    for (const prefix of [keys.roots(tenant), keys.seats(tenant)])
      for await (const { key } of values.list(prefix)) belongings.push({ tenant, name: `the value ${key}` });
  }
  return { backlog: main + subagent, belongings };
}
