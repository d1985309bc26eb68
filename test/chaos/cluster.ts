import { appendFileSync, mkdtempSync, symlinkSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Cluster as Client, openCluster } from "@herdcall/node/app/open-cluster";
import { decodeEntry, type Announce, type Entry, type Lane } from "@herdcall/protocol";
import { type JetStreamManager, jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { Disk } from "../support/disk.ts";
import { TestLink } from "../support/link.ts";
import { startNats, type TestNats, type TestServer } from "../support/nats.ts";
import type { Erasure } from "./node.ts";
import { Machine } from "./nodes.ts";
import { MAX_CHILDREN, MAX_DEPTH, NARROW } from "./plan.ts";
import { type Recorded, Recorder } from "./recorder.ts";

export const STORE_BYTES = { max_file_store: 8e9, max_file: -1 };

const ACCOUNT = `accounts { herd { jetstream { max_file: ${STORE_BYTES.max_file} }, users: [{ user: anyone }] } }
no_auth_user: anyone`;

/** The script stands in for the providers, so this address is never used. */
const PROVIDER = { baseUrl: "http://model.invalid", api: "openai-completions", models: [{ id: "model" }] };

const configFor = (quotas: Record<Lane, number>) => ({
  models: { providers: { mock: PROVIDER, narrow: { ...PROVIDER, maxConcurrent: NARROW.maxConcurrent } } },
  tools: { allow: ["pay", "look", "deploy", "sessions_spawn"], ask: ["deploy"] },
  agents: {
    defaults: {
      model: "mock/model",
      maxConcurrent: quotas.main,
      subagents: {
        maxConcurrent: quotas.subagent,
        maxChildrenPerAgent: MAX_CHILDREN,
        maxSpawnDepth: MAX_DEPTH,
        allowAgents: ["*"],
        approvalTimeoutSeconds: 3,
        archiveAfterMinutes: 0.03,
        supervision: { maxRestarts: 1 },
      },
    },
  },
});

/** What only some faults need: proxies between the NATS servers, or a disk of its own for each. */
export type Equipment = "routes" | "disks";

export interface ClusterOptions {
  readonly servers: 1 | 3;
  readonly quotas: Record<Lane, number>;
  readonly equipment: ReadonlySet<Equipment>;
  /** Asked at the end: whether the directory is to stay. */
  readonly keep: () => boolean;
}

/** Three nodes, each behind its own proxy, on one NATS server or three, with a client and a copy of every log. */
export interface Cluster {
  readonly directory: string;
  readonly nats: TestNats;
  readonly disks: ReadonlyMap<TestServer, Disk>;
  readonly machines: readonly Machine[];
  readonly client: Client;
  readonly manager: JetStreamManager;
  readonly logs: Record<"root" | "sub", Recorder<Entry>>;
  /** As first stored, before any purge took their text. */
  readonly announces: Recorder<Announce>;
  /** What the logs hold so far. */
  readonly counts: { spawned: number; ended: number; archived: number };
}

function readEntry(body: Buffer): Entry {
  const entry = decodeEntry(body);
  if (typeof entry === "string") throw new Error(`An entry is ${entry}.`);
  return entry;
}

/** Restarts the servers, while they are still empty, each on a disk that can be filled. */
async function mountDisks(stack: AsyncDisposableStack, nats: TestNats): Promise<Cluster["disks"]> {
  const disks = new Map<TestServer, Disk>();
  await Promise.all(nats.servers.map((server) => server.kill()));
  for (const server of nats.servers) {
    const disk = stack.use(await Disk.mount());
    const store = join(server.directory, "jetstream");
    await rm(store, { recursive: true });
    symlinkSync(disk.path, store);
    disks.set(server, disk);
  }
  await Promise.all(nats.servers.map((server) => server.start()));
  await nats.ready();
  return disks;
}

/** All that it starts is ended by `stack`. */
export async function startCluster(stack: AsyncDisposableStack, options: ClusterOptions): Promise<Cluster> {
  const { servers, quotas, equipment, keep } = options;
  const directory = mkdtempSync(join(tmpdir(), "herdcall-chaos-"));
  stack.defer(async () => (keep() ? undefined : rm(directory, { recursive: true, force: true, maxRetries: 10 })));
  const limits = { maxStoreBytes: STORE_BYTES.max_file_store, config: ACCOUNT };
  const nats = stack.use(
    await startNats({ servers, advertise: false, partitions: equipment.has("routes"), ...limits }),
  );
  const disks = equipment.has("disks") ? await mountDisks(stack, nats) : new Map<TestServer, Disk>();
  stack.defer(() => {
    for (const { name, output } of nats.servers) appendFileSync(join(directory, `nats-${name}.log`), output);
  });
  const patient = { maxReconnectAttempts: -1, reconnectTimeWait: 100, pingInterval: 1000 };
  const connection = stack.adopt(await connect({ servers: nats.urls, ...patient }), (own) => own.close());
  const manager = await jetstreamManager(connection, { timeout: 2000, checkAPI: false });
  const logs = {
    root: new Recorder(manager, "root", readEntry),
    sub: new Recorder(manager, "sub", readEntry),
  };
  const announces = new Recorder<Announce>(manager, "announces");
  const beforeErasure = (erasure: Erasure, proceed: () => void): void => {
    if (erasure.stream !== "announces") return logs[erasure.stream].whenThrough(erasure.revision, proceed);
    const wait = async (): Promise<boolean> => {
      const { state } = await manager.streams.info("herdcall_announces");
      announces.whenThrough(state.last_seq, proceed);
      return true;
    };
    void until(() => connection.isClosed() || wait(), Infinity);
  };

  const machines: Machine[] = [];
  for (const name of ["a", "b", "c"]) {
    const machine = new Machine({
      name,
      directory,
      config: configFor(quotas),
      proxy: await TestLink.to(...nats.servers.map(({ port }) => port)),
      beforeErasure,
    });
    machines.push(stack.adopt(machine, (own) => own.close()));
  }
  await Promise.all(machines.map((machine) => machine.start()));

  const counts = { spawned: 0, ended: 0, archived: 0 };
  const count = ({ value: { events } }: Recorded<Entry>): void => {
    for (const event of events) {
      if (event.type === "childSpawned") counts.spawned++;
      if (event.type === "childEnded") counts.ended++;
    }
  };
  const countSub = (record: Recorded<Entry>): void => {
    count(record);
    counts.archived += record.value.events.filter(({ type }) => type === "buried").length;
  };
  const following = stack.adopt(new AbortController(), (own) => own.abort());
  void logs.root.follow(following.signal, count);
  void logs.sub.follow(following.signal, countSub);
  void announces.follow(following.signal, () => {});
  const client = stack.adopt(await openCluster({ nats: nats.url, namespace: "herdcall" }), (own) => own.close());
  return { directory, nats, disks, machines, client, manager, logs, announces, counts };
}

/** Says whether the condition came true in time. One that throws is not true yet. */
export async function until(condition: () => boolean | Promise<boolean>, timeoutMs: number): Promise<boolean> {
  const deadline = Date.now() + timeoutMs;
  do {
    if (await Promise.try(condition).catch(() => false)) return true;
    await sleep(25);
  } while (Date.now() < deadline);
  return false;
}
