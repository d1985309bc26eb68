import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { HerdcallError } from "@herdcall/protocol";
import type { Fault } from "../checker/index.ts";
import type { Dice } from "../sim/dice.ts";
import type { TestServer } from "../support/nats.ts";
import { type Cluster, type Equipment, STORE_BYTES, until } from "./cluster.ts";
import type { Machine } from "./nodes.ts";
import { editConfig } from "./server-config.ts";

/** Past this, a frozen or silenced node has lost its leases. */
const PAST_LEASE_MS = 16_500;
const ROOM_LEFT_BYTES = 300_000;
/** A node is cut off until it has connected again. */
const RECONNECT_MS = 5000;
const ELECTION_MS = 60_000;
const LARGE_TEXT = "Is there room? ".repeat(10_000);

export interface Strike {
  readonly cluster: Cluster;
  readonly machine: Machine;
  readonly dice: Dice;
  /** Tells the checker of a fault that lasts as long as `work`. */
  readonly during: (kind: Fault["kind"], nodes: (string | undefined)[], work: () => Promise<unknown>) => Promise<void>;
  /** Reports a violation that only the fault can see. The run goes on. */
  readonly complain: (text: string) => void;
}

export interface FaultKind {
  /** What no other fault may touch meanwhile. */
  readonly takes: "machine" | "nats" | "all";
  readonly needs?: Equipment;
  /** Resolves once the fault is over. */
  strike(strike: Strike): Promise<void>;
}

const EVERY_NODE = [undefined];

/** Sends a large message to a new session. Gives "stored", or the code of the error. */
function writeLarge({ client }: Cluster): Promise<string> {
  return client.sessions.message(`agent:main:probe-${randomUUID()}`, LARGE_TEXT).then(
    () => "stored",
    (error: HerdcallError) => error.code,
  );
}

/** Writes twice a second until the condition holds for the outcomes so far, and says whether it did in time. */
async function writeUntil(
  cluster: Cluster,
  condition: (outcomes: Set<string>) => boolean,
  timeoutMs = ELECTION_MS,
): Promise<boolean> {
  const outcomes = new Set<string>();
  const writer = setInterval(() => void writeLarge(cluster).then((outcome) => outcomes.add(outcome)), 500);
  return until(() => condition(outcomes), timeoutMs).finally(() => clearInterval(writer));
}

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

const slowLink: FaultKind = {
  takes: "machine",
  strike: ({ cluster, machine, dice, during }) =>
    during("cut", [machine.node], async () => {
      machine.proxy.bitsPerSecond = dice.pick([500_000, 2_000_000]);
      machine.proxy.delayMs = dice.int(10, 150);
      // The node's share of these large messages is what fills the link.
      await writeUntil(cluster, () => false, dice.int(4000, 15_000));
      machine.proxy.heal();
    }),
};

/**
 * Parts one server from the other two, and leaves its clients connected. Half the partitions heal within seconds,
 * in the middle of the elections. The others last until every node has moved to the majority and a write succeeds.
 */
const partition: FaultKind = {
  takes: "nats",
  needs: "routes",
  async strike({ cluster, machine, dice, during, complain }) {
    const { nats, machines } = cluster;
    const leader = await leaderOf(cluster, "herdcall_sub");
    const inUse = nats.servers.find(({ port }) => machine.proxy.leadsTo(port)) ?? leader;
    const server = dice.pick([inUse, inUse, leader]);
    const how = dice.pick(["cut", "silence"] as const);
    const briefMs = dice.chance(0.5) ? dice.int(1000, 8000) : undefined;
    const stranded = (): string[] => machines.filter(({ proxy }) => proxy.leadsTo(server.port)).map(({ node }) => node);

    // A node that connects to that server later is cut off too.
    const cutOff = stranded();
    const watcher = setInterval(() => cutOff.push(...stranded().filter((node) => !cutOff.includes(node))), 25);
    const part = async (): Promise<void> => {
      for (const link of nats.linksOf(server)) link[how]();
      if (briefMs) await sleep(briefMs);
      else if (!(await until(() => stranded().length === 0, ELECTION_MS))) {
        complain(`${stranded().join(", ")} stayed on ${server.name} for ${ELECTION_MS} ms`);
      } else if (!(await writeUntil(cluster, (outcomes) => outcomes.has("stored")))) {
        complain(`the client could not write for ${ELECTION_MS} ms, with two servers in reach`);
      }
      await nats.assertNoBypass();
      for (const link of nats.linksOf(server)) link.heal();
      await nats.ready();
    };
    await during("crash", EVERY_NODE, () => during("cut", cutOff, part)).finally(() => clearInterval(watcher));
  },
};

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
  /** Whether the client's writes, which had these outcomes, met the limit. */
  wasMet(outcomes: Set<string>, servers: TestServer[]): boolean;
}

