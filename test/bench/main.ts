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

const options = optionsOrExit();
if (options.help) {
  console.log(USAGE);
} else {
  const suite = (await import(`./suites/${options.suite}.ts`)) as Suite;
  const figures = await suite.run(options);
  const rounded = (_: string, value: unknown): unknown => (typeof value === "number" ? +value.toFixed(3) : value);
  if (options.json) console.log(JSON.stringify(figures, rounded));
}
