import { addressOf, type SessionKey, type TenantId } from "@herdcall/protocol";
import type { SessionPorts } from "../api/service.ts";
import { updateValue } from "../common/values.ts";
import { sleep } from "../common/waiting.ts";
import type { Workspaces } from "../ports/index.ts";
import { keys, readRecord, TenantRecord } from "./records.ts";
import type { AnyScopes } from "./scopes.ts";
import type { Standings } from "./standings.ts";

const ROOTS_AT_ONCE = 64;
const LOOK_AGAIN_MS = 100;

type Ports = SessionPorts & { readonly workspaces: Workspaces };

/** Erases all that a tenant has stored. Every step is safe to repeat, on any node. */
export class TenantEraser {
  readonly #ports: Ports;
  readonly #scopes: AnyScopes;
  readonly #standings: Standings;

  constructor(ports: Ports, scopes: AnyScopes, standings: Standings) {
    this.#ports = ports;
    this.#scopes = scopes;
    this.#standings = standings;
  }

  /** Lists a root session. If its tenant's deletion has begun meanwhile, that may have missed it, so it is purged here. */
  async listRoot(tenant: TenantId, key: SessionKey, tenantCreatedAt: number): Promise<void> {
    const { values } = this.#ports;
    const isCurrent = async (): Promise<boolean> => {
      const record = await readRecord(values, tenant);
      return record?.state === "active" && record.tenant.createdAt === tenantCreatedAt;
    };
    await updateValue(values, keys.root(tenant, addressOf({ key, tenant })), () => key);
    if (!(await isCurrent())) await this.#scopes.of(tenant).router.send(key, { type: "close", purge: true });
  }

  /** Does nothing unless the tenant is being deleted. It stops early if the signal aborts. */
  async erase(id: TenantId, signal: AbortSignal): Promise<void> {
    const { values, files, clock } = this.#ports;
    const record = await readRecord(values, id);
    if (record?.state !== "deleting") return;
    let roots = (await Array.fromAsync(values.list(keys.roots(id)))).map(({ value }) => String(value));
    while ((roots = await this.#purge(id, roots)).length > 0) {
      await sleep(clock, LOOK_AGAIN_MS, signal);
      if (signal.aborted) return;
    }
    await files.eraseTenant(id);
    await Promise.all([values.erase(keys.roots(id)), values.erase(keys.tokens(id))]);

    const { createdAt } = record.tenant;
    const mark = (state: TenantRecord["state"]): Promise<unknown> =>
      updateValue(values, keys.tenant(id), (stored) => {
        const current = TenantRecord.parse(stored);
        if (current.state !== "deleting" || current.tenant.createdAt !== createdAt) return current;
        return { state, tenant: { id, createdAt, weight: 1 }, erasedThrough: createdAt };
      });
    // Each host erases its own workspaces once it sees `erasedThrough`.
    await mark("deleting");
    this.#standings.announceChange(id);
    await this.eraseWorkspaces(id);
    await mark("deleted");
    this.#standings.announceChange(id);
  }

  /** Erases what this host has of one deleted tenant, or of all. */
  async eraseWorkspaces(only?: TenantId): Promise<void> {
    const { workspaces, values } = this.#ports;
    for (const { id, createdAt } of (await workspaces.tenants?.(only)) ?? []) {
      const { erasedThrough = 0 } = (await readRecord(values, id)) ?? {};
      if (createdAt <= erasedThrough) await workspaces.eraseTenant?.({ id, createdAt });
    }
  }

  /** Has each root purged, and returns those that are not gone yet. */
  async #purge(id: TenantId, roots: readonly SessionKey[]): Promise<SessionKey[]> {
    const { router } = this.#scopes.of(id);
    const left: SessionKey[] = [];
    for (let at = 0; at < roots.length; at += ROOTS_AT_ONCE) {
      const purges = roots.slice(at, at + ROOTS_AT_ONCE).map(async (key) => {
        if (!(await router.send(key, { type: "close", purge: true })).gone) left.push(key);
      });
      await Promise.all(purges);
    }
    return left;
  }
}