/** Lowers the limit to what is stored, writes until that is refused, and raises it again. */
function fillStore(limit: StoreLimit): FaultKind {
  return {
    takes: "nats",
    strike: ({ cluster, dice, during }) =>
      during("full", EVERY_NODE, async () => {
        const { nats } = cluster;
        const setLimit = async (bytes: number): Promise<void> => {
          const setting = new RegExp(`${limit.key}: -?\\d+`);
          for (const server of nats.servers) editConfig(server, setting, `${limit.key}: ${bytes}`);
          await Promise.all(nats.servers.map((server) => limit.apply(server)));
        };

        const usage = await Promise.all(nats.servers.map((server) => server.monitor("/jsz")));
        await setLimit(Math.max(...usage.map(({ storage }) => storage)) + ROOM_LEFT_BYTES);
        const wasMet = await writeUntil(cluster, (outcomes) => limit.wasMet(outcomes, nats.servers));
        await sleep(dice.int(1000, 2500));
        await setLimit(STORE_BYTES[limit.key]);
        if (!wasMet) throw new Error("The full store refused no write.");
      }),
  };
}

/** Fills the disk of one server or of all, until their writes fail with ENOSPC, and frees it again. */
const fillDisk: FaultKind = {
  takes: "nats",
  needs: "disks",
  strike: ({ cluster, dice, during, complain }) =>
    during("full", EVERY_NODE, async () => {
      const { nats, disks } = cluster;
      const victims = dice.chance(0.5) ? nats.servers : [dice.pick(nats.servers)];
      const isFull = ({ output }: TestServer): boolean => output.includes("no space left on device");
      for (const server of victims) {
        await until(
          () =>
            disks
              .get(server)!
              .leaveRoom(ROOM_LEFT_BYTES)
              .then(() => true),
          RECONNECT_MS,
        );
      }
      const filled = await writeUntil(cluster, () => victims.some(isFull));
      await sleep(dice.int(1000, 5000));
      for (const server of victims) await disks.get(server)!.free();
      if (!filled) throw new Error("The full disk refused no write.");

      // After a failed write, nats-server keeps the stream closed until it is restarted.
      for (const { name, output } of victims) appendFileSync(join(cluster.directory, `nats-${name}.log`), output);
      await Promise.all(victims.map((server) => server.restart()));
      if (!(await writeUntil(cluster, (outcomes) => outcomes.has("stored")))) {
        complain(`the client could not write for ${ELECTION_MS} ms after the disk was freed`);
      }
    }),
};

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
  "slow a node's connection": slowLink,
  "partition the NATS servers": partition,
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
    wasMet: (outcomes) => outcomes.has("store_full"),
  }),
  // A server reads this limit only when it starts. Past it, a clustered one gives up leading any stream that is written to.
  "fill every server's store": fillStore({
    key: "max_file_store",
    apply: (server) => server.restart(),
    wasMet: (outcomes, servers) =>
      servers.length === 1
        ? outcomes.has("store_full")
        : servers.some(({ output }) => output.includes("resource limits exceeded for server")),
  }),
  "fill the disk": fillDisk,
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

export function dealFaults(dice: Dice, count: number, leftOut: readonly FaultName[]): FaultName[] {
  let left: FaultName[] = [];
  return Array.from({ length: count }, () => {
    if (left.length === 0) left = DECK.filter((name) => !leftOut.includes(name));
    return left.splice(dice.int(0, left.length - 1), 1)[0]!;
  });
}
