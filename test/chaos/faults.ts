import { randomUUID } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { HerdcallError } from "@herdcall/protocol";
import type { Fault } from "../checker/index.ts";
import type { Dice } from "../sim/dice.ts";
import type { TestServer } from "../support/nats.ts";
import { type Cluster, STORE_BYTES, until } from "./cluster.ts";
import type { Machine } from "./nodes.ts";

/** Past this, a frozen or silenced node has lost its leases. */
const PAST_LEASE_MS = 16_500;
const ROOM_LEFT_BYTES = 300_000;
/** A node is cut off until it has connected again. */
const RECONNECT_MS = 5000;
const ELECTION_MS = 60_000;

export interface Strike {
  readonly cluster: Cluster;
  readonly machine: Machine;
  readonly dice: Dice;
  /** Tells the checker of a fault that lasts as long as `work`. */
  readonly during: (kind: Fault["kind"], nodes: (string | undefined)[], work: () => Promise<unknown>) => Promise<void>;
}

interface FaultKind {
  /** What no other fault may touch meanwhile. */
  readonly takes: "machine" | "nats" | "all";
  /** Resolves once the fault is over. */
  strike(strike: Strike): Promise<void>;
}

const EVERY_NODE = [undefined];

function freezeNode(fromMs: number, toMs: number): FaultKind {
  return {
    takes: "machine",
    strike: ({ machine, dice, during }) =>
      during("freeze", [machine.node], async () => {
        machine.signal("SIGSTOP");
        await sleep(dice.int(fromMs, toMs));
        machine.signal("SIGCONT");
      }),
  };
}

function breakLink(how: "cut" | "silence", fromMs: number, toMs: number): FaultKind {
  return {
    takes: "machine",
    strike: ({ cluster, machine, dice, during }) =>
      during("cut", [machine.node], async () => {
        machine.proxy[how]();
        await sleep(dice.int(fromMs, toMs));
        machine.proxy.heal();
        await until(() => cluster.nats.servers.some(({ port }) => machine.proxy.leadsTo(port)), RECONNECT_MS);
      }),
  };
}

async function leaderOf({ manager, nats }: Cluster, stream: string): Promise<TestServer> {
  if (nats.servers.length === 1) return nats.servers[0]!;
  let leader: TestServer | undefined;
  const find = async (): Promise<boolean> => {
    const { cluster } = await manager.streams.info(stream);
    leader = nats.servers.find(({ name, running }) => running && name === cluster?.leader);
    return leader !== undefined;
  };
  if (!(await until(find, ELECTION_MS))) throw new Error(`${stream} has had no leader for ${ELECTION_MS} ms.`);
  return leader!;
}

/** Only the nodes that were connected to that server count as cut off. */
function breakLeader(work: (leader: TestServer, dice: Dice) => Promise<void>): FaultKind {
  return {
    takes: "nats",
    async strike({ cluster, dice, during }) {
      const leader = await leaderOf(cluster, dice.pick(["herdcall_sub", "herdcall_sub", "herdcall_root"]));
      const cutOff = cluster.machines.filter(({ proxy }) => proxy.leadsTo(leader.port)).map(({ node }) => node);
      await during("crash", EVERY_NODE, () => during("cut", cutOff, () => work(leader, dice)));
    },
  };
}

interface StoreLimit {
  readonly key: keyof typeof STORE_BYTES;
  apply(server: TestServer): unknown;
  /** Whether a client's write, which failed with this code, met the limit. */
  wasMet(code: string | undefined, servers: TestServer[]): boolean;
}

