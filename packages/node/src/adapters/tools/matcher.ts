import { once } from "node:events";
import { Worker } from "node:worker_threads";

/** Inline, because the product ships as one bundle with no file for a worker to load. */
const SOURCE = `
const { parentPort } = process.getBuiltinModule("node:worker_threads");
parentPort.on("message", ({ regex, texts }) => {
  parentPort.postMessage(texts.flatMap((text, index) => {
    const column = text.search(regex);
    return column < 0 ? [] : [{ index, column }];
  }));
});`;

const BATCH_TIMEOUT_MS = 3000;

export interface Match {
  readonly index: number;
  readonly column: number;
}

export class SlowPattern extends Error {}

/** Runs a model's regular expressions on another thread, where one that backtracks for ever can be stopped. */
export class Matcher {
  readonly #worker = new Worker(SOURCE, { eval: true, execArgv: [], env: {} });

  static async start(): Promise<Matcher> {
    const matcher = new Matcher();
    await once(matcher.#worker, "online");
    return matcher;
  }

  /** One call at a time. */
  async match(regex: RegExp, texts: readonly string[], signal: AbortSignal): Promise<Match[]> {
    signal.throwIfAborted();
    const timer = setTimeout(() => this.#worker.emit("error", new SlowPattern()), BATCH_TIMEOUT_MS);
    try {
      this.#worker.postMessage({ regex, texts });
      const [matches] = await once(this.#worker, "message", { signal });
      return matches as Match[];
    } finally {
      clearTimeout(timer);
    }
  }

  async close(): Promise<void> {
    await this.#worker.terminate();
  }
}
