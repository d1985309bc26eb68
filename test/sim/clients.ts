import type { Sessions } from "@herdcall/core";
import type { RunSpec, SessionKey } from "@herdcall/protocol";
import type { AcknowledgedStop } from "../checker/index.ts";
import { runBatch } from "./batches.ts";
import type { Caller } from "./caller.ts";
import type { ActionKind } from "./scenario.ts";
import type { Script } from "./script.ts";
import type { World } from "./world.ts";

const ROUTE = { channel: "chat", accountId: "work", to: "C1", threadId: "17.02" };

/** Users of the cluster. */
export class Clients {
  readonly #world: World;
  readonly #script: Script;
  readonly #caller: Caller;

  constructor(world: World, script: Script, caller: Caller) {
    this.#world = world;
    this.#script = script;
    this.#caller = caller;
  }

  start(): void {
    const { dice, scenario } = this.#world;
    this.#begin(dice.pick(["spawn", "spawn", "message"]), 0);
    const spanMs = dice.pick([100, 500, 500 + scenario.callMs * 4]);
    for (const action of scenario.actions) this.#begin(action, dice.int(0, spanMs));
    for (let count = 0; count < scenario.batches; count++) this.#begin("batch", dice.ms(spanMs));
    // Waits and batches outlast the span, so some users act while those go on.
    for (const action of scenario.lateActions) this.#begin(action, dice.ms(30_000));
  }

  #begin(action: ActionKind | "batch", delayMs: number): void {
    const world = this.#world;
    world.later(delayMs, () => world.attend(action, this.#act(action, world.name("c"))));
  }

  async #act(action: ActionKind | "batch", id: string): Promise<void> {
    const { dice, seen, specs, scenario } = this.#world;
    const { root } = scenario;
    const run: RunSpec | undefined = dice.pick([...specs.values()]);
    const requester = run?.ancestors.at(-1)!.key ?? root;
    const session = run && dice.chance(0.3) ? run.sessionKey : root;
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
        await this.#caller.call(`${id} spawn`, async (sessions) => {
          const result = await sessions.spawn(root, params, { id, route });
          if (result.status === "accepted") seen.accepted.push({ label: id, runId: result.runId });
          return result;
        });
        return;
      }
      case "batch":
        return runBatch(this.#world, this.#script, this.#caller, id, route);
      case "message":
        if (
          await this.#caller.call(`${id} message`, (sessions) => sessions.message(root, text, { id, route, metadata }))
        ) {
          seen.texts.push({ key: root, text });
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
        const steered = await this.#caller.call(`${id} steer ${target}`, (sessions) =>
          sessions.steer(requester, target, text, { id, route }),
        );
        if (steered?.newRun) seen.accepted.push({ label: steered.label, runId: steered.runId });
        return;
      }
      case "delete": {
        const purge = dice.chance(0.3);
        const deletion = { key: session, purge, sentAt: this.#world.clock.now(), acknowledged: false };
        seen.deletes.push(deletion);
        await this.#caller.call(`${id} ${purge ? "purge" : "delete"} ${session}`, async (sessions) => {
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
    if (await this.#caller.call(name, send)) seen.stops.push({ key, target, sentAt, acknowledgedAt: clock.now() });
  }
}
