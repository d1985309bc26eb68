// Many runs wait for a person. Every process is killed meanwhile, and then each run is approved.
import assert from "node:assert/strict";
import { connect, type Client } from "@herdcall/node/client";
import { type Options, scaled } from "../options.ts";
import { type BenchNode, request, startCluster } from "../support/cluster.ts";
import { DEPLOY, herdConfig, parentOf, succeeded } from "../support/herd.ts";
import { fanOut, median, quantile, repeat, time, until } from "../support/measure.ts";
import { printColumns, progress } from "../support/table.ts";

const RUNS = 10_000;
const LANES = 64;
const TIMED_DECISIONS = 100;

const LABELS = {
  runs: "Runs that wait",
  slots: "Slots taken",
  heapAtTenthMb: "Node's live heap with a tenth of them, MB",
  heapMb: "With all of them, MB",
  afterKill: "Still open after kill -9 of every process",
  listMs: "List them all over HTTP, ms",
  firstMs: "Decision to the tool's start, the first after the restart, ms",
  medianMs: "The same, p50 ms",
  worstMs: "The same, worst ms",
  succeeded: "Runs that succeeded once approved",
};

/** Idle sessions leave memory within half a minute. */
async function heapAtRest(client: Client, node: BenchNode, waiting: number): Promise<number> {
  await until("idle sessions to leave memory", async () => (await node.call("load")).actors === 0, 300_000);
  assert.equal((await client.sessions.approvals()).length, waiting);
  return node.call("liveHeapMb");
}

export async function run(options: Options): Promise<object> {
  const runs = scaled(RUNS, options, 10);
  const config = herdConfig({ announceStep: false });
  await using cluster = await startCluster(options.replicas, {
    config,
    replyChars: 200,
    canDeploy: true,
    http: { port: 0 },
  });
  const spawn = (group: string, count: number): Promise<void> =>
    fanOut(count, LANES, (index) => cluster.client.spawn(DEPLOY, { sessionKey: parentOf(group, index) }));

  progress(`Spawning ${runs} runs`);
  const tenth = Math.round(runs / 10);
  await spawn("first", tenth);
  const heapAtTenthMb = await heapAtRest(cluster.client, cluster.node, tenth);
  await spawn("rest", runs - tenth);
  const heapMb = await heapAtRest(cluster.client, cluster.node, runs);
  const slots = (await cluster.client.status()).lanes.subagent.running;

  progress("Killing every process");
  await cluster.client.close();
  await Promise.all([
    cluster.node[Symbol.asyncDispose](),
    ...cluster.nats.servers.map((server) => server.kill("SIGKILL")),
  ]);
  await Promise.all(cluster.nats.servers.map((server) => server.start()));
  const node = await cluster.addNode();
  await using client = await connect({ nats: cluster.nats.url });
  const open = await client.sessions.approvals();
  const listMs = await time(() => request(node, "/approvals"));

  progress("Approving them");
  let successes = 0;
  async function approve(index: number): Promise<number> {
    const { approvalId, runId } = open[index] ?? assert.fail("An approval is missing.");
    const decidedAt = Date.now();
    await request(node, `/approvals/${approvalId}`, { approve: true });
    const { result } = await succeeded(await client.attach(runId ?? ""));
    successes++;
    return Number(result) - decidedAt;
  }
  const timed = Math.min(TIMED_DECISIONS, runs);
  const resumes = await repeat(timed, approve);
  await fanOut(runs - timed, LANES, (index) => approve(timed + index));

  const figures = {
    runs,
    slots,
    heapAtTenthMb,
    heapMb,
    afterKill: open.length,
    listMs,
    firstMs: resumes[0] ?? Number.NaN,
    medianMs: median(resumes),
    worstMs: quantile(resumes, 1),
    succeeded: successes,
  };
  printColumns(LABELS, { "": figures });
  return figures;
}
