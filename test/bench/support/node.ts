import { setTimeout as sleep } from "node:timers/promises";
import type { Tool } from "@herdcall/node";
import type { NodeOptions, RunningNode } from "@herdcall/node/app/options";
// A node in a process of its own, so that its memory and CPU are its alone.
import { startNode } from "@herdcall/node/app/start-node";
import { createLogger } from "@herdcall/node/system/system";
import { serve } from "./child.ts";
import { instantModels } from "./herd.ts";
import { noise, repeat, time } from "./measure.ts";
import { startProfile } from "./profile.ts";

export interface NodeSetup extends Pick<NodeOptions, "config" | "http" | "agents"> {
  /** With it, an in-process model gives replies of this length. Without it, the node calls the config's provider. */
  readonly replyChars?: number;
  /** Adds a tool that needs approval, and answers with the time at which it ran. */
  readonly canDeploy?: boolean;
}

export interface TurnCost {
  readonly wallMs: number;
  readonly cpuMs: number;
}

const deploy: Tool = {
  name: "deploy",
  description: "Deploys",
  parameters: { type: "object" },
  idempotent: false,
  needsApproval: () => true,
  run: async () => String(Date.now()),
};

let node: RunningNode;

const methods = {
  async start({ replyChars, canDeploy, ...options }: NodeSetup & { nats: string; stateDir: string }) {
    const models = replyChars === undefined ? undefined : instantModels(replyChars);
    node = await startNode({ ...options, models, tools: canDeploy ? [deploy] : [], logger: createLogger("error") });
    return node.http;
  },
  close: () => node.close({ drainMs: 0 }),
  load: () => node.load(),
  async profile(file: string, ms: number) {
    const stop = await startProfile(file);
    await sleep(ms);
    await stop();
  },
  liveHeapMb() {
    globalThis.gc?.();
    return process.memoryUsage().heapUsed / 2 ** 20;
  },
  /** Holds a conversation from within, so that no front is part of the cost. */
  converse: (sessionKey: string, turns: number, messageChars: number) =>
    repeat(turns, async (): Promise<TurnCost> => {
      const before = process.cpuUsage();
      const wallMs = await time(async () => {
        const sent = await node.sessions.message(sessionKey, noise(messageChars), { commands: false });
        const result =
          "reply" in sent ? sent : await node.sessions.reply(sessionKey, sent.messageId, { waitMs: 60_000 });
        if (!result.reply) throw new Error(`A turn gave no reply: ${JSON.stringify(result)}`);
      });
      const { user, system } = process.cpuUsage(before);
      return { wallMs, cpuMs: (user + system) / 1000 };
    }),
};
export type NodeMethods = typeof methods;
serve(methods);
