import { setTimeout as sleep } from "node:timers/promises";
import type { Sessions } from "@herdcall/core";
import { HerdcallError, type SessionKey, type SpawnParams } from "@herdcall/protocol";
import type { AcknowledgedStop, Deletion, Observations } from "../checker/index.ts";
import { Dice } from "../sim/dice.ts";
import { type Cluster, until } from "./cluster.ts";
import { makePlan, spawnParams, textOfPlan } from "./plan.ts";

const JOBS_PER_ROOT = 8;
const PATIENCE_MS = 90_000;

/** Users who spawn, talk, stop and delete, and who repeat a command under its id until it is answered. */
export class Workload {
  readonly seen: Pick<Observations, "accepted" | "texts" | "stops" | "deletes"> = {
    accepted: [],
    texts: [],
    stops: [],
    deletes: [],
  };
  readonly errors: string[] = [];
  /** No job begins once the cluster has had this many runs. */
  allowance = 0;
  readonly #cluster: Cluster;
  readonly #sessions: Sessions;
  readonly #users: Promise<void>[];
  #over = false;

  constructor(cluster: Cluster, seed: number, users: number) {
    this.#cluster = cluster;
    this.#sessions = cluster.client.sessions;
    this.#users = Array.from({ length: users }, (_, user) =>
      this.#use(`u${user}`, new Dice(seed * 1000 + user)).catch((error: Error) => void this.errors.push(error.message)),
    );
  }

  /** Resolves once the jobs under way are done. */
  async finish(): Promise<void> {
    this.#over = true;
    await Promise.all(this.#users);
  }

  async #use(user: string, dice: Dice): Promise<void> {
    for (let job = 0; ; job++) {
      await until(() => this.#over || this.#cluster.counts.spawned < this.allowance, Infinity);
      if (this.#over) return;
      const key = `agent:main:${user}-${Math.floor(job / JOBS_PER_ROOT)}`;
      const id = `${user}-${job}`;
      const runId = dice.chance(0.9) ? await this.#spawn(key, id, dice) : await this.#message(key, id, dice);
      if (dice.chance(0.15)) {
        await sleep(dice.int(0, 400));
        await this.#stop(key, id, runId && dice.chance(0.5) ? { runId } : dice.pick(["session", "children"] as const));
      }
      if ((job + 1) % JOBS_PER_ROOT === 0 && dice.chance(0.4)) await this.#delete(key, dice.chance(0.3));
      else await this.#persist(`${key} is not done`, () => this.#waitFor(key));
    }
  }

  async #spawn(key: SessionKey, label: string, dice: Dice): Promise<string> {
    const params: SpawnParams = {
      ...spawnParams(label, makePlan(dice, 1)),
      notify: dice.chance(0.15) ? "turn" : "none",
    };
    const result = await this.#persist(`spawn ${label}`, () => this.#sessions.spawn(key, params, { id: label }));
    if (result.status !== "accepted") throw new Error(`The spawn of ${label} was refused: ${result.error}`);
    this.seen.accepted.push({ label, runId: result.runId });
    return result.runId;
  }

  async #message(key: SessionKey, id: string, dice: Dice): Promise<undefined> {
    const text = textOfPlan(id, makePlan(dice, 0));
    await this.#persist(`message ${id}`, () => this.#sessions.message(key, text, { id }));
    this.seen.texts.push({ key, text });
  }

  async #stop(key: SessionKey, job: string, target: AcknowledgedStop["target"]): Promise<void> {
    const options = { id: `${job}-stop` };
    const sentAt = Date.now();
    await this.#persist(`stop ${job}`, () =>
      target === "session"
        ? this.#sessions.stop(key, options)
        : this.#sessions.kill(key, target === "children" ? "all" : target.runId, options),
    );
    this.seen.stops.push({ key, target, sentAt, acknowledgedAt: Date.now() });
  }

  async #delete(key: SessionKey, purge: boolean): Promise<void> {
    const deletion: Deletion = { key, purge, sentAt: Date.now(), acknowledged: false };
    this.seen.deletes.push(deletion);
    await this.#persist(`delete ${key}`, () => this.#sessions.delete(key, { purge }));
    deletion.acknowledged = true;
  }

  async #waitFor(key: SessionKey): Promise<void> {
    const session = await this.#sessions.inspect(key, { waitMs: 5000 });
    if (session?.busy) throw new HerdcallError("busy", `Its runs are ${session.activeRunIds.join(", ")}.`);
  }

  async #persist<T>(what: string, command: () => Promise<T>): Promise<T> {
    const deadline = Date.now() + PATIENCE_MS;
    for (;;) {
      try {
        return await command();
      } catch (error) {
        const passing = error instanceof HerdcallError && (error.retryable || error.code === "store_full");
        if (!passing || Date.now() > deadline) throw new Error(`${what}: ${String(error)}`, { cause: error });
        await sleep(200);
      }
    }
  }
}
