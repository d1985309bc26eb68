import { mkdtempSync, rmSync } from "node:fs";
import { constants, tmpdir } from "node:os";
import { join } from "node:path";
import { type Options, readOptions, USAGE } from "./options.ts";

interface Suite {
  /** Prints its table, and returns its figures. */
  run(options: Options): Promise<object>;
}

function optionsOrExit(): Options {
  try {
    const options = readOptions();
    if (options.help || process.platform === "linux") return options;
    throw new Error("The benchmarks read /proc, so they need Linux.");
  } catch (error) {
    console.error(`${error instanceof Error ? error.message : String(error)}\n\n${USAGE}`);
    process.exit(2);
  }
}

/** A store can be gigabytes, so it goes even when the run is cut short. Servers and nodes end with this process. */
function useOwnTempDir(): void {
  const directory = (process.env.TMPDIR = mkdtempSync(join(tmpdir(), "herdcall-bench-")));
  process.on("exit", () => rmSync(directory, { recursive: true, force: true, maxRetries: 10 }));
  for (const signal of ["SIGINT", "SIGTERM"] as const)
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
}

const options = optionsOrExit();
if (options.help) {
  console.log(USAGE);
} else {
  useOwnTempDir();
  const suite = (await import(`./suites/${options.suite}.ts`)) as Suite;
  const figures = await suite.run(options);
  const rounded = (_: string, value: unknown): unknown => (typeof value === "number" ? +value.toFixed(3) : value);
  if (options.json) console.log(JSON.stringify(figures, rounded));
}
