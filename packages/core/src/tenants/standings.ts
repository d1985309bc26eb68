import { addresses, nextReset, type Tenant, type TenantId } from "@herdcall/protocol";
import { type Standing, unknownTenant } from "../common/standing.ts";
import type { Store, System } from "../ports/index.ts";
import { Recent } from "./recent.ts";
import { readRecord, readSpend, totalOf } from "./records.ts";

type Ports = Pick<Store, "values" | "bus"> & Pick<System, "clock">;

/** A node is told of each change and then reads again at once, so otherwise it need read only in case that was missed. */
export const TOLD_STANDING_MS = 5000;

/** How each tenant stands, as of at most `freshMs` ago: by default, a second. */
export class Standings {
  readonly #ports: Ports;
  readonly #recent: Recent<Standing>;

  constructor(ports: Ports, freshMs?: number) {
    this.#ports = ports;
    this.#recent = new Recent(
      ports.clock,
      (id) => this.#read(id),
      ({ tenant }) => tenant !== undefined,
      freshMs,
    );
  }

  of(id: TenantId): Promise<Standing> {
    return this.#recent.get(id);
  }

  /** Throws `not_found` for an unknown one. */
  async tenant(id: TenantId): Promise<Tenant> {
    const { tenant } = await this.of(id);
    if (!tenant) throw unknownTenant(id);
    return tenant;
  }

  forget(id: TenantId): void {
    this.#recent.forget(id);
  }

  /** Has every node read the tenant again. */
  announceChange(id: TenantId): void {
    this.forget(id);
    this.#ports.bus.publish(addresses.tenantChanged, id);
  }

  async #read(id: TenantId): Promise<Standing> {
    const { values, clock } = this.#ports;
    const record = await readRecord(values, id);
    if (record?.state !== "active") return { isDeleting: record?.state === "deleting" };
    const [{ tenant }, now] = [record, clock.now()];
    const cap = tenant.maxCostUsdPerDay;
    const isOver = cap !== undefined && totalOf(await readSpend(values, tenant, now)) >= cap;
    return { tenant, overCapUntil: isOver ? nextReset(now) : undefined };
  }
}
