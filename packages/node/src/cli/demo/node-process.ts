import { type ChildProcess, fork } from "node:child_process";
import { HerdcallError } from "@herdcall/protocol";
import type { DemoNodeOptions, FromNode, ToNode } from "./messages.ts";

/** A node of the demo, as a process of its own: this same program, run with a hidden command. */
export class DemoNode {
  readonly name: string;
  /** Resolves to its node id. */
  readonly ready: Promise<string>;
  /** Resolves when it holds a run that has finished a step. That run then waits for `carryOn`. */
  readonly midRun: Promise<void>;
  readonly exited: Promise<void>;
  readonly #child: ChildProcess;

  constructor(name: string, options: DemoNodeOptions) {
    this.name = name;
    // Detached, so that Ctrl-C reaches only the demo, which stops the runs before the nodes.
    this.#child = fork(process.argv[1] ?? "", ["demo-node"], {
      detached: true,
      stdio: ["ignore", "ignore", "inherit", "ipc"],
    });
    const ready = Promise.withResolvers<string>();
    const midRun = Promise.withResolvers<void>();
    this.ready = ready.promise;
    this.midRun = midRun.promise;
    this.exited = new Promise((resolve) => this.#child.once("exit", () => resolve()).once("error", () => resolve()));
    void this.exited.then(() => ready.reject(new HerdcallError("unavailable", `${name} exited before it was ready.`)));
    this.#child.on("message", (message: FromNode) => {
      if (message.type === "ready") ready.resolve(message.nodeId);
      else if (message.type === "failed") ready.reject(new HerdcallError("unavailable", message.error));
      else midRun.resolve();
    });
    this.#tell({ type: "start", options });
  }

  get pid(): number | undefined {
    return this.#child.pid;
  }

  carryOn(): void {
    this.#tell({ type: "carry-on" });
  }

  kill(): void {
    this.#child.kill("SIGKILL");
  }

  close(): Promise<void> {
    if (this.#child.connected) this.#child.disconnect();
    return this.exited;
  }

  #tell(message: ToNode): void {
    // A failed send means that the node has died, which `exited` reports.
    this.#child.send(message, () => {});
  }
}
