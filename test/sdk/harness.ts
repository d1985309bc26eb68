import { randomUUID } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  defineTool,
  type EmbeddedNode,
  type ModelRequest,
  type ModelResult,
  startNode,
  type StartOptions,
  textOf,
} from "@herdcall/node";
import { createLogger } from "@herdcall/node/system/system";
import { z } from "zod";
import { type NatsOptions, startNats } from "../support/nats.ts";

export const TOKEN = "test-token";

export const CONFIG = {
  agents: {
    defaults: { model: "mock/model", subagents: { announceStep: false, maxChildrenPerAgent: 3, maxConcurrent: 32 } },
  },
  models: {
    providers: {
      mock: {
        baseUrl: "http://127.0.0.1/unused",
        api: "openai-completions",
        apiKey: "unused",
        models: [{ id: "model" }],
      },
    },
  },
};

export const newSession = () => `agent:main:${randomUUID()}`;

/** `deploy` needs a person's approval. `publish` attaches a file that holds `text`, or `size` bytes that are not text. */
export const TOOLS = [
  defineTool({
    name: "deploy",
    description: "",
    parameters: z.object({ to: z.string() }),
    needsApproval: true,
    run: ({ to }) => `deployed to ${to}`,
  }),
  defineTool({
    name: "publish",
    description: "",
    parameters: z.object({ type: z.string(), text: z.string().optional(), size: z.number().default(0) }),
    async run({ type, text, size }, { files }) {
      await files!.attach({ name: "made", type, bytes: text ? Buffer.from(text) : Buffer.alloc(size, 0xff) });
      return "published";
    },
  }),
];

export const deployTask = (to: string) => `call deploy ${JSON.stringify({ to })}`;

/**
 * Echoes the last message. `hold <name>` first streams text until `release(name)`, `call <tool> <json>` calls a tool,
 * and `say <word>` replies with just that word.
 */
function scriptedModels() {
  const gates = new Map<string, { entered: PromiseWithResolvers<void>; released: PromiseWithResolvers<void> }>();
  function gate(name: string) {
    if (!gates.has(name)) gates.set(name, { entered: Promise.withResolvers(), released: Promise.withResolvers() });
    return gates.get(name)!;
  }
  const usage = { input: 10, output: 2, cacheRead: 0, cacheWrite: 0 };

  async function call(request: ModelRequest): Promise<ModelResult> {
    const text = textOf(request.messages.at(-1)!);
    const [, tool, json] = /\bcall (\w+) (\{.*\})/.exec(text) ?? [];
    if (tool) {
      const content = [{ type: "toolCall" as const, id: randomUUID(), name: tool, arguments: JSON.parse(json!) }];
      return { type: "reply", content, usage, stopReason: "toolUse" };
    }
    const name = /\bhold (\S+)/.exec(text)?.[1];
    if (name && !request.signal.aborted) {
      const { entered, released } = gate(name);
      entered.resolve();
      request.signal.addEventListener("abort", () => released.resolve());
      const thinking = setInterval(() => request.onText("hm"), 50);
      await released.promise;
      clearInterval(thinking);
    }
    if (request.signal.aborted) return { type: "failed", reason: "aborted", error: "aborted" };
    const reply = /\bsay (\S+)/.exec(text)?.[1] ?? `echo: ${text}`;
    return { type: "reply", content: [{ type: "text", text: reply }], usage, stopReason: "stop" };
  }

  return {
    models: { call },
    held: (name: string) => gate(name).entered.promise,
    release: (name: string) => gate(name).released.resolve(),
  };
}

/** A real server, and nodes on it whose model is scripted. */
export async function startCluster(options?: NatsOptions) {
  const nats = await startNats(options);
  const stateDir = await mkdtemp(join(tmpdir(), "herdcall-fronts-"));
  const { models, held, release } = scriptedModels();
  const nodes: EmbeddedNode[] = [];

  async function addNode(overrides: StartOptions = {}) {
    const logger = createLogger("error");
    const node = await startNode({ nats: nats.url, stateDir, config: CONFIG, models, logger, ...overrides });
    nodes.push(node);
    return node;
  }

  async function close() {
    await Promise.all(nodes.map((node) => node.close({ drainMs: 0 })));
    await nats.close();
    await rm(stateDir, { recursive: true, force: true });
  }

  return { nats, stateDir, addNode, held, release, close };
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** The first `count` items. Leaves the loop afterwards. */
export async function take<Item>(items: AsyncIterable<Item>, count: number): Promise<Item[]> {
  const taken: Item[] = [];
  for await (const item of items) if (taken.push(item) === count) break;
  return taken;
}
