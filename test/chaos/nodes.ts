import { type ChildProcess, fork } from "node:child_process";
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { TestLink } from "../support/link.ts";
import { type LedgerContents, readLedger } from "./ledger.ts";
import type { Erasure, NodeSetup } from "./node.ts";

const START_TRIES = 5;
const COMPILE_CACHE = join(import.meta.dirname, "../../node_modules/.cache/compiled");
const ERROR_LEVEL = 50;

export interface MachineOptions {
  readonly name: string;
  readonly directory: string;
  readonly proxy: TestLink;
  readonly config: NodeSetup["config"];
  beforeErasure(erasure: Erasure, proceed: () => void): void;
}

interface Life {
  readonly name: string;
  readonly child: ChildProcess;
  readonly exited: Promise<unknown>;
  ready: boolean;
  killedAt?: number;
  drained?: boolean;
}

/** A place for one node at a time, with its state directory and its network. */
export class Machine {
  readonly proxy: TestLink;
  readonly #options: MachineOptions;
  readonly #lives: Life[] = [];
  #closed = false;

  constructor(options: MachineOptions) {
    this.#options = options;
    this.proxy = options.proxy;
  }

  /** The name of the current process, as its calls are recorded. */
  get node(): string {
    return this.#life.name;
  }

  get #life(): Life {
    return this.#lives.at(-1)!;
  }

  /** A node that finds NATS down gives up, so this tries again as a service manager would. */
  async start(): Promise<void> {
    for (let tries = 0; tries < START_TRIES && !this.#closed; tries++) if (await this.#launch()) return;
    throw new Error(`${this.node} did not start:\n${readFileSync(this.#path(this.node, "log"), "utf8")}`);
  }

  signal(signal: "SIGSTOP" | "SIGCONT"): void {
    this.#life.child.kill(signal);
  }

  async kill(): Promise<void> {
    const life = this.#life;
    if (life.child.kill("SIGKILL")) life.killedAt ??= Date.now();
    await life.exited;
  }

  async drain(): Promise<void> {
    const life = this.#life;
    life.drained = true;
    life.child.kill("SIGTERM");
    await life.exited;
  }

  async close(): Promise<void> {
    this.#closed = true;
    if (this.#lives.length > 0) await this.kill();
    this.proxy[Symbol.dispose]();
  }

  ledgers(): LedgerContents[] {
    return this.#lives.map(({ name, killedAt }) => readLedger(this.#path(name, "calls"), killedAt));
  }

  /** The id that each process gave itself, by its name here. */
  nodeIds(): [string, string][] {
    return this.#lives.flatMap(({ name }): [string, string][] => {
      const { nodeId } = this.#logOf(name).find((line) => line.nodeId) ?? {};
      return nodeId ? [[name, nodeId]] : [];
    });
  }

  /** Exits that nobody asked for, and whatever was logged as an error. */
  *errors(): Iterable<string> {
    for (const { name, child, ready, killedAt, drained } of this.#lives) {
      const exit = child.exitCode ?? child.signalCode;
      if (ready && !killedAt && exit !== null && !(drained && exit === 0)) yield `${name} exited with ${exit}`;
      for (const line of this.#logOf(name))
        if (line.level >= ERROR_LEVEL) yield `${name} logged ${JSON.stringify(line)}`;
    }
  }

  #logOf(name: string): { level: number; nodeId?: string }[] {
    const lines = readFileSync(this.#path(name, "log"), "utf8").split("\n").slice(0, -1);
    return lines.filter((line) => line.startsWith('{"level"')).map((line) => JSON.parse(line));
  }

  #path(name: string, extension: string): string {
    return join(this.#options.directory, `${name}.${extension}`);
  }

  #launch(): Promise<boolean> {
    const { directory, config } = this.#options;
    const name = `${this.#options.name}${this.#lives.length + 1}`;
    const stateDir = join(directory, this.#options.name);
    const setup: NodeSetup = { name, config, stateDir, nats: this.proxy.url, ledger: this.#path(name, "calls") };
    writeFileSync(setup.ledger, "");
    const log = openSync(this.#path(name, "log"), "a");
    const child = fork(join(import.meta.dirname, "node.ts"), [JSON.stringify(setup)], {
      cwd: directory,
      env: { NODE_COMPILE_CACHE: COMPILE_CACHE },
      execArgv: [],
      stdio: ["ignore", log, log, "ipc"],
    });
    closeSync(log);
    const life: Life = { name, child, exited: new Promise((resolve) => child.once("exit", resolve)), ready: false };
    this.#lives.push(life);
    return new Promise((resolve) => {
      child.once("exit", () => resolve(false));
      child.on("message", (message: Erasure | { ready: true }) => {
        if ("ready" in message) resolve((life.ready = true));
        else this.#options.beforeErasure(message, () => child.send(message, () => {}));
      });
    });
  }
}
