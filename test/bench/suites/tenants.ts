// Each case has a cluster of its own, with two nodes.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import type { Announce, Client } from "@herdcall/node/client";
import { jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { type Options, scaled } from "../options.ts";
import { type BenchNode, type Cluster, startCluster } from "../support/cluster.ts";
import { CALL_USD, herdConfig, PAID, parentOf, SLOW, SLOW_MS, succeeded } from "../support/herd.ts";
import { fanOut, median, noise, repeat, sum, time, until } from "../support/measure.ts";
import { printTable, progress } from "../support/table.ts";

const QUEUED = 100_000;
const [TENANTS, BUSY] = [10_000, 100];
const IN_FLIGHT = 1000;
const [PAIRS, RUNS_PER_TURN] = [5, 4000];
const SMALL_QUOTA = 32;
const WEIGHTS = [1, 2, 4];
const MAX_CONCURRENT = 5;
const CAP_USD = 2;

interface Pair extends Cluster {
  readonly nodes: BenchNode[];
}

async function start(options: Options, maxConcurrent: number): Promise<Pair> {
  const config = herdConfig({ maxConcurrent, queueTimeoutSeconds: 86_400 });
  const cluster = await startCluster(options.replicas, { config, replyChars: 1024 });
  return { ...cluster, nodes: [cluster.node, await cluster.addNode()] };
}

function enqueue(client: Client, runs: number, group = "job"): Promise<void> {
  return fanOut(runs, 256, (index) =>
    client.spawn({ task: SLOW + noise(180), announceStep: false }, { sessionKey: parentOf(group, index) }),
  );
}

/** The older node first, so that the scheduler's is among those that are killed. */
async function replaceNode({ nodes, ...cluster }: Pair): Promise<void> {
  await nodes.shift()?.[Symbol.asyncDispose]();
  nodes.push(await cluster.addNode());
}

async function announcesDuring(client: Client, action: () => Promise<unknown>): Promise<Announce[]> {
  const done = new AbortController();
  const subscription = client.announces({ signal: done.signal });
  await subscription.ready;
  const announces = Array.fromAsync(subscription);
  await action().finally(() => done.abort());
  return announces;
}

async function behindABacklog(options: Options) {
  await using cluster = await start(options, SMALL_QUOTA);
  const { client, nodes } = cluster;
  for (const id of ["busy", "other"]) await client.tenants.put(id);
  const wanted = scaled(QUEUED, options);
  // The lane drains while the queue fills, and goes on draining through the measurement.
  for (let queued = 0, round = 0; queued < wanted + 2000; round++) {
    await enqueue(client.tenant("busy"), wanted + 4000 - queued, `round-${round}`);
    await sleep(2000);
    queued = (await client.status()).lanes.subagent.queued;
  }
  const [slots, probing] = [[] as number[], new AbortController()];
  const sampling = (async () => {
    for (; !probing.signal.aborted; await sleep(7))
      slots.push(sum(await Promise.all(nodes.map(async (node) => (await node.call("load")).subagent))));
  })();
  const waits = await repeat(20, async () => {
    await sleep(Math.random() * SLOW_MS);
    const askedAt = Date.now();
    return (await succeeded(await client.tenant("other").spawn(noise(200)))).startedAt - askedAt;
  });
  probing.abort();
  await sampling;
  const { queued } = (await client.status()).lanes.subagent;
  return { queued, rounds: Math.max(...waits) / SLOW_MS, full: sum(slots) / slots.length / SMALL_QUOTA };
}

async function byWeight(options: Options): Promise<number[]> {
  await using cluster = await start(options, SMALL_QUOTA);
  const { client } = cluster;
  for (const weight of WEIGHTS) await client.tenants.put(`w${weight}`, { weight });
  await Promise.all(WEIGHTS.map((weight) => enqueue(client.tenant(`w${weight}`), 1000 * weight)));
  const announces = await announcesDuring(client, () => sleep(15_000));
  return WEIGHTS.map(
    (weight) => (announces.filter(({ tenant }) => tenant === `w${weight}`).length / announces.length) * sum(WEIGHTS),
  );
}

/** The most runs of a limited tenant that were ever under way at once. */
async function mostAtOnce(options: Options): Promise<number> {
  await using cluster = await start(options, SMALL_QUOTA);
  const { client } = cluster;
  await client.tenants.put("limited", { maxConcurrent: MAX_CONCURRENT });
  const announces = await announcesDuring(client, async () => {
    await enqueue(client.tenant("limited"), 1000);
    await repeat(2, async () => (await sleep(3000), replaceNode(cluster)));
    await sleep(5000);
  });
  const during = (at: number): number =>
    announces.filter(({ startedAt, endedAt }) => startedAt <= at && at < endedAt).length;
  return Math.max(...announces.map(({ startedAt }) => during(startedAt)));
}

async function underACap(options: Options) {
  await using cluster = await start(options, SMALL_QUOTA);
  const { client } = cluster;
  const runs = (3 * CAP_USD) / CALL_USD;
  const isIdle = async (): Promise<boolean> => (await client.status()).lanes.subagent.running === 0;
  await client.tenants.put("capped", { maxCostUsdPerDay: CAP_USD });
  const announces = await announcesDuring(client, async () => {
    await client.tenant("capped").map(
      Array.from({ length: runs }, () => SLOW + PAID),
      { concurrency: runs, defaults: { announceStep: false } },
    );
    await repeat(2, async () => (await sleep(300), replaceNode(cluster)));
    await until("the cap", async () => (await client.tenants.get("capped")).spentTodayUsd >= CAP_USD);
    await until("the lane to empty", isIdle);
    await sleep(3000);
  });
  await assert.rejects(client.tenant("capped").spawn("More."), { code: "over_budget" });
  const next = client.announces()[Symbol.asyncIterator]().next();
  await sleep(100);
  const resumeMs = await time(() => Promise.all([client.tenants.put("capped", { maxCostUsdPerDay: 100 }), next]));
  assert.equal((await client.tenant("capped").sessions.inspect("agent:main:main", { waitMs: 60_000 }))?.busy, false);
  return { spentUsd: sum(announces.map(({ stats }) => stats.costUsd ?? 0)), resumeMs };
}

async function streamsAndConsumers({ nats }: Cluster): Promise<number> {
  const connection = await connect({ servers: nats.url });
  const { streams, consumers } = await (await jetstreamManager(connection)).getAccountInfo();
  await connection.close();
  return streams + consumers;
}

/** Whole delegations a second, with four times the lane's quota in flight, so that there is always a backlog. */
async function rate(callers: readonly Client[], sessions: number, runs: number): Promise<number> {
  let left = runs;
  const ms = await time(() =>
    fanOut(IN_FLIGHT, IN_FLIGHT, async (index) => {
      const [caller = assert.fail(), sessionKey] = [callers[index % callers.length], `agent:main:${index % sessions}`];
      while (left-- > 0) await succeeded(await caller.spawn(PAID + noise(190), { sessionKey }));
    }),
  );
  return (runs * 1000) / ms;
}

/** The two clusters take turns, since the machine's speed drifts. */
async function againstNone(options: Options, tenants: number) {
  await using none = await start(options, 256);
  await using many = await start(options, 256);
  const before = await streamsAndConsumers(many);
  await fanOut(tenants, 64, (index) => many.client.tenants.put(`t${index}`));
  const busy = Array.from({ length: BUSY }, (_, index) => many.client.tenant(`t${index}`));
  const runs = scaled(RUNS_PER_TURN, options);
  async function compare(sessions: number) {
    const [, ...pairs] = await repeat(1 + PAIRS, async () => ({
      none: await rate([none.client], sessions, runs),
      many: await rate(busy, sessions, runs),
    }));
    const share = median(pairs.map((pair) => pair.many / pair.none));
    return { none: median(pairs.map((pair) => pair.none)), share };
  }
  const [apart, together] = [await compare(IN_FLIGHT), await compare(BUSY)];
  return { apart, together, added: (await streamsAndConsumers(many)) - before };
}

export async function run(options: Options): Promise<object> {
  const tenants = scaled(TENANTS, options, BUSY);
  progress(`${tenants} tenants against none`);
  const rates = await againstNone(options, tenants);
  progress("Weights, maxConcurrent and a day's cap");
  const [shares, most, cap] = [await byWeight(options), await mostAtOnce(options), await underACap(options)];
  progress("One tenant's long queue");
  const backlog = await behindABacklog(options);
  printTable([
    ["", "measured"],
    ["Delegations a second with no tenant, each caller in its own session", rates.apart.none],
    [`With ${tenants} tenants, ${BUSY} of them busy, against that`, rates.apart.share],
    ["The same with no tenant, ten callers to a session", rates.together.none],
    ["With tenants, against that", rates.together.share],
    ["Streams and consumers that they add", rates.added],
    [`Shares at weights ${WEIGHTS.join(", ")}`, shares.map((share) => share.toFixed(2)).join(", ")],
    [`Most at once under maxConcurrent ${MAX_CONCURRENT}, through kill -9`, most],
    [
      `Spent under a cap of $${CAP_USD}, with ${SMALL_QUOTA} calls of $${CALL_USD} in flight, through kill -9`,
      cap.spentUsd,
    ],
    [`From raising the cap to the end of the next ${SLOW_MS} ms run, ms`, cap.resumeMs],
    ["Runs of one tenant still queued", backlog.queued],
    ["Another tenant's longest wait, in rounds of the lane", backlog.rounds],
    ["Share of the lane's slots in use meanwhile", backlog.full],
  ]);
  return { rates, shares, most, cap, backlog };
}
