import { type Access, type Backend, createAccess, type Sessions } from "@herdcall/core";
import { addressOf, HerdcallError, type SessionAddress, type SessionKey, type TenantId } from "@herdcall/protocol";
import type { Fleet } from "./fleet.ts";
import { Process } from "./processes.ts";
import type { World } from "./world.ts";

const PATIENCE_MS = 45_000;
const TRIES = 4;
/** A cluster in memory has no feeds and no status, and no user here asks for them. */
const NO_FEEDS = {} as Pick<Backend, "announceFeed" | "usageFeed" | "status">;

/** A caller inside one tenant, or outside all. */
export interface User {
  readonly tenant: TenantId | undefined;
  at(key: SessionKey): SessionAddress;
  call<Result>(name: string, send: (sessions: Sessions) => Promise<Result>): Promise<Result | undefined>;
}

/** How users reach the cluster. Like an HTTP client, it picks a door at random and repeats a call that it cannot finish. */
export class Caller {
  /** A connection of its own, as the SDK has. */
  readonly direct: Access;
  readonly #world: World;
  readonly #fleet: Fleet;

  constructor(world: World, fleet: Fleet) {
    this.#world = world;
    this.#fleet = fleet;
    const { connection, system } = new Process(world, "client", fleet.onAwait);
    this.direct = createAccess({ ...connection, ...system, ...NO_FEEDS });
  }

  within(tenant: TenantId | undefined): User {
    return { tenant, at: (key) => addressOf({ key, tenant }), call: (name, send) => this.call(name, send, tenant) };
  }

  /** Undefined when the call was refused, or never got through. */
  async call<Result>(
    name: string,
    send: (sessions: Sessions) => Promise<Result>,
    tenant?: TenantId,
  ): Promise<Result | undefined> {
    const { dice, clock, trace } = this.#world;
    for (let attempt = 1; attempt <= TRIES; attempt++) {
      const node = dice.chance(0.6) ? dice.pick([...this.#fleet.nodes]) : undefined;
      const { sessions } = (node?.host.access(NO_FEEDS) ?? this.direct).as({ tenant });
      trace?.add("client", `${name}${tenant ? ` in ${tenant}` : ""} through ${node?.id ?? "its own connection"}`);
      try {
        const result = await new Promise<Result>((resolve, reject) => {
          clock.after(PATIENCE_MS, () => reject(new HerdcallError("unavailable", "The node did not answer.")));
          (node?.clock ?? clock).after(0, () => void send(sessions).then(resolve, reject));
        });
        trace?.add("client", `${name} is answered ${JSON.stringify(result)}`);
        return result;
      } catch (error) {
        if (!(error instanceof HerdcallError)) throw error;
        trace?.add("client", `${name} fails: ${error.message}`);
        if (!error.retryable) break;
      }
    }
    return undefined;
  }
}
