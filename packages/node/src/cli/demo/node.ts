import { once } from "node:events";
import type { Models } from "@herdcall/core";
import { HerdcallError, errorMessage } from "@herdcall/protocol";
import { createModels } from "../../adapters/models/index.ts";
import type { RunningNode } from "../../app/options.ts";
import { startNode } from "../../app/start-node.ts";
import { configOf, quietLogger } from "../common/cluster.ts";
import { type DemoNodeOptions, type FromNode, SCRIPTED_MODEL, type ToNode } from "./messages.ts";
import { surveyor } from "./surveyor.ts";

/** One of the demo's two nodes. It ends when the demo's process disconnects from it or dies. */
export async function demoNode(): Promise<void> {
  if (!process.connected) throw new HerdcallError("invalid", "Only the demo runs this command. Try: herdcall demo");
  const tell = (message: FromNode): void => void process.send?.(message, () => {});
  const disconnected = once(process, "disconnect");
  const { promise: options, resolve: start } = Promise.withResolvers<DemoNodeOptions>();
  const { promise: spared, resolve: carryOn } = Promise.withResolvers<void>();
  process.on("message", (message: ToNode) => (message.type === "start" ? start(message.options) : carryOn()));

  // Waiting here makes sure that the kill lands in the middle of a run, however slow or fast the machine is.
  const pausingMidRun = (models: Models): Models => ({
    async call(request) {
      const { messages } = request;
      if (messages.some((line) => line.role === "user" && line.kind === "task") && messages.length > 2) {
        tell({ type: "mid-run" });
        await Promise.race([spared, once(request.signal, "abort")]);
      }
      return models.call(request);
    },
  });

  async function launch(given: DemoNodeOptions): Promise<RunningNode> {
    const logger = quietLogger();
    const models = given.model === SCRIPTED_MODEL ? surveyor : createModels(await configOf(given), logger);
    return startNode({ ...given, models: pausingMidRun(models), channels: false, logger });
  }

  let node: RunningNode | undefined;
  options
    .then(async (given) => {
      node = await launch(given);
      tell({ type: "ready", nodeId: node.nodeId });
    })
    .catch((error: unknown) => tell({ type: "failed", error: errorMessage(error) }));
  await disconnected;
  await node?.close({ drainMs: 0 });
}
