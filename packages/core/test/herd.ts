import { type Block, type SpawnParams, textOf } from "@herdcall/protocol";
import {
  createSessions,
  type HostOptions,
  type ModelRequest,
  type ModelResult,
  startHost,
  type Tool,
} from "../src/index.ts";
import { createMemoryCluster, createSeededIds, VirtualClock } from "../testkit/index.ts";
import { type TestSettings, testSettings } from "./settings.ts";
import { ROOT } from "./stage.ts";

export interface Call extends ModelRequest {
  readonly node: string;
  /** A sub-agent's task, or a root's first message. */
  readonly task: string;
  readonly last: string;
  /** How many replies the session has had. */
  readonly step: number;
  readonly at: number;
}

type Reply = string | Block[] | ModelResult;

export interface HerdOptions extends TestSettings {
  quota?: number;
  tools?: Tool[];
  seed?: number;
  /** Each message to or from a node takes a random time up to this. */
  maxLatencyMs?: number;
  /** The reply to the announce step. */
  announce?: (call: Call) => Reply;
  script: (call: Call) => Reply | Promise<Reply>;
}

export const USAGE = { input: 100, output: 10, cacheRead: 0, cacheWrite: 0, costUsd: 0.01 };
export const forever = () => new Promise<never>(() => {});
export const use = (name: string, args: object = {}): Block => ({
  type: "toolCall",
  id: name,
  name,
  arguments: { ...args },
});
export const delegate = (...tasks: string[]) => tasks.map((task) => use("sessions_spawn", { task }));
export const tool = (name: string, run: Tool["run"], idempotent = false): Tool => ({
  name,
  description: name,
  parameters: {},
  idempotent,
  run,
});

/** Real hosts over the in-memory ports, in virtual time. */
export function createHerd({
  quota = 8,
  tools = [],
  seed = 7,
  maxLatencyMs = 0,
  script,
  announce = ({ task }) => `result of ${task}`,
  ...settings
}: HerdOptions) {
  const clock = new VirtualClock();
  const ids = createSeededIds(seed);
  const cluster = createMemoryCluster({ clock, quotas: { main: 32, subagent: quota } });
  const log = { debug() {}, info() {}, warn() {}, error() {} };
  const calls: Call[] = [];
  /** The methods of the ports that any node has used. */
  const operations = new Set<string>();
  const sessions = createSessions({ ...cluster.connect("client"), ids, log });
  const sleep = (ms: number) => new Promise<void>((resolve) => clock.after(ms, resolve));

  function addNode(nodeId: string, overrides: Partial<HostOptions> = {}) {
    const connection = cluster.connect(nodeId, ({ operation }) => {
      operations.add(operation);
      return maxLatencyMs && ids.random() * maxLatencyMs;
    });
    async function call(request: ModelRequest): Promise<ModelResult> {
      const { messages } = request;
      const task = textOf(messages[0]!).replace(/^[^]*\[Subagent Task\]: /, "");
      const step = messages.filter(({ role }) => role === "assistant").length;
      const seen = { ...request, node: nodeId, task, step, last: textOf(messages.at(-1)!), at: clock.now() };
      calls.push(seen);
      const reply = request.purpose === "announce" ? announce(seen) : await script(seen);
      if (typeof reply === "string")
        return { type: "reply", content: [{ type: "text", text: reply }], usage: USAGE, stopReason: "stop" };
      return Array.isArray(reply) ? { type: "reply", content: reply, usage: USAGE, stopReason: "toolUse" } : reply;
    }
    const resolved = testSettings(settings);
    const host = startHost({
      ...connection,
      ids,
      log,
      settings: resolved,
      hostedAgents: [...resolved.agents.keys()],
      maxTurns: 100,
      models: { call },
      workspaces: {
        tools: async () => tools,
        contextFiles: async (_, role) => [{ name: "AGENTS.md", text: `for a ${role}` }],
      },
      runners: new Map(),
      channels: new Map(),
      observers: [],
      transcriptPath: (_, sessionId) => `${sessionId}.jsonl`,
      ...overrides,
    });
    return { ...connection, host };
  }

  async function spawn(task: string, params: Partial<SpawnParams> = {}, options = {}) {
    const result = await clock.resolve(sessions.spawn(ROOT, { task, ...params }, options));
    if (result.status !== "accepted") throw new Error(result.error);
    return result;
  }

  return {
    clock,
    cluster,
    sessions,
    calls,
    operations,
    sleep,
    addNode,
    spawn,
    async announceOf({ runId }: { runId: string }) {
      return (await clock.resolve(sessions.run(runId, { waitMs: Infinity }))).announce!;
    },
    async slash(text: string, key = ROOT) {
      return ((await clock.resolve(sessions.message(key, text))) as { reply: string }).reply;
    },
    /** Sends a message and waits until the whole tree is quiet. */
    async converse(text: string) {
      await clock.resolve(sessions.message(ROOT, text));
      return (await clock.resolve(sessions.inspect(ROOT, { waitMs: Infinity })))!.lastTurn;
    },
    async until(condition: () => boolean) {
      if (!(await clock.runUntil(condition, 3_600_000))) throw new Error(`Never true: ${String(condition)}`);
    },
    async history(key = ROOT) {
      return (await clock.resolve(sessions.history(key)))?.messages ?? [];
    },
  };
}

export function startHerd(options: HerdOptions, host: Partial<HostOptions> = {}) {
  const herd = createHerd(options);
  return { ...herd, node: herd.addNode("n1", host) };
}
