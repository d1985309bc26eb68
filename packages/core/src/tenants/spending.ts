// A tenant's spend for a day is one shared value, in which each node keeps its own running total. So a write whose
// outcome is unknown can simply be made again.
import { addresses, errorMessage, nextReset, type Tenant } from "@herdcall/protocol";
import { ASK_TIMEOUT_MS } from "../api/router.ts";
import { oneAtATime } from "../common/concurrency.ts";
import { updateValue } from "../common/values.ts";
import type { Cancel, Store, System } from "../ports/index.ts";
import { keys, readSpend, Spend, totalOf } from "./records.ts";
import type { Standings } from "./standings.ts";

/** Without a cap nothing depends on the figure, so it is stored only this often. */
const STORE_EVERY_MS = 2000;
const KEPT_MS = 2 * 86_400_000;

type Ports = Pick<Store, "values" | "bus"> & System;

interface Total {
  readonly resetsAt: number;
  usd: number;
  storedUsd: number;
  readonly store: () => Promise<Spend>;
}

/** What this node spends for tenants. */
export class Spending {
  readonly #ports: Ports & { readonly nodeId: string };
  readonly #standings: Standings;
  /** By the key of the shared value. */
  readonly #totals = new Map<string, Total>();
  #cancelStoring: Cancel | undefined;

  constructor(ports: Ports & { readonly nodeId: string }, standings: Standings) {
    this.#ports = ports;
    this.#standings = standings;
  }

  /** Answers `spentToday` with what this node has yet to store. */
  serve(): Cancel {
    const { bus, nodeId } = this.#ports;
    return bus.serve(addresses.spend(nodeId), (key) => Promise.resolve(this.#totals.get(String(key))?.usd ?? 0));
  }

  /** Under a cap, every node can see the cost by the time this resolves, unless the store is out of reach. */
  async add(tenant: Tenant, usd: number): Promise<void> {
    const total = this.#totalFor(tenant);
    total.usd += usd;
    this.#storeLater();
    const cap = tenant.maxCostUsdPerDay;
    // A node's first write also tells `spentToday` to ask it.
    if (cap === undefined && total.storedUsd > 0) return;
    const spend = await total.store().catch(this.#warn);
    if (spend && totalOf(spend) >= (cap ?? Infinity)) this.#standings.announceChange(tenant.id);
  }

  /** Never stale. */
  async isOverCap(tenant: Tenant): Promise<boolean> {
    const { values, clock, nodeId } = this.#ports;
    const cap = tenant.maxCostUsdPerDay;
    if (cap === undefined) return false;
    const total = this.#totalFor(tenant);
    const spend = total.usd > total.storedUsd ? await total.store() : await readSpend(values, tenant, clock.now());
    const isOver = totalOf({ ...spend, [nodeId]: total.usd }) >= cap;
    if (isOver) this.#standings.announceChange(tenant.id);
    return isOver;
  }

  /** Stores every total that has grown, and forgets those of past days. */
  async storeAll(): Promise<void> {
    this.#cancelStoring?.();
    this.#cancelStoring = undefined;
    const grown: Total[] = [];
    for (const [key, total] of this.#totals) {
      if (total.usd > total.storedUsd) grown.push(total);
      else if (total.resetsAt <= this.#ports.clock.now()) this.#totals.delete(key);
    }
    await Promise.all(grown.map((total) => total.store().catch(this.#warn)));
  }

  close(): void {
    this.#cancelStoring?.();
    this.#totals.clear();
  }

  #storeLater(): void {
    if (this.#totals.size > 0)
      this.#cancelStoring ??= this.#ports.clock.after(STORE_EVERY_MS, () => void this.storeAll());
  }

  #totalFor(tenant: Tenant): Total {
    const { values, clock, nodeId } = this.#ports;
    const key = keys.spend(tenant, clock.now());
    const store = async (): Promise<Spend> => {
      const { usd } = total;
      const spend = await updateValue(
        values,
        key,
        (stored) => ({ ...Spend.parse(stored ?? {}), [nodeId]: usd }),
        KEPT_MS,
      );
      total.storedUsd = usd;
      return spend;
    };
    const total: Total = this.#totals.get(key) ?? {
      resetsAt: nextReset(clock.now()),
      usd: 0,
      storedUsd: 0,
      store: oneAtATime(store),
    };
    this.#totals.set(key, total);
    return total;
  }

  readonly #warn = (error: unknown): undefined => {
    this.#ports.log.debug({ error: errorMessage(error) }, "could not store a tenant's spend; trying again");
    this.#storeLater();
    return undefined;
  };
}

/** The stored figure, brought up to date by each node that is still running. */
export async function spentToday({ values, bus, clock }: Ports, tenant: Tenant): Promise<number> {
  const now = clock.now();
  const totals = Object.entries(await readSpend(values, tenant, now)).map(async ([nodeId, stored]) => {
    const response = await bus.request(addresses.spend(nodeId), keys.spend(tenant, now), ASK_TIMEOUT_MS);
    return Math.max(stored, response.type === "reply" ? Number(response.body) : 0);
  });
  return (await Promise.all(totals)).reduce((sum, usd) => sum + usd, 0);
}
