import type { Tenant, TenantId } from "@herdcall/protocol";
import type { Spending } from "../tenants/spending.ts";
import type { Standings } from "../tenants/standings.ts";

/** A turn's dealings with its tenant. */
export class Account {
  readonly id: TenantId;
  readonly #standings: Standings;
  readonly #spending: Spending;
  #known: Tenant | undefined;

  constructor(id: TenantId, { standings, spending }: { readonly standings: Standings; readonly spending: Spending }) {
    this.id = id;
    this.#standings = standings;
    this.#spending = spending;
  }

  /** Throws once the tenant is being deleted, which ends the turn. */
  async tenant(): Promise<Tenant> {
    return (this.#known = await this.#standings.tenant(this.id));
  }

  /** Whether every call must have a price, as of the last look at the tenant. */
  get capsCost(): boolean {
    return this.#known?.maxCostUsdPerDay !== undefined;
  }

  async isOverCap(): Promise<boolean> {
    return this.#spending.isOverCap(await this.tenant());
  }

  /** Never fails, since the call that it pays for has still to be committed. */
  async charge(usd: number): Promise<void> {
    const tenant = await this.tenant().catch(() => this.#known);
    if (tenant) await this.#spending.add(tenant, usd);
  }
}
