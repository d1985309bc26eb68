import { randomBytes } from "node:crypto";
import type { Backend, Clock, ClusterSettings, Membership, NodeStatus, Store, Tickets } from "@herdcall/core";
import { createMemoryCluster } from "@herdcall/core/testkit";
import { connectBackend } from "@herdcall/node/adapters/nats/index";
import type { NatsTarget } from "@herdcall/node/adapters/nats/wire/target";
import { startNats } from "../support/nats.ts";

export const QUOTAS = { main: 4, subagent: 3 };
export const SETTINGS: ClusterSettings = { quotas: QUOTAS, announceRetentionDays: 30, configHash: "first" };
export const silent = { debug() {}, info() {}, warn() {}, error() {} };

export interface TestNode extends Store {
  readonly tickets: Tickets;
  /** Ends without a word to anyone. */
  crash(): Promise<void>;
}

/** One implementation of the ports, which any number of nodes share. */
export interface World {
  node(): Promise<TestNode>;
  close(): Promise<void>;
}

/** What a contract runs on. The nodes are there once the tests begin. */
export interface Nodes {
  a: TestNode;
  b: TestNode;
  another(): Promise<TestNode>;
}

export const newNamespace = () => `t${randomBytes(4).toString("hex")}`;

function nodeStatus(fields: Partial<NodeStatus> = {}): NodeStatus {
  return {
    nodeId: randomBytes(4).toString("hex"),
    hostname: "host",
    pid: process.pid,
    version: "0",
    startedAt: Date.now(),
    agents: ["main"],
    defaultAgent: "main",
    channels: [],
    configHash: SETTINGS.configHash,
    draining: false,
    turns: { main: 0, subagent: 0 },
    ...fields,
  };
}

export type NatsNode = Backend & Membership & TestNode;

export async function natsNode(target: NatsTarget, namespace: string, settings = SETTINGS): Promise<NatsNode> {
  const backend = await connectBackend({ target, namespace, log: silent });
  const status = nodeStatus({ configHash: settings.configHash });
  const membership = await backend.join(() => status, settings, status.agents);
  return { ...backend, ...membership, crash: () => backend.close() };
}

const realClock: Clock = {
  now: Date.now,
  after(delayMs, callback) {
    const timer = setTimeout(callback, Math.max(0, delayMs)).unref();
    return () => clearTimeout(timer);
  },
};

export async function memoryWorld(): Promise<World> {
  const cluster = createMemoryCluster({ clock: realClock, quotas: QUOTAS });
  let nodes = 0;
  return {
    async node() {
      const connection = cluster.connect(`node${++nodes}`);
      return { ...connection, crash: async () => connection.crash() };
    },
    close: async () => {},
  };
}

export async function natsWorld(servers: 1 | 3): Promise<World> {
  const nats = await startNats({ servers });
  let nodes = 0;
  return {
    // In turn, so that consecutive nodes talk to different servers.
    node: () => natsNode({ servers: [nats.urls[nodes++ % servers]!] }, "herdcall"),
    close: () => nats.close(),
  };
}
