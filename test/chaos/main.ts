import { parseArgs } from "node:util";
import { errorMessage } from "@herdcall/protocol";
import { z } from "zod";
import { Dice } from "../sim/dice.ts";
import { Disk } from "../support/disk.ts";
import { runChaos } from "./chaos.ts";
import { dealFaults, FAULTS, type FaultName } from "./faults.ts";

const USAGE = `Usage: npm run chaos -- [--runs 10000] [--faults 100] [--seed 1] [--servers 3|1] [--only "<fault>"]
       npm run chaos -- --figures [--trials 5]`;
const SHOWN = 40;

const whole = z.coerce.number().int().min(0);
const Flags = z.object({
  runs: whole.min(1).default(10_000),
  faults: whole.default(100),
  seed: whole.default(1),
  servers: whole.pipe(z.literal([1, 3])).default(3),
  only: z.enum(Object.keys(FAULTS) as FaultName[]).optional(),
  figures: z.boolean().default(false),
  trials: whole.min(1).default(5),
});
type Flags = z.infer<typeof Flags>;

function readFlags(): Flags {
  const text = { type: "string" } as const;
  const options = {
    runs: text,
    faults: text,
    seed: text,
    servers: text,
    only: text,
    trials: text,
    figures: { type: "boolean" },
  } as const;
  try {
    return Flags.parse(parseArgs({ options }).values);
  } catch (error) {
    console.error(`${error instanceof z.ZodError ? z.prettifyError(error) : String(error)}\n${USAGE}`);
    return process.exit(1);
  }
}

function tally<T>(items: readonly T[], nameOf: (item: T) => string): string {
  return [...Map.groupBy(items, nameOf)].map(([name, { length }]) => `${length} ${name}`).join(", ");
}

/** The faults that cannot be had in this run, each with the reason. */
async function impossibleFaults(servers: Flags["servers"]): Promise<Map<FaultName, string>> {
  const impossible = new Map<FaultName, string>();
  if (servers === 1) impossible.set("partition the NATS servers", "it needs --servers 3");
  try {
    (await Disk.mount())[Symbol.dispose]();
  } catch (error) {
    const remedy = "It needs Linux, unshare, and the right to create user namespaces";
    impossible.set("fill the disk", `no tmpfs can be mounted (${errorMessage(error)}). ${remedy}`);
  }
  return impossible;
}

async function chaos({ runs, faults: count, seed, servers, only }: Flags): Promise<boolean> {
  const report = (line: string): void => console.log(`${(performance.now() / 1000).toFixed(1).padStart(6)} s  ${line}`);
  const impossible = await impossibleFaults(servers);
  for (const [name, reason] of impossible) {
    if (!only || only === name) console.log(`The fault "${name}" is left out: ${reason}.`);
  }
  if (only && impossible.has(only)) return false;
  const faults = dealFaults(new Dice(seed), count, [...impossible.keys()]).map((name) => only ?? name);
  const { observations, violations, directory } = await runChaos({ seed, servers, runs, faults, report });
  const { announces, calls, stops, entries, slots, quotas } = observations;
  const events = entries.flatMap(({ entry }) => entry.events);
  report(`${announces.length} runs through ${faults.length} faults, with seed ${seed}`);
  console.log(`Runs: ${tally(announces, ({ announce }) => (announce.stopped ? "stopped" : announce.status))}`);
  console.log(
    `Calls: ${tally(calls, (call) => (call.kind === "model" ? "model" : call.isStep ? "runner step" : call.idempotent ? "idempotent tool" : "side-effect tool"))}`,
  );
  const saturated = slots.filter(({ inUse }) => inUse >= quotas.subagent).length;
  console.log(`Every slot was taken at ${saturated} of ${slots.length} looks`);
  const { batches } = observations;
  const results = events.flatMap((event) => (event.type === "recorded" ? event.result : []));
  const approvals = results.flatMap((result) => (result.kind === "approval" ? result.closed : []));
  const suspensions = events.filter((event) => event.type === "turnSuspended");
  console.log(`Suspensions: ${tally(suspensions, ({ waitingFor }) => `for ${waitingFor}`)}`);
  console.log(`Approvals: ${tally(approvals, ({ outcome }) => outcome)}`);
  console.log(`Batches: ${batches.length}, of which ${batches.flatMap(({ read }) => read).length} items were read`);
  console.log(`Stops acknowledged: ${stops.length}`);
  console.log(`Turns taken over: ${events.filter((event) => event.type === "turnStarted" && event.resumed).length}`);
  for (const violation of violations.slice(0, SHOWN)) console.log(violation);
  console.log(violations.length > 0 ? `${violations.length} violations. See ${directory}` : "Every promise held.");
  return violations.length === 0;
}

const flags = readFlags();
if (flags.figures) await (await import("../failover/figures.ts")).printFigures(flags.trials);
else if (!(await chaos(flags))) process.exitCode = 1;
