import { spawn } from "node:child_process";
import { once } from "node:events";
import { until } from "../chat/gateway.ts";
import { freePorts } from "../support/nats.ts";

export interface LlamaOptions {
  /** In tokens, for each slot. */
  readonly window: number;
  /** How many requests it works on at once. */
  readonly slots: number;
  /** The file of a vision projector. Without one, the server takes no images. */
  readonly projector?: string;
  /** Logs each prompt, and much else. */
  readonly verbose?: boolean;
}

export interface Slot {
  readonly is_processing: boolean;
  readonly next_token?: readonly { readonly n_decoded: number }[];
}

export interface LlamaServer extends AsyncDisposable {
  readonly url: string;
  /** All that it has logged. */
  readonly log: string;
  slots(): Promise<Slot[]>;
  /** By the server's own count, over the requests that it has finished. */
  tokensWritten(): Promise<number>;
}

/** Runs llama-server on loopback, with one thread and no downloads. */
export async function startLlama(program: string, model: string, options: LlamaOptions): Promise<LlamaServer> {
  const [port] = await freePorts(1);
  const flags = [
    ["--model", model, "--alias", "puppet", "--jinja", "--threads", "1"],
    ["--ctx-size", String(options.window * options.slots), "--parallel", String(options.slots)],
    ["--host", "127.0.0.1", "--port", String(port), "--offline", "--no-webui", "--metrics"],
    options.projector ? ["--mmproj", options.projector] : [],
    options.verbose ? ["--verbose"] : [],
  ].flat();
  const child = spawn(program, flags, { stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  let log = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => (log += text));

  const url = `http://127.0.0.1:${port}`;
  const stop = async (): Promise<void> => {
    child.kill("SIGKILL");
    await exited;
  };
  try {
    await until(async () => {
      if (child.exitCode !== null || child.signalCode !== null) throw new Error(`llama-server did not start:\n${log}`);
      return (await fetch(`${url}/health`).catch(() => undefined))?.ok;
    }, 60_000);
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    url,
    get log() {
      return log;
    },
    slots: async () => (await (await fetch(`${url}/slots`)).json()) as Slot[],
    async tokensWritten() {
      const metrics = await (await fetch(`${url}/metrics`)).text();
      return Number(/^llamacpp:tokens_predicted_total (\S+)/m.exec(metrics)?.[1]);
    },
    [Symbol.asyncDispose]: stop,
  };
}
