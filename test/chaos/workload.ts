import { setTimeout as sleep } from "node:timers/promises";
import type { Sessions } from "@herdcall/core";
import {
  addressOf,
  type Approval,
  type BatchParams,
  HerdcallError,
  type SessionAddress,
  type SessionKey,
  type SpawnParams,
  type TenantId,
} from "@herdcall/protocol";
import type { AcceptedBatch, AcknowledgedStop, Deletion, Observations } from "../checker/index.ts";
import { OUTPUT_SCHEMA, readPage, recordBatch, recordRetry } from "../sim/batches.ts";
import { Dice } from "../sim/dice.ts";
import { listApprovals, sendDecision } from "../sim/people.ts";
import { type Cluster, until } from "./cluster.ts";
import { makePlan, spawnParams, TENANTS, textOfPlan } from "./plan.ts";

const JOBS_PER_ROOT = 8;
// A deep tree of the tenant with a `maxConcurrent` queues for each of its turns, and can take over 90 s.
const PATIENCE_MS = 180_000;
const LIST_EVERY_MS = 150;

/** A root session, with the operations of its tenant. */
interface Root {
  readonly key: SessionKey;
  readonly tenant: TenantId | undefined;
  readonly address: SessionAddress;
  readonly sessions: Sessions;
}

/** Users who spawn, talk, start batches, decide, stop and delete, and who repeat a command under its id until it is answered. */
export class Workload {
  readonly seen: Pick<
    Observations,
    "accepted" | "texts" | "stops" | "deletes" | "decisions" | "approvalLists" | "batches"
  > = {
    accepted: [],
    texts: [],
    stops: [],
    deletes: [],
    decisions: [],
    approvalLists: [],
    batches: [],
  };
  readonly errors: string[] = [];
  /** No job begins once the cluster has had this many runs. */
  allowance = 0;
  readonly #cluster: Cluster;
  /** The operator's, who reads, retries and decides for all tenants by id. */
  readonly #sessions: Sessions;
  readonly #users: Promise<void>[];
  readonly #people: Promise<void>;
  #over = false;
  #jobsAreDone = false;

