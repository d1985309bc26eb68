// One delegation: the client submits a 200-byte task durably; a worker runs it under a cap of 256 and records two
// steps, of 1 KB and 200 bytes; the announce goes durably to one of 64 parents; and the client hears of it.
// A peer's parent tells the client over IPC, before its own completion is committed. Herdcall's commits first.
import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { ContenderName, Options } from "../options.ts";
import { forkChild } from "../support/child.ts";
import { sum, within } from "../support/measure.ts";
import { type Cell, printTable, progress, ratio } from "../support/table.ts";
import type { Client, Figures } from "../versus/client.ts";
import { loadContender } from "../versus/contender.ts";

const NOISY_CORES = 0.3;
const SPARE_SECONDS = 90;

type Result = Figures & { readonly description: string };

async function race(name: ContenderName, options: Options): Promise<Result> {
  await using directory = await mkdtempDisposable(join(tmpdir(), "herdcall-bench-"));
  await using server = await (await loadContender(name)).server(directory.path, options);
  progress(`${name}: ${server.description}`);
  await using client = forkChild<Client>(new URL("../versus/client.ts", import.meta.url));
  const seconds = options.warmup + options.measure + options.latency + SPARE_SECONDS;
  const figures = await within(seconds, name, client.call("measure", name, server.address, server.pids, options));
  return { ...figures, description: server.description };
}

export async function run(options: Options): Promise<object> {
  const results = new Map<ContenderName, Result>();
  for (const name of options.only) results.set(name, await race(name, options));

  const row = (label: string, cell: (result: Result) => Cell): Cell[] => [label, ...results.values().map(cell)];
  const ours = results.size > 1 ? results.get("herdcall") : undefined;
  const relative = (key: "perSec" | "p50Ms"): Cell[][] =>
    ours
      ? [row("  Herdcall's, relative to it", (result) => (result === ours ? "" : ratio(ours[key], result[key])))]
      : [];
  printTable([
    ["", ...results.keys()],
    row("Delegations/s, 256 in flight", ({ perSec }) => perSec),
    ...relative("perSec"),
    row("p50 ms, one in flight", ({ p50Ms }) => p50Ms),
    ...relative("p50Ms"),
    row("p99 ms, one in flight", ({ p99Ms }) => p99Ms),
    row("CPU ms per delegation", ({ cpuMs }) => sum(Object.values(cpuMs))),
    ...(["client", "worker", "server"] as const).map((role) => row(`  ${role}`, ({ cpuMs }) => cpuMs[role])),
    row("Peak memory, MB", ({ peakRssMb }) => sum(Object.values(peakRssMb))),
    row("Cores used", ({ coresUsed }) => coresUsed.toFixed(2)),
    row("Cores used by others (noise)", ({ coresOthers }) => coresOthers.toFixed(2)),
  ]);
  if (results.values().some(({ coresOthers }) => coresOthers > NOISY_CORES)) {
    console.log(`\nOther programs used over ${NOISY_CORES} of a core. Run it again on a quiet machine.`);
  }
  if (options.replicas === 3) console.log("\nOnly Herdcall is replicated. Each peer has one server.");
  return Object.fromEntries(results);
}
