// A large batch against a small one and against plain spawns, each on a cluster of its own, with an instant model and
// no announce step. Then what else a batch must do at that size: stop, share the lane, and outlast its nodes.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "@herdcall/node/client";
import { type Options, scaled } from "../options.ts";
import { type Cluster, request, startCluster } from "../support/cluster.ts";
import { herdConfig, SLOW, SLOW_MS, succeeded } from "../support/herd.ts";
import { fanOut, noise, repeat, sum, time } from "../support/measure.ts";
import { cpuMs } from "../support/proc.ts";
import { printColumns, progress, ratio } from "../support/table.ts";

const ITEMS = 100_000;
const QUOTA = 256;
const WARM_UP = 3000;
const HEAP_SAMPLES = 5;
const KILLS = 5;
const ROOT = "agent:main:main";

const tasksOf = (count: number, prefix = ""): string[] => Array.from({ length: count }, () => prefix + noise(200));

function start(options: Options, maxConcurrent = QUOTA): Promise<Cluster> {
  const config = herdConfig({ maxConcurrent, announceStep: false });
  return startCluster(options.replicas, { config, replyChars: 200, http: { port: 0 } });
}

/** Keeps the lane's quota in flight, as a batch does, under as few parents as the limit on children allows. */
async function spawnEach({ client }: Cluster, count: number): Promise<void> {
  const parents = Array.from({ length: QUOTA }, (_, lane) => `agent:main:plain-${Math.floor(lane / 16)}`);
  await fanOut(count, QUOTA, async () => {
    const run = await client.spawn(noise(200), { sessionKey: parents.pop() });
    await succeeded(run);
    parents.push(run.requesterSessionKey);
  });
}

/** Reads the items as they end, and fails unless each succeeds exactly once. */
async function readItems(
  { sessions }: Client,
  runId: string,
  count: number,
  onPage?: (read: number) => Promise<void>,
): Promise<void> {
  const seen = new Set<number>();
  for (let after: string | undefined, done = false; !done;) {
    const page = await sessions.items(runId, { after, waitMs: 60_000 });
    for (const { index, status } of page.items) {
      assert(status === "success" && !seen.has(index), `Item ${index} ended as ${status}, or twice.`);
      seen.add(index);
    }
    ({ cursor: after, done } = page);
    await onPage?.(seen.size);
  }
  assert.equal(seen.size, count);
}

async function runBatch({ client, node }: Cluster, count: number, heapsMb?: number[]): Promise<void> {
  const { runId } = await client.sessions.batch(ROOT, { tasks: tasksOf(count) });
  await readItems(client, runId, count, async (read) => {
    if (heapsMb && read >= ((heapsMb.length + 0.5) * count) / HEAP_SAMPLES) heapsMb.push(await node.call("liveHeapMb"));
  });
}

async function cost(options: Options, count: number, work: typeof runBatch) {
  await using cluster = await start(options);
  await work(cluster, scaled(WARM_UP, options));
  const pids = [process.pid, cluster.node.pid, ...cluster.nats.servers.flatMap(({ pid }) => pid ?? [])];
  const [cpuBefore, heapsMb] = [sum(pids.map(cpuMs)), [] as number[]];
  const ms = await time(() => work(cluster, count, heapsMb));
  const heaps = heapsMb.map((mb) => mb.toFixed(0)).join(", ");
  return { perSecond: (count * 1000) / ms, cpuMs: (sum(pids.map(cpuMs)) - cpuBefore) / count, heaps };
}

async function acceptAndStop(options: Options, count: number) {
  await using cluster = await start(options);
  const { sessions } = cluster.client;
  const tasks = tasksOf(count);
  const stopSoon = async (): Promise<number> => (await sleep(2000), time(() => sessions.stop(ROOT)));
  const sdkMs = await time(() => sessions.batch(ROOT, { tasks }));
  const firstStopMs = await stopSoon();
  const httpMs = await time(() => request(cluster.node, `/sessions/${ROOT}/batches`, { tasks }));
  return { sdkMs, httpMs, stopMs: Math.max(firstStopMs, await stopSoon()) };
}

/** The longest that another session's run waits to start, in rounds of the lane. */
async function roundsWaited(options: Options, count: number): Promise<number> {
  await using cluster = await start(options, 32);
  const { client } = cluster;
  await client.sessions.batch(ROOT, { tasks: tasksOf(count, SLOW) });
  const waits = await repeat(20, async () => {
    await sleep(Math.random() * SLOW_MS);
    const askedAt = Date.now();
    return (await succeeded(await client.spawn(noise(200), { sessionKey: "agent:main:other" }))).startedAt - askedAt;
  });
  return Math.max(...waits) / SLOW_MS;
}

async function throughKills(options: Options, count: number): Promise<number> {
  await using cluster = await start(options);
  const { client } = cluster;
  const nodes = [cluster.node, await cluster.addNode()];
  const { runId } = await client.sessions.batch(ROOT, { tasks: tasksOf(count) });
  let kills = 0;
  await readItems(client, runId, count, async (read) => {
    if (read < ((kills + 1) * count) / (KILLS + 1) || kills === KILLS) return;
    kills++;
    await nodes.shift()?.[Symbol.asyncDispose]();
    nodes.push(await cluster.addNode());
  });
  const { data, stats } = await succeeded(await client.attach(runId));
  assert.deepEqual([data, stats.subtree.runs], [{ total: count, succeeded: count, failed: 0, stopped: 0 }, count + 1]);
  return kills;
}

export async function run(options: Options): Promise<object> {
  const [many, tenth] = [scaled(ITEMS, options), scaled(ITEMS / 10, options)];
  progress("Accepting, stopping and sharing the lane");
  const control = { ...(await acceptAndStop(options, many)), rounds: await roundsWaited(options, many) };
  progress("Plain spawns, and the small batch");
  const [plain, small] = [await cost(options, 2 * tenth, spawnEach), await cost(options, tenth, runBatch)];
  progress("The large batch");
  const large = await cost(options, many, runBatch);
  progress("The large batch again, on two nodes that are killed in turn");
  const kills = await throughKills(options, many);

  printColumns(
    {
      perSecond: "Runs a second",
      cpuMs: "CPU ms for each, all processes",
      heaps: "Node's live heap along the way, MB",
    },
    { "plain spawns": plain, [`batch of ${tenth}`]: small, [`batch of ${many}`]: large },
  );
  const figures = {
    ...control,
    rate: ratio(large.perSecond, plain.perSecond),
    cost: ratio(large.cpuMs, small.cpuMs),
    kills,
  };
  printColumns(
    {
      rate: "Rate against plain spawns",
      cost: "CPU for an item, against the small batch",
      sdkMs: "Accepted through the SDK, ms",
      httpMs: "Accepted over HTTP, ms",
      stopMs: "Stopped, ms",
      rounds: "Another session's longest wait, in rounds of the lane",
      kills: "kill -9 of a node, with each item ending once",
    },
    { [`batch of ${many}`]: figures },
  );
  return { plain, small, large, ...figures };
}
