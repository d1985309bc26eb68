import type { ClusterStatus, Journal, NodeStatus, SharedValues } from "@herdcall/core";
import type { Lane } from "@herdcall/protocol";
import type { ConsumerInfo } from "@nats-io/jetstream";
import { LOG_KINDS, PARKED_PREFIX, STREAM_KINDS, streamName } from "./names.ts";
import { CONFIG_HASH } from "./provision.ts";
import type { Consumers } from "./wire/consumers.ts";
import { countParked } from "./queues/parked.ts";
import { setAsideSessions } from "./recent.ts";
import { recentRefusals } from "./refusals.ts";
import type { Api } from "./wire/api.ts";
import { decodeJson } from "./wire/json.ts";
import { pingServers } from "./wire/servers.ts";

export interface RollCallReply {
  readonly node: NodeStatus;
  /** How many other nodes this one knows of, so that the caller need not wait out its timeout. */
  readonly peers: number;
}

export const ROLL_CALL_MS = 500;

/** `isEveryone` is false when a node that the others know of has not answered. */
export async function rollCall({ inbox, namespace }: Api): Promise<{ nodes: NodeStatus[]; isEveryone: boolean }> {
  const nodes: NodeStatus[] = [];
  let expected = 1;
  await inbox.gather({ subject: `${namespace}.nodes` }, ROLL_CALL_MS, ({ data }) => {
    const reply = decodeJson(data) as RollCallReply | undefined;
    if (!reply?.node) return false;
    expected = Math.max(expected, reply.peers + 1);
    return nodes.push(reply.node) >= expected;
  });
  return { nodes: nodes.toSorted((a, b) => a.startedAt - b.startedAt), isEveryone: nodes.length >= expected };
}

/** Only the system account can read a server's sync setting, but any login can read its `server_metadata`. */
async function isSynced({ inbox }: Api, replicas: number): Promise<boolean | undefined> {
  const servers = await pingServers(inbox, ROLL_CALL_MS, ({ length }) => length >= replicas);
  const intervals = servers.map(({ metadata }) => metadata?.sync_interval);
  if (intervals.some((interval) => interval !== undefined && interval !== "always")) return false;
  return intervals.length > 0 && !intervals.includes(undefined) ? true : undefined;
}

function backlog(queues: ConsumerInfo[]): number {
  return queues.reduce((sum, queue) => sum + queue.num_pending + queue.num_ack_pending, 0);
}

async function parkedTurns(
  api: Api,
  journal: Journal,
  queues: ConsumerInfo[],
  nodes: NodeStatus[],
): Promise<ClusterStatus["parked"]> {
  const parked = queues.filter(({ name }) => name.startsWith(PARKED_PREFIX));
  const byAgent = [...Map.groupBy(parked, ({ name }) => name.slice(PARKED_PREFIX.length))].map(
    async ([agentId, group]) => {
      const hosted = nodes.some(({ agents, draining }) => !draining && agents.includes(agentId));
      const reason = hosted ? `the hosts of agent ${agentId} are busy` : `no live node hosts agent ${agentId}`;
      const counts = await Promise.all(group.map((queue) => countParked(api, journal, queue)));
      return { agentId, count: counts.reduce((sum, count) => sum + count), reason };
    },
  );
  return (await Promise.all(byAgent)).filter(({ count }) => count > 0);
}

export async function clusterStatus(
  api: Api,
  consumers: Consumers,
  journal: Journal,
  values: SharedValues,
): Promise<ClusterStatus> {
  const { namespace, inbox } = api;
  const streams = await Promise.all(
    STREAM_KINDS.map((kind) => api.manage((manager) => manager.streams.info(streamName(namespace, kind)))),
  );
  const replicas = Math.min(...streams.map(({ config }) => config.num_replicas));
  const [{ nodes }, synced, ...lists] = await Promise.all([
    rollCall(api),
    isSynced(api, replicas),
    ...LOG_KINDS.map((kind) => consumers.list(streamName(namespace, kind))),
  ]);
  const queues = lists.flat();
  const appliedHash = streams[STREAM_KINDS.indexOf("announces")]?.config.metadata?.[CONFIG_HASH] ?? "";
  const lane = (name: Lane): ClusterStatus["lanes"][Lane] => {
    const queue = queues.find((candidate) => candidate.name === name);
    return {
      quota: queue?.config.max_ack_pending ?? 0,
      running: queue?.num_ack_pending ?? 0,
      queued: queue?.num_pending ?? 0,
    };
  };
  return {
    nodes: nodes.map((node) => ({ ...node, configDiffers: node.configHash !== appliedHash })),
    lanes: { main: lane("main"), subagent: lane("subagent") },
    parked: await parkedTurns(api, journal, queues, nodes),
    relayBacklog: backlog(queues.filter(({ name }) => name === "relay")),
    chatRefusals: await recentRefusals(values),
    setAside: await setAsideSessions.list(values),
    store: {
      serverVersion: inbox.connection.serverVersion,
      replicas,
      ...(synced !== undefined && { synced }),
      bytes: streams.reduce((sum, { state }) => sum + state.bytes, 0),
    },
  };
}
