import { setTimeout as sleep } from "node:timers/promises";
import type { NodeStatus } from "@herdcall/core";
import { type AgentId, DEFAULT_NAMESPACE, HerdcallError, errorMessage } from "@herdcall/protocol";
import { checkModelAccess } from "../../adapters/models/index.ts";
import { embeddedServer, runningEmbeddedServer } from "../../adapters/nats-server/index.ts";
import type { Cluster } from "../../app/open-cluster.ts";
import type { RunningNode } from "../../app/options.ts";
import { startNode } from "../../app/start-node.ts";
import type { Config } from "../../config/types.ts";
import { resolveStateDir } from "../../system/state-dir.ts";
import { Claims, claimFor, disputedAgent, ownNamespace } from "./claims.ts";
import { configOf, connect, defaultAgentOf, peek, quietLogger, statusOf } from "./cluster.ts";
import type { ModelFlag, SessionFlags } from "./flags.ts";
import { namedAgent } from "./input.ts";
import { count, note, serverNotes, warn } from "./output.ts";
import { exitOnNextSignal } from "./process.ts";

const HOST_CHECK_MS = 1000;

export type AttachFlags = SessionFlags & ModelFlag;

export interface Attachment extends Cluster {
  readonly agentId: AgentId;
  readonly config: Config;
}

/**
 * Gives `run`, `chat` and `mcp` a cluster in which their agent has a host: a live node if there is one, and else,
 * or once that has gone, a node of this process.
 */
export async function attach(flags: AttachFlags): Promise<Attachment> {
  const config = await configOf(flags);
  config.warnings.forEach(warn);
  const stateDir = resolveStateDir(flags.stateDir);
  const named = namedAgent(flags);
  const embedded = flags.nats === undefined;
  // With nobody to join, say what is missing before anything is fetched, started or claimed.
  if (embedded && !(await runningEmbeddedServer(stateDir))) await checkHostable(config, named);

  const cleanup: (() => Promise<void>)[] = [];
  const close = async (): Promise<void> => {
    for (let step = cleanup.pop(); step; step = cleanup.pop()) await step();
  };
  try {
    if (embedded) {
      const server = await embeddedServer({ stateDir, log: serverNotes });
      cleanup.push(() => server.close());
    }
    const namespace = flags.namespace ?? (embedded ? await folderNamespace(flags, config, stateDir) : undefined);
    const cluster = await connect({ ...flags, namespace });
    cleanup.push(() => cluster.close());
    const { nodes = [] } = (await statusOf(cluster)) ?? {};
    const agentId = named ?? defaultAgentOf(config, nodes);

    const host = async (live: readonly NodeStatus[]): Promise<void> => {
      await checkHostable(config, agentId);
      const agents = [...config.agents.values()]
        .filter(({ id, pinned }) => id === agentId || (!pinned && (embedded || !hostOf(live, id))))
        .map(({ id }) => id);
      const { config: file, model, nats } = flags;
      const logger = quietLogger();
      const node = await startNode({ config: file, model, nats, stateDir, namespace, agents, channels: false, logger });
      cleanup.push(() => leave(node));
    };

    const other = hostOf(nodes, agentId);
    if (other === undefined) await host(nodes);
    else {
      describeHost(other, agentId, flags, config);
      if (!disputedAgent(claimFor(config, [agentId], false), other)) cleanup.push(standBy(cluster, agentId, host));
    }
    return { backend: cluster.backend, sessions: cluster.sessions, agentId, config, close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function folderNamespace(flags: AttachFlags, config: Config, stateDir: string): Promise<string> {
  const claims = new Claims(stateDir);
  const ours = claimFor(config, config.agents.keys(), false);
  const { nodes = [] } = (await peek(stateDir, DEFAULT_NAMESPACE)) ?? {};
  if (nodes.some((node) => disputedAgent(ours, node))) {
    // To name the state directory of a running service is to ask for that service.
    const service = (await claims.read(DEFAULT_NAMESPACE))?.service ?? true;
    if (service && flags.stateDir !== undefined) return DEFAULT_NAMESPACE;
  } else {
    const standing = await claims.stake(DEFAULT_NAMESPACE, ours);
    if (!disputedAgent(ours, standing) || hostOf(nodes, config.settings.defaultAgent)) return DEFAULT_NAMESPACE;
  }
  const namespace = ownNamespace(ours);
  await claims.replace(namespace, ours);
  return namespace;
}

async function checkHostable(config: Config, agentId = config.settings.defaultAgent): Promise<void> {
  if (!config.agents.has(agentId)) {
    const known = [...config.agents.keys()].join(", ");
    throw new HerdcallError("config", `There is no agent "${agentId}". Pass one of these to --agent: ${known}.`);
  }
  await checkModelAccess(config, agentId);
}

function hostOf(nodes: readonly NodeStatus[], agentId: AgentId): NodeStatus | undefined {
  return nodes.find((node) => !node.draining && node.agents.includes(agentId));
}

function describeHost(host: NodeStatus, agentId: AgentId, flags: AttachFlags, config: Config): void {
  const who = `the node with pid ${host.pid} on ${host.hostname}`;
  if (flags.model !== undefined) {
    throw new HerdcallError(
      "conflict",
      `Agent ${agentId} already runs on ${who}, which chooses its model. Leave out --model, or pass another --namespace.`,
    );
  }
  note(`Agent ${agentId} runs on ${who}, in ${host.workspaces?.[agentId] ?? "that node's workspace"}.`);
  if (config.file !== undefined && config.hash !== host.configHash) {
    warn(`That node keeps its own config, which differs from ${config.file}.`);
  }
}

/** Hosts the agent once nobody else does. Returns the function that ends the watch. */
function standBy(
  { backend }: Cluster,
  agentId: AgentId,
  host: (live: readonly NodeStatus[]) => Promise<void>,
): () => Promise<void> {
  const ending = new AbortController();
  const watch = async (): Promise<void> => {
    while (await sleep(HOST_CHECK_MS, true, { signal: ending.signal }).catch(() => false)) {
      // No answer says nothing about the host, so ask again.
      const status = await backend.status().catch(() => undefined);
      if (status && !hostOf(status.nodes, agentId) && !ending.signal.aborted) return host(status.nodes);
    }
  };
  const watching = watch().catch((error: unknown) =>
    warn(`The node that hosted ${agentId} has gone, and this process cannot take its place: ${errorMessage(error)}`),
  );
  return () => {
    ending.abort();
    return watching;
  };
}

async function leave(node: RunningNode): Promise<void> {
  exitOnNextSignal();
  const notice = setTimeout(() => {
    const { main, subagent } = node.load();
    if (main + subagent > 0) note(`Letting ${count(main + subagent, "turn")} finish a step. Ctrl-C exits at once.`);
  }, 500);
  await node.close().finally(() => clearTimeout(notice));
}
