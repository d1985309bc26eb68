// One spawn at a time through HTTP, on an idle node. The caller and the model server share this process's clock.
import { setTimeout as sleep } from "node:timers/promises";
import type { RunLookup } from "@herdcall/protocol";
import { type Options, scaled } from "../options.ts";
import { request, startCluster } from "../support/cluster.ts";
import { herdConfig } from "../support/herd.ts";
import { median, noise, quantile, repeat, within } from "../support/measure.ts";
import { startProvider } from "../support/provider.ts";
import { printTable } from "../support/table.ts";

const SAMPLES = 300;
/** Lets the node finish what follows a run, so that the next spawn finds it idle. */
const PAUSE_MS = 10;

interface Sample {
  readonly ackMs: number;
  readonly firstRequestMs: number;
}

function summarise(samples: readonly Sample[]): Record<string, number> {
  const acks = samples.map(({ ackMs }) => ackMs);
  const requests = samples.map(({ firstRequestMs }) => firstRequestMs);
  return {
    ackP50Ms: median(acks),
    ackP99Ms: quantile(acks, 0.99),
    firstRequestP50Ms: median(requests),
    firstRequestP99Ms: quantile(requests, 0.99),
  };
}

export async function run(options: Options): Promise<object> {
  let requestedAt = 0;
  await using provider = await startProvider(({ isAnnounce }) => {
    if (!isAnnounce) requestedAt = performance.now();
    return noise(isAnnounce ? 200 : 1024);
  });
  const config = herdConfig({}, provider.providers);
  await using cluster = await startCluster(options.replicas, { config, http: { port: 0 } });

  async function sample(parent: string): Promise<Sample> {
    const path = `/sessions/agent:main:${parent}/spawn`;
    const start = performance.now();
    const { runId } = await request<{ runId: string }>(cluster.node, path, { task: noise(200) });
    const ackMs = performance.now() - start;
    const { announce } = await request<RunLookup>(cluster.node, `/runs/${runId}?wait=30`);
    if (announce?.status !== "success") throw new Error(`A run did not succeed: ${announce?.notes}`);
    await sleep(PAUSE_MS);
    return { ackMs, firstRequestMs: requestedAt - start };
  }

  const count = scaled(SAMPLES, options);
  const series = (parent: (index: number) => string): Promise<Sample[]> =>
    within(
      60 + count,
      "The spawns",
      repeat(count, (index) => sample(parent(index))),
    );
  await request(cluster.node, "/status");
  const first = await sample("first");
  await series(() => "warm-up");
  const usedSession = summarise(await series(() => "main"));
  const newSession = summarise(await series((index) => `new-${index}`));

  printTable([
    [`ms, over ${count} spawns`, "acknowledged p50", "p99", "first request p50", "p99"],
    ["In a session in use", ...Object.values(usedSession)],
    ["In a new session", ...Object.values(newSession)],
    ["The node's very first", first.ackMs, "", first.firstRequestMs, ""],
  ]);
  return { usedSession, newSession, first };
}