  constructor(cluster: Cluster, seed: number, users: number) {
    this.#cluster = cluster;
    this.#sessions = cluster.client.sessions;
    const jobs = Array.from({ length: users }, (_, user) => this.#use(user, new Dice(seed * 1000 + user)));
    this.#users = jobs.map((job) => this.#noted(job));
    this.#people = this.#noted(this.#answerApprovals(new Dice(seed * 1000 + users)));
  }

  /** Resolves once the jobs under way are done. */
  async finish(): Promise<void> {
    this.#over = true;
    await Promise.all(this.#users);
    this.#jobsAreDone = true;
    await this.#people;
  }

  #noted(work: Promise<void>): Promise<void> {
    return work.catch((error: Error) => void this.errors.push(error.message));
  }

  /** An approval gets no decision, one, or several at once, which may agree or not. */
  async #answerApprovals(dice: Dice): Promise<void> {
    const known = new Set<string>();
    const sending: Promise<void>[] = [];
    const decide = ({ approvalId, arguments: shown }: Approval): Promise<void> => {
      const by = `person${this.seen.decisions.length}`;
      const decision = { approvalId, shown, approve: dice.chance(0.75), by };
      this.seen.decisions.push(decision);
      return this.#persist(`decide ${approvalId}`, () => sendDecision(this.#sessions, decision));
    };
    for (; !this.#jobsAreDone; await sleep(LIST_EVERY_MS)) {
      const open = await this.#persist("list approvals", () => listApprovals(this.#sessions, this.seen, Date.now));
      for (const approval of open.filter(({ approvalId }) => !known.has(approvalId))) {
        known.add(approval.approvalId);
        const count = dice.chance(0.1) ? 0 : dice.pick([1, 1, 2, 3]);
        sending.push(...Array.from({ length: count }, () => this.#noted(decide(approval))));
      }
    }
    await Promise.all(sending);
  }

  async #use(user: number, dice: Dice): Promise<void> {
    const tenant = TENANTS[user % (TENANTS.length + 1)]?.id;
    const { sessions } = this.#cluster.client.access.as({ tenant });
    for (let job = 0; ; job++) {
      await until(() => this.#over || this.#cluster.counts.spawned < this.allowance, Infinity);
      if (this.#over) return;
      const key = `agent:main:u${Math.floor(user / (TENANTS.length + 1))}-${Math.floor(job / JOBS_PER_ROOT)}`;
      const root = { key, tenant, address: addressOf({ key, tenant }), sessions };
      const id = `u${user}-${job}`;
      const batch = dice.chance(0.08) ? await this.#batch(root, id, dice) : undefined;
      const reading = batch && this.#noted(this.#read(batch, dice.int(1, 4), dice.pick([0, 0, 700])));
      const runId =
        batch?.runId ?? (await (dice.chance(0.9) ? this.#spawn(root, id, dice) : this.#message(root, id, dice)));
      if (dice.chance(0.15)) {
        await sleep(dice.int(0, 400));
        await this.#stop(root, id, runId && dice.chance(0.5) ? { runId } : dice.pick(["session", "children"] as const));
      }
      const isLast = (job + 1) % JOBS_PER_ROOT === 0;
      if (isLast && dice.chance(0.4)) await this.#delete(root, key, dice.chance(0.3));
      else await this.#persist(`${root.address} is not done`, () => this.#waitFor(root));
      await reading;
      if (batch && !isLast) await this.#followUp(root, batch, dice);
    }
  }

  async #batch({ key, tenant, sessions }: Root, id: string, dice: Dice): Promise<AcceptedBatch> {
    const file = { name: `${id}.txt`, type: "text/plain", bytes: Buffer.from(id) };
    const { fileId } = await this.#persist(`upload ${id}`, () => sessions.upload(file));
    const tasks = Array.from({ length: dice.int(2, 8) }, (_, index) => ({
      ...spawnParams(`${id}.${index}`, makePlan(dice, 2)),
      attachments: dice.chance(0.3) ? [fileId] : undefined,
    }));
    const params: BatchParams = {
      tasks,
      label: id,
      concurrency: dice.int(1, 4),
      until: dice.chance(0.2) ? dice.int(1, tasks.length) : undefined,
      ...(dice.chance(0.3) && { defaults: { outputSchema: OUTPUT_SCHEMA } }),
      ...(dice.chance(0.15) && { maxTokens: dice.int(200, 800) }),
    };
    const { runId } = await this.#persist(`batch ${id}`, () => sessions.batch(key, params, { id }));
    this.seen.accepted.push({ label: id, runId, tenant });
    return recordBatch(this.seen, params, runId);
  }

  /** With pauses, the reader is overtaken by the archiving. */
  async #read(batch: AcceptedBatch, limit: number, pauseMs: number): Promise<void> {
    const deadline = Date.now() + 2 * PATIENCE_MS;
    for (let after: string | undefined; batch.reading === "open" && Date.now() < deadline; await sleep(pauseMs)) {
      const options = { after, limit, waitMs: 5000 };
      const page = await this.#persist(`read ${batch.runId}`, () => readPage(this.#sessions, batch, options));
      batch.read.push(...page.read);
      [batch.reading, after] = [page.reading, page.cursor];
    }
  }

  /** Retries a batch if it has anything left to run, and may purge it. */
  async #followUp(root: Root, batch: AcceptedBatch, dice: Dice): Promise<void> {
    const { runId, labels, until: enough = labels.length, read } = batch;
    if (read.filter(({ status }) => status === "success").length < enough) {
      const retried = await this.#persist(`retry ${runId}`, () => this.#sessions.retry(runId, { id: runId }));
      await this.#read(recordRetry(this.seen, batch, retried.runId), 1000, 0);
      await this.#persist(`${root.address} is not done`, () => this.#waitFor(root));
    }
    if (!dice.chance(0.4)) return;
    const { childSessionKey } = await this.#persist(`look up ${runId}`, () => this.#sessions.run(runId));
    await this.#delete(root, childSessionKey, true);
  }

  async #spawn({ key, tenant, sessions }: Root, label: string, dice: Dice): Promise<string> {
    const params: SpawnParams = {
      ...spawnParams(label, makePlan(dice, 1)),
      notify: dice.chance(0.15) ? "turn" : "none",
    };
    const result = await this.#persist(`spawn ${label}`, () => sessions.spawn(key, params, { id: label }));
    if (result.status !== "accepted") throw new Error(`The spawn of ${label} was refused: ${result.error}`);
    this.seen.accepted.push({ label, runId: result.runId, tenant });
    return result.runId;
  }

  async #message({ key, address, sessions }: Root, id: string, dice: Dice): Promise<undefined> {
    const text = textOfPlan(id, makePlan(dice, 0));
    await this.#persist(`message ${id}`, () => sessions.message(key, text, { id }));
    this.seen.texts.push({ key: address, text });
  }

  async #stop({ key, address, sessions }: Root, job: string, target: AcknowledgedStop["target"]): Promise<void> {
    const options = { id: `${job}-stop` };
    const sentAt = Date.now();
    await this.#persist(`stop ${job}`, () =>
      target === "session"
        ? sessions.stop(key, options)
        : sessions.kill(key, target === "children" ? "all" : target.runId, options),
    );
    this.seen.stops.push({ key: address, target, sentAt, acknowledgedAt: Date.now() });
  }

  async #delete({ tenant, sessions }: Root, key: SessionKey, purge: boolean): Promise<void> {
    const deletion: Deletion = { key: addressOf({ key, tenant }), purge, sentAt: Date.now(), acknowledged: false };
    this.seen.deletes.push(deletion);
    await this.#persist(`delete ${key}`, () => sessions.delete(key, { purge }));
    deletion.acknowledged = true;
  }

  async #waitFor({ key, sessions }: Root): Promise<void> {
    const session = await sessions.inspect(key, { waitMs: 5000 });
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
