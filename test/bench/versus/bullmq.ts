// BullMQ on Redis. Steps are checkpoints in the job's data, and each parent is a serial queue.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { freePort } from "@herdcall/node/adapters/nats-server/ports";
import { noise, until } from "../support/measure.ts";
import { type Contender, HOST, IN_FLIGHT, PARENTS, type Task } from "./contender.ts";
import { findRedis, launch, pinnedPackages } from "./peers.ts";

const VERSIONS = { bullmq: "6.9.0", ioredis: "6.2.0" };
/** A Worker fetches one job at a time, so the children's queue gets several. */
const FETCHERS = 8;
/** A job id deduplicates only while its job is kept. */
const defaultJobOptions = { removeOnComplete: { count: 1000 } };

interface Job {
  readonly id: string;
  readonly data: Task & { readonly turn?: string; readonly announce?: string };
  updateData(data: Job["data"]): Promise<void>;
}
interface Queue {
  add(name: string, data: object, options: { jobId: string }): Promise<unknown>;
  setGlobalConcurrency(limit: number): Promise<unknown>;
}
interface BullMq {
  Queue: new (name: string, options: object) => Queue;
  Worker: new (
    name: string,
    run: (job: Job) => Promise<void>,
    options: object,
  ) => { waitUntilReady(): Promise<unknown> };
}

const packages = pinnedPackages(VERSIONS);

function open(port: number): BullMq & { connection: object } {
  const { Redis } = packages.load<{ Redis: new (options: object) => object }>("ioredis");
  const { Queue, Worker } = packages.load<BullMq>("bullmq");
  return { Queue, Worker, connection: new Redis({ host: HOST, port, maxRetriesPerRequest: null }) };
}

export const contender: Contender<number> = {
  async server(directory) {
    const redis = findRedis();
    packages.install();
    const port = await freePort();
    const config = { bind: HOST, port, save: "", appendonly: "yes", appendfsync: "always" };
    const flags = Object.entries(config).flatMap(([name, value]) => [`--${name}`, String(value)]);
    const server = await launch([redis, ...flags], { cwd: directory });
    await until("redis-server", async () => {
      const socket = connect(port, HOST);
      await once(socket, "connect");
      socket.destroy();
    });
    const version = /v=(\S+)/.exec(execFileSync(redis, ["--version"], { encoding: "utf8" }))?.[1];
    return { ...server, address: port, description: `BullMQ ${VERSIONS.bullmq}, Redis ${version}, appendfsync always` };
  },

  async worker(port, consumed) {
    const { Queue, Worker, connection } = open(port);
    const mailboxes = new Map<string, Queue>();
    for (let index = 0; index < PARENTS; index++) {
      const name = `p${index}`;
      const queue = new Queue(name, { connection, defaultJobOptions });
      await queue.setGlobalConcurrency(1);
      mailboxes.set(name, queue);
      await new Worker(name, async (job) => consumed(job.id), { connection, concurrency: 1 }).waitUntilReady();
    }

    async function runChild(job: Job): Promise<void> {
      if (!job.data.turn) await job.updateData({ ...job.data, turn: noise(1024) });
      if (!job.data.announce) await job.updateData({ ...job.data, announce: noise(200) });
      const { id, parent, announce } = job.data;
      await mailboxes.get(parent)?.add("result", { parent, announce }, { jobId: id });
    }
    for (let index = 0; index < FETCHERS; index++) {
      await new Worker("children", runChild, { connection, concurrency: IN_FLIGHT / FETCHERS }).waitUntilReady();
    }
  },

  async client(port, consumed) {
    const { Queue, connection } = open(port);
    const children = new Queue("children", { connection, defaultJobOptions });
    await children.setGlobalConcurrency(IN_FLIGHT);
    return (task) => Promise.all([consumed(task.id), children.add("run", task, { jobId: task.id })]);
  },
};
