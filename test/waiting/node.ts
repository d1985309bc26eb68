// A node with a runner, in a process that a test can kill. Each side effect is a line in a file.
import { appendFileSync } from "node:fs";
import { type Runner, startNode } from "@herdcall/node";
import { createLogger } from "@herdcall/node/system/system";
import { serve } from "../bench/support/child.ts";
import { herdConfig, instantModels } from "../bench/support/herd.ts";

const methods = {
  async start(nats: string, stateDir: string, ledger: string) {
    const lead: Runner = async (run) => {
      const effect = (name: string) => run.step(name, () => appendFileSync(ledger, `${name} ${run.runId}\n`));
      await effect("plan");
      const children = await Promise.all(["a", "b"].map((task) => run.spawn(task, { task, agentId: "main" })));
      const announces = await run.wait(children);
      await effect("email");
      if (await run.approval("publish")) await effect("publish");
      return announces.map(({ status }) => status).join();
    };
    const config = herdConfig({ maxConcurrent: 1, maxSpawnDepth: 2, allowAgents: ["*"], announceStep: false });
    await startNode({
      nats,
      stateDir,
      config,
      runners: { lead },
      models: instantModels(20),
      logger: createLogger("error"),
    });
  },
};
export type Methods = typeof methods;
serve(methods);
