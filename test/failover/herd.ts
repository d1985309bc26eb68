import { randomUUID } from "node:crypto";
import type { Sessions } from "@herdcall/core";
import { type Cluster, openCluster } from "@herdcall/node/app/open-cluster";
import type { Announce, SpawnParams } from "@herdcall/protocol";
import { type NodeProcess, type NodeProcessOptions, startNodeProcess } from "../support/cli.ts";
import {
  type ModelScript,
  type ModelServer,
  type ModelServerRequest,
  type ScriptedReply,
  startModelServer,
} from "../support/model-server.ts";

export const ROOT = "agent:main:main";
export const STALL: ScriptedReply = { stall: true };
export const LOOK_AROUND: ScriptedReply = { toolCalls: [{ name: "ls" }] };

const WAIT_MS = 45_000;
const MAX_CHILDREN = 20;
const MODELS = ["model", "asked", "own", "for-agent", "for-all"];

export interface HerdOptions {
  /** `undefined` leaves each node to the embedded server of its state directory. */
  readonly nats: string | undefined;
  readonly script?: ModelScript;
  readonly subagents?: object;
  readonly agents?: readonly object[];
  readonly stallTimeoutSeconds?: number;
  readonly patienceSeconds?: number;
  /** The provider's `maxConcurrent`. */
  readonly maxCalls?: number;
}

/** Each node calls the model with a key of its own, which tells the provider where a request came from. */
export function nodeOf({ authorization = "" }: ModelServerRequest): string {
  return authorization.replace("Bearer key-of-node-", "");
}

export function taskOf({ firstUserText }: ModelServerRequest): string {
  return firstUserText.split("[Subagent Task]: ").at(-1)!;
}

/** How many replies the request's session has had. */
export function stepOf({ messages }: ModelServerRequest): number {
  return messages.filter(({ role }) => role === "assistant").length;
}

/** Spawns the next level, if there is one, and then holds a request open at every level. */
export function chain(agentIds: readonly string[]): ModelScript {
  return (request) => {
    const level = Number(/^level (\d)/.exec(taskOf(request))?.[1]);
    const agentId = agentIds[level];
    if (!agentId || stepOf(request) > 0) return STALL;
    return { toolCalls: [{ name: "sessions_spawn", arguments: { task: `level ${level + 1}`, agentId } }] };
  };
}

/** `herdcall start` processes in a namespace of their own, with a model server and a client. */
export class Herd implements AsyncDisposable {
  readonly namespace = `test-${randomUUID().slice(0, 8)}`;
  readonly model: ModelServer;
  readonly #options: HerdOptions;
  readonly #nodes: NodeProcess[] = [];
  #client: Cluster | undefined;

  private constructor(options: HerdOptions, model: ModelServer) {
    this.#options = options;
    this.model = model;
  }

  static async open(options: HerdOptions): Promise<Herd> {
    return new Herd(options, await startModelServer(options.script ?? (() => "done")));
  }

  get client(): Cluster {
    return this.#client!;
  }

  get sessions(): Sessions {
    return this.client.sessions;
  }

  config(subagents: object = {}): object {
    const { agents = [{ id: "main" }], stallTimeoutSeconds, patienceSeconds, maxCalls } = this.#options;
    const models = MODELS.map((id) => ({ id, contextWindow: 10_000_000 }));
    const mock = { ...this.model.providers.mock, apiKey: "${NODE_KEY}", models, maxConcurrent: maxCalls };
    const shared = { announceStep: false, allowAgents: ["*"], maxChildrenPerAgent: MAX_CHILDREN, maxSpawnDepth: 3 };
    return {
      models: { providers: { mock }, stallTimeoutSeconds, patienceSeconds },
      agents: {
        defaults: { model: "mock/model", subagents: { ...shared, ...this.#options.subagents, ...subagents } },
        list: agents,
      },
    };
  }

  async start(name: string, options: NodeProcessOptions = {}): Promise<NodeProcess> {
    const { namespace } = this;
    const { nats } = this.#options;
    const env = { NODE_KEY: `key-of-node-${name}` };
    const node = await startNodeProcess({ config: this.config(), nats, namespace, env, ...options });
    this.#nodes.push(node);
    if (!nats || !this.#client) {
      const client = await openCluster({ nats, namespace, stateDir: node.stateDir });
      const previous = this.#client;
      this.#client = client;
      await previous?.close();
    }
    return node;
  }

  async spawn(task: string, params: Partial<SpawnParams> = {}, key = ROOT) {
    const result = await this.sessions.spawn(key, { task, notify: "none", ...params });
    if (result.status !== "accepted") throw new Error(result.error);
    return result;
  }

  /** Under as many parents as they need. */
  spawnMany(count: number, name: string): Promise<{ runId: string }[]> {
    const parentOf = (index: number): string => `agent:main:${name}-${Math.floor(index / MAX_CHILDREN)}`;
    return Promise.all(Array.from({ length: count }, (_, i) => this.spawn(`${name} ${i}`, {}, parentOf(i))));
  }

  async announceOf({ runId }: { runId: string }): Promise<Announce> {
    const { announce, state } = await this.sessions.run(runId, { waitMs: WAIT_MS });
    if (!announce)
      throw new Error(`${runId} is still ${state}.\n${this.#nodes.map(({ stderr }) => stderr).join("\n")}`);
    return announce;
  }

  requestsFor(task: string): ModelServerRequest[] {
    return this.model.requests.filter((request) => taskOf(request) === task);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#client?.close();
    await Promise.all(this.#nodes.map((node) => node.kill("SIGKILL")));
    await this.model.close();
  }
}
