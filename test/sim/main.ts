import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { z } from "zod";
import { formatViolation } from "../checker/index.ts";
import { simulate } from "./simulate.ts";
import { shorten } from "./trace.ts";

const USAGE = `Usage: npm run sim -- [--seeds 1000] [--from 1] [--workers N]   checks many seeds
       npm run sim -- --seed N                                  replays one, with its trace`;

const whole = z.coerce.number().int().min(0);
const Flags = z.object({
  seed: whole.optional(),
  seeds: whole.min(1).default(1000),
  from: whole.default(1),
  workers: whole.min(1).default(availableParallelism()),
});
type Flags = z.infer<typeof Flags>;

interface Outcome {
  readonly seed: number;
  readonly runs: number;
  readonly faults: number;
  readonly failure?: string;
}

async function replay(seed: number): Promise<boolean> {
  const { scenario, trace, violations } = await simulate(seed, { trace: true });
  const verdict =
    violations.length > 0 ? violations.map((each) => shorten(formatViolation(each))) : ["Every promise held."];
  console.log([JSON.stringify(scenario), ...trace, ...verdict].join("\n"));
  return violations.length === 0;
}

async function outcomeOf(seed: number): Promise<Outcome> {
  try {
    const { observations, violations } = await simulate(seed);
    const failure = violations[0] && shorten(formatViolation(violations[0]));
    return { seed, runs: observations.announces.length, faults: observations.faults.length, failure };
  } catch (error) {
    return { seed, runs: 0, faults: 0, failure: `threw ${String(error)}` };
  }
}

async function work({ from, seeds, workers }: Flags, index: number): Promise<void> {
  for (let seed = from + index; seed < from + seeds; seed += workers) parentPort!.postMessage(await outcomeOf(seed));
}

async function sweep(flags: Flags): Promise<boolean> {
  const started = performance.now();
  const total = { seeds: 0, runs: 0, faults: 0, failed: 0 };
  const summary = (): string =>
    `${total.seeds} seeds, ${total.runs} runs, ${total.faults} faults, ${total.failed} failed, ` +
    `${Math.round((performance.now() - started) / 1000)} s`;
  const record = ({ seed, runs, faults, failure }: Outcome): void => {
    total.seeds++;
    total.runs += runs;
    total.faults += faults;
    if (failure) {
      total.failed++;
      console.log(`seed ${seed}: ${failure}`);
    }
    if (total.seeds % 10_000 === 0 && total.seeds < flags.seeds) console.error(summary());
  };
  await Promise.all(
    Array.from(
      { length: flags.workers },
      (_, index) =>
        new Promise((resolve, reject) =>
          new Worker(import.meta.filename, { workerData: { flags, index } })
            .on("message", record)
            .on("error", reject)
            .on("exit", resolve),
        ),
    ),
  );
  console.log(summary());
  return total.failed === 0 && total.seeds === flags.seeds;
}

function readFlags(): Flags {
  try {
    const option = { type: "string" } as const;
    return Flags.parse(parseArgs({ options: { seed: option, seeds: option, from: option, workers: option } }).values);
  } catch (error) {
    console.error(`${error instanceof z.ZodError ? z.prettifyError(error) : (error as Error).message}\n${USAGE}`);
    process.exit(2);
  }
}

if (isMainThread) {
  const flags = readFlags();
  process.exitCode = (await (flags.seed === undefined ? sweep(flags) : replay(flags.seed))) ? 0 : 1;
} else {
  await work(workerData.flags, workerData.index);
}
