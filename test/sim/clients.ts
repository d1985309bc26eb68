import { createSessions, type Sessions } from "@herdcall/core";
import { HerdcallError, type RunSpec, type SessionKey } from "@herdcall/protocol";
import type { AcknowledgedStop } from "../checker/index.ts";
import type { Fleet } from "./fleet.ts";
import { Process } from "./processes.ts";
import type { ActionKind } from "./scenario.ts";
import type { Script } from "./script.ts";
import type { World } from "./world.ts";

const ROOT = "agent:main:main";
const ROUTE = { channel: "chat", accountId: "work", to: "C1", threadId: "17.02" };
const PATIENCE_MS = 45_000;
const TRIES = 4;

/** Users of the cluster. Like an HTTP client, each picks a door at random and repeats a call that it cannot finish. */
export class Clients {
  /** A connection of its own, as the SDK has. */
  readonly direct: Sessions;
  readonly #world: World;
  readonly #script: Script;
  readonly #fleet: Fleet;

  constructor(world: World, script: Script, fleet: Fleet) {
    this.#world = world;
    this.#script = script;
    this.#fleet = fleet;
    const { connection, system } = new Process(world, "client", fleet.onAwait);
    this.direct = createSessions({ ...connection, ...system });

    const { dice, scenario } = world;
    this.#begin(dice.pick(["spawn", "spawn", "message"]), 0);
    const spanMs = dice.pick([100, 500, 500 + scenario.callMs * 4]);
    for (const action of scenario.actions) this.#begin(action, dice.int(0, spanMs));
  }

  #begin(action: ActionKind, delayMs: number): void {
    const world = this.#world;
    world.later(delayMs, () => {
      world.pending++;
      this.#act(action, world.name("c"))
        .catch((error: Error) => world.errors.push(`${action} failed with ${error.stack}`))
        .finally(() => world.pending--);
    });
  }

  async #act(action: ActionKind, id: string): Promise<void> {
    const { dice, seen, specs } = this.#world;
    const run: RunSpec | undefined = dice.pick([...specs.values()]);
    const requester = run?.ancestors.at(-1)!.key ?? ROOT;
    const session = run && dice.chance(0.3) ? run.sessionKey : ROOT;
    const route = dice.chance(0.5) ? ROUTE : undefined;
    const metadata = dice.pick([undefined, undefined, { customer: 1 }, { customer: 2 }]);
    const text = `Mind ${id}.`;

    switch (action) {
      case "spawn": {
        const params = {
          ...this.#script.spawnParams(id),
          metadata,
          notify: dice.pick(["turn", "post", "none"] as const),
        };
        await this.#call(`${id} spawn`, async (sessions) => {
          const result = await sessions.spawn(ROOT, params, { id, route });
          if (result.status === "accepted") seen.accepted.push({ label: id, runId: result.runId });
          return result;
        });
        return;
      }
      case "message":
        if (await this.#call(`${id} message`, (sessions) => sessions.message(ROOT, text, { id, route, metadata }))) {
          seen.texts.push({ key: ROOT, text });
        }
        return;
      case "stop":
        return this.#stop(`${id} stop ${session}`, session, "session", (sessions) => sessions.stop(session, { id }));
      case "kill": {
        const target = run && dice.chance(0.7) ? run.runId : "all";
        return this.#stop(
          `${id} kill ${target}`,
          requester,
          target === "all" ? "children" : { runId: target },
          (sessions) => sessions.kill(requester, target, { id }),
        );
      }
      case "steer": {
        const target = run?.runId ?? "last";
        const steered = await this.#call(`${id} steer ${target}`, (sessions) =>
          sessions.steer(requester, target, text, { id, route }),
        );
        if (steered?.newRun) seen.accepted.push({ label: steered.label, runId: steered.runId });
        return;
      }
      case "delete": {
        const purge = dice.chance(0.3);
        const deletion = { key: session, purge, sentAt: this.#world.clock.now(), acknowledged: false };
        seen.deletes.push(deletion);
        await this.#call(`${id} ${purge ? "purge" : "delete"} ${session}`, async (sessions) => {
          await sessions.delete(session, { purge });
          deletion.acknowledged = true;
        });
      }
    }
  }

  async #stop(
    name: string,
    key: SessionKey,
    target: AcknowledgedStop["target"],
    send: (sessions: Sessions) => Promise<object>,
  ): Promise<void> {
    const { clock, seen } = this.#world;
    const sentAt = clock.now();
    if (await this.#call(name, send)) seen.stops.push({ key, target, sentAt, acknowledgedAt: clock.now() });
  }

  /** Undefined when the call was refused, or never got through. */
  async #call<Result>(name: string, send: (sessions: Sessions) => Promise<Result>): Promise<Result | undefined> {
    const { dice, clock, trace } = this.#world;
    for (let attempt = 1; attempt <= TRIES; attempt++) {
      const node = dice.chance(0.6) ? dice.pick([...this.#fleet.nodes]) : undefined;
      trace?.add("client", `${name} through ${node?.id ?? "its own connection"}`);
      try {
        const result = await new Promise<Result>((resolve, reject) => {
          clock.after(PATIENCE_MS, () => reject(new HerdcallError("unavailable", "The node did not answer.")));
          (node?.clock ?? clock).after(0, () => void send(node?.host.sessions ?? this.direct).then(resolve, reject));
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