/** Lowers the limit to what is stored, writes until that is refused, and raises it again. */
function fillStore(limit: StoreLimit): FaultKind {
  return {
    takes: "nats",
    strike: ({ cluster: { nats, client }, dice, during }) =>
      during("full", EVERY_NODE, async () => {
        const setLimit = async (bytes: number): Promise<void> => {
          for (const { directory } of nats.servers) {
            const file = join(directory, "server.conf");
            const setting = new RegExp(`${limit.key}: -?\\d+`);
            writeFileSync(file, readFileSync(file, "utf8").replace(setting, `${limit.key}: ${bytes}`));
          }
          await Promise.all(nats.servers.map((server) => limit.apply(server)));
        };
        let code: string | undefined;
        const write = (): void =>
          void client.sessions
            .message(`agent:main:probe-${randomUUID()}`, "Is there room? ".repeat(10_000))
            .catch((error: HerdcallError) => (code = error.code));

        const usage = await Promise.all(nats.servers.map((server) => server.monitor("/jsz")));
        await setLimit(Math.max(...usage.map(({ storage }) => storage)) + ROOM_LEFT_BYTES);
        const writer = setInterval(write, 500);
        const wasMet = await until(() => limit.wasMet(code, nats.servers), ELECTION_MS);
        clearInterval(writer);
        await sleep(dice.int(1000, 2500));
        await setLimit(STORE_BYTES[limit.key]);
        if (!wasMet) throw new Error("The full store refused no write.");
      }),
  };
}

export const FAULTS = {
  "kill a node": {
    takes: "machine",
    strike: ({ machine, dice, during }) =>
      during("crash", [machine.node], async () => {
        await machine.kill();
        await sleep(dice.int(0, 1500));
        await machine.start();
      }),
  },
  "restart each node in turn": {
    takes: "all",
    async strike({ cluster, during }) {
      for (const machine of cluster.machines) {
        await during("drain", [machine.node], () => machine.drain().then(() => machine.start()));
      }
    },
  },
  "pause a node": freezeNode(300, 3000),
  "freeze a node past its leases": freezeNode(PAST_LEASE_MS, PAST_LEASE_MS + 1000),
  "cut a node's connection": breakLink("cut", 0, 2000),
  "silence a node's connection": breakLink("silence", 500, 8000),
  "kill the NATS leader": breakLeader(async (leader, dice) => {
    await leader.kill();
    await sleep(dice.int(0, 5000));
    await leader.start();
  }),
  "freeze the NATS leader": breakLeader(async (leader, dice) => {
    leader.freeze();
    await sleep(dice.int(2000, 10_000));
    leader.thaw();
  }),
  "fill the account's store": fillStore({
    key: "max_file",
    apply: ({ pid }) => process.kill(pid!, "SIGHUP"),
    wasMet: (code) => code === "store_full",
  }),
  // A server reads this limit only when it starts. Past it, a clustered one gives up leading any stream that is written to.
  "fill every server's store": fillStore({
    key: "max_file_store",
    apply: (server) => server.restart(),
    wasMet: (code, servers) =>
      servers.length === 1
        ? code === "store_full"
        : servers.some(({ output }) => output.includes("resource limits exceeded for server")),
  }),
  "kill every process": {
    takes: "all",
    strike: ({ cluster: { machines, nats }, during }) =>
      during("crash", EVERY_NODE, async () => {
        await Promise.all([...machines, ...nats.servers].map((victim) => victim.kill()));
        await Promise.all(nats.servers.map((server) => server.start()));
        await Promise.all(machines.map((machine) => machine.start()));
      }),
  },
} satisfies Record<string, FaultKind>;

export type FaultName = keyof typeof FAULTS;

/** Every kind once, and then more of those that are quickly over. */
const DECK: FaultName[] = [
  ...(Object.keys(FAULTS) as FaultName[]),
  ...Array<FaultName>(6).fill("kill a node"),
  ...Array<FaultName>(4).fill("cut a node's connection"),
  ...Array<FaultName>(3).fill("pause a node"),
  "silence a node's connection",
];

export function dealFaults(dice: Dice, count: number): FaultName[] {
  let left: FaultName[] = [];
  return Array.from({ length: count }, () => {
    if (left.length === 0) left = [...DECK];
    return left.splice(dice.int(0, left.length - 1), 1)[0]!;
  });
}
