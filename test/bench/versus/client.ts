// The client's process, which drives the workload and keeps the clock.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { ContenderName, Options } from "../options.ts";
import { forkChild, serve } from "../support/child.ts";
import { MAX_CHILDREN } from "../support/herd.ts";
import { noise, quantile, sum, time } from "../support/measure.ts";
import { cpuMs, noiseGauge, peakRssMb, withDescendants } from "../support/proc.ts";
import { startProfile } from "../support/profile.ts";
import { IN_FLIGHT, loadContender, PARENTS, type Task } from "./contender.ts";
import type { Worker } from "./worker.ts";

const SETTLE_MS = 1000;

type ByRole<Value> = Record<"client" | "worker" | "server", Value>;

export interface Figures {
  readonly perSec: number;
  readonly p50Ms: number;
  readonly p99Ms: number;
  /** For each delegation, with 256 in flight. */
  readonly cpuMs: ByRole<number>;
  readonly peakRssMb: ByRole<number>;
  readonly coresUsed: number;
  /** The noise gauge: cores that the rest of the machine used, in the noisier of the two phases. */
  readonly coresOthers: number;
  readonly duplicates: number;
}

const byRole = (value: (role: keyof ByRole<number>) => number): ByRole<number> => ({
  client: value("client"),
  worker: value("worker"),
  server: value("server"),
});

/** Takes the parents in turn. One that is at Herdcall's limit of children is passed over, whoever the contender is. */
function delegator(submit: (task: Task) => Promise<unknown>): () => Promise<void> {
  const parents = Array.from({ length: PARENTS }, (_, index) => ({ name: `p${index}`, open: 0 }));
  let count = 0;
  return async () => {
    let parent: (typeof parents)[number] | undefined;
    while (!parent || parent.open >= MAX_CHILDREN) parent = parents[count++ % PARENTS];
    parent.open++;
    await submit({ id: `c${count}`, parent: parent.name, text: noise(200) });
    parent.open--;
  };
}

async function measure(
  name: ContenderName,
  address: unknown,
  serverPids: readonly number[],
  options: Options,
): Promise<Figures> {
  const waiting = new Map<string, () => void>();
  let duplicates = 0;
  await using worker = forkChild<Worker>(new URL("worker.ts", import.meta.url), (id) => {
    waiting.get(id)?.();
    if (!waiting.delete(id)) duplicates++;
  });
  await worker.call("start", name, address);
  const consumed = (id: string): Promise<void> => new Promise((resolve) => waiting.set(id, resolve));
  const delegate = delegator(await (await loadContender(name)).client(address, consumed));

  const pids = { client: [process.pid], worker: [worker.pid], server: serverPids.flatMap(withDescendants) };
  const usage = (metric: (pid: number) => number): ByRole<number> => byRole((role) => sum(pids[role].map(metric)));
  let done = 0;

  async function phase(label: string, action: () => Promise<unknown>) {
    const directory = name === "herdcall" ? options.profile : undefined;
    if (directory) await worker.call("startProfile", join(directory, `worker-${label}.cpuprofile`));
    const stopProfile = directory && (await startProfile(join(directory, `client-${label}.cpuprofile`)));
    const before = { done, cpu: usage(cpuMs) };
    const gauge = noiseGauge(Object.values(pids).flat());
    const wallMs = await time(action);
    const cpu = byRole((role) => sum(pids[role].map(cpuMs)) - before.cpu[role]);
    const coresOthers = gauge();
    const count = done - before.done;
    if (stopProfile) await Promise.all([worker.call("stopProfile"), stopProfile()]);
    return { count, wallMs, cpu, coresUsed: sum(Object.values(cpu)) / wallMs, coresOthers };
  }

  const enough = new AbortController();
  const lanes = Array.from({ length: IN_FLIGHT }, async () => {
    for (; !enough.signal.aborted; done++) await delegate();
  });
  await sleep(options.warmup * 1000);
  const loaded = await phase("throughput", () => sleep(options.measure * 1000));
  if (loaded.count === 0) throw new Error("No delegation ended in that time. Raise --warmup or --measure.");
  enough.abort();
  const peak = usage(peakRssMb);
  await Promise.all(lanes);

  await sleep(SETTLE_MS);
  const samples: number[] = [];
  const single = await phase("latency", async () => {
    const end = performance.now() + options.latency * 1000;
    while (performance.now() < end) samples.push(await time(delegate));
  });

  return {
    perSec: (loaded.count * 1000) / loaded.wallMs,
    p50Ms: quantile(samples, 0.5),
    p99Ms: quantile(samples, 0.99),
    cpuMs: byRole((role) => loaded.cpu[role] / loaded.count),
    peakRssMb: peak,
    coresUsed: loaded.coresUsed,
    coresOthers: Math.max(loaded.coresOthers, single.coresOthers),
    duplicates,
  };
}

const methods = { measure };
export type Client = typeof methods;
serve(methods);
