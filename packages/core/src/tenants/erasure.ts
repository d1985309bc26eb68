import { type SessionKey, type TenantId } from "@herdcall/protocol";
import type { SessionPorts } from "../api/service.ts";
import { inGroups } from "../common/concurrency.ts";
import { updateValue } from "../common/values.ts";
import { sleep } from "../common/waiting.ts";
import type { Workspaces } from "../ports/index.ts";
import { isDueAgain, keys, readRecord, TenantRecord } from "./records.ts";
import type { AnyScopes } from "./scopes.ts";
import type { Standings } from "./standings.ts";

const ROOTS_AT_ONCE = 64;
const LOOK_AGAIN_MS = 100;
export const ERASE_AGAIN_MS = 300_000;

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

  /** Does nothing unless the tenant is being deleted, or is due to be erased again. It stops early if the signal aborts. */
  async erase(id: TenantId, signal: AbortSignal): Promise<void> {
    const { values, files, clock } = this.#ports;
    let record = await readRecord(values, id);
    // While it is marked, no new tenant can take the id and lose its own data.
    if (isDueAgain(record, clock.now()))
      record = await updateValue(values, keys.tenant(id), (stored): TenantRecord => {
        const current = TenantRecord.parse(stored);
        return isDueAgain(current, clock.now()) ? { ...current, state: "deleting" } : current;
      });
    if (record?.state !== "deleting") return;
    const { createdAt } = record.tenant;
    // While this node was frozen or cut off, another may have finished, and the id may be a new tenant's by now.
    const isStillDue = async (): Promise<boolean> => {
      const current = await readRecord(values, id);
      return !signal.aborted && current?.state === "deleting" && current.tenant.createdAt === createdAt;
    };
    let roots = (await Array.fromAsync(values.list(keys.roots(id)))).map(({ value }) => String(value));
    while ((await isStillDue()) && (roots = await this.#purge(id, roots)).length > 0)
      await sleep(clock, LOOK_AGAIN_MS, signal);
    if (!(await isStillDue())) return;
    await files.eraseTenant(id);
    if (!(await isStillDue())) return;
    await Promise.all([keys.roots(id), keys.tokens(id), keys.seats(id)].map((prefix) => values.erase(prefix)));

    const mark = (state: TenantRecord["state"]): Promise<unknown> =>
      updateValue(values, keys.tenant(id), (stored) => {
        const current = TenantRecord.parse(stored);
        if (current.state !== "deleting" || current.tenant.createdAt !== createdAt) return current;
        const next = current.eraseAgainAt === undefined ? clock.now() + ERASE_AGAIN_MS : undefined;
        const eraseAgainAt = state === "deleted" ? next : current.eraseAgainAt;
        return { state, tenant: { id, createdAt, weight: 1 }, erasedThrough: createdAt, eraseAgainAt };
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
    const answers = await inGroups(roots, ROOTS_AT_ONCE, (key) => router.send(key, { type: "close", purge: true }));
    return roots.filter((_, i) => !answers[i]?.gone);
  }
}
