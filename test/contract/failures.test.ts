import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { QueuedEntry } from "@herdcall/core";
import type { NatsTarget } from "@herdcall/node/adapters/nats/wire/target";
import type { QueueName } from "@herdcall/protocol";
import { jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { afterAll, beforeAll, describe, type TestContext, test } from "vitest";
import { startNats, type TestNats } from "../support/nats.ts";
import { childKey, Collector, commit, entry, rootKey, until } from "./fixtures.ts";
import { type NatsNode, natsNode, newNamespace, QUOTAS, SETTINGS } from "./worlds.ts";

/** Far shorter than a lane's lease, so a ticket that comes within it did not come by expiry. */
const BEFORE_EXPIRY_MS = 8000;

let shared: TestNats;
beforeAll(async () => void (shared = await startNats()));
afterAll(() => shared.close());

async function start({ onTestFinished }: TestContext, target: NatsTarget, namespace: string, settings = SETTINGS) {
  const node = await natsNode(target, namespace, settings);
  onTestFinished(() => node.close());
  return node;
}

async function startServers({ onTestFinished }: TestContext, servers: 1 | 3) {
  const nats = await startNats({ servers });
  onTestFinished(() => nats.close());
  return nats;
}

function startHolder({ onTestFinished }: TestContext, namespace: string) {
  const script = join(import.meta.dirname, "holder.ts");
  const child = spawn(process.execPath, [script, shared.url, namespace], { stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const lines: string[] = [];
  createInterface(child.stdout).on("line", (line) => lines.push(line));
  return { child, lines };
}

function take(node: NatsNode, queue: "subagent" | "relay", capacity?: number) {
  const taker = new Collector<QueuedEntry>(capacity);
  if (queue === "relay") node.tickets.relay(taker);
  else node.tickets.lane(queue, taker);
  return taker;
}

const queue = (node: NatsNode, name: QueueName) => commit(node.journal, entry(childKey(), 0, { queue: name }));

describe.concurrent("when a node fails", () => {
  test("after kill -9, a node that joined later gets its ticket", async (context) => {
    const namespace = newNamespace();
    const first = await start(context, shared.target, namespace);
    const revision = await queue(first, "subagent");
    await first.leave();
    const holder = startHolder(context, namespace);
    await until(() => context.expect(holder.lines).toEqual(["took"]), 30_000);

    const taker = take(await start(context, shared.target, namespace), "subagent");
    holder.child.kill("SIGKILL");
    context.expect((await taker.nth(1, BEFORE_EXPIRY_MS)).work.stored.revision).toBe(revision);
  });

  test("a node that starts alone gets its dead predecessor's tickets, and sets the quotas", async (context) => {
    const namespace = newNamespace();
    const predecessor = await start(context, shared.target, namespace);
    const revision = await queue(predecessor, "subagent");
    await take(predecessor, "subagent").nth(1);
    await predecessor.crash();

    const node = await start(context, shared.target, namespace, { ...SETTINGS, quotas: { main: 7, subagent: 9 } });
    context.expect((await take(node, "subagent").nth(1, BEFORE_EXPIRY_MS)).work.stored.revision).toBe(revision);
    context.expect((await node.status()).lanes).toMatchObject({ main: { quota: 7 }, subagent: { quota: 9 } });
  });

  test("a node that leaves hands back what it holds", async (context) => {
    const namespace = newNamespace();
    const [leaving, staying] = [
      await start(context, shared.target, namespace),
      await start(context, shared.target, namespace),
    ];
    const revision = await queue(leaving, "subagent");
    await take(leaving, "subagent").nth(1);
    await leaving.leave();
    context.expect((await take(staying, "subagent").nth(1, BEFORE_EXPIRY_MS)).work.stored.revision).toBe(revision);
  });

  test("a frozen node loses its ticket and learns of it on waking, while a live one keeps its own", async (context) => {
    const namespace = newNamespace();
    const live = await start(context, shared.target, namespace);
    const kept = take(live, "relay", 1);
    await queue(live, "relay");
    let lapsed = false;
    (await kept.nth(1)).onLapse(() => (lapsed = true));

    const holder = startHolder(context, namespace);
    const lost = await queue(live, "relay");
    await until(() => context.expect(holder.lines).toEqual(["took"]), 30_000);
    holder.child.kill("SIGSTOP");
    // The live node's ticket is the older, so it would be the first to come again if it were not renewed.
    const taker = take(await start(context, shared.target, namespace), "relay");
    context.expect((await taker.nth(1, 20_000)).work.stored.revision).toBe(lost);

    holder.child.kill("SIGCONT");
    await until(() => context.expect(holder.lines).toEqual(["took", "lapsed"]));
    context.expect(lapsed).toBe(false);
    holder.child.stdin.end();
    await once(holder.child, "exit");
  });
});

describe.concurrent("when NATS fails", () => {
  test("a holder that cannot renew is told so", async (context) => {
    const nats = await startServers(context, 1);
    const node = await start(context, nats.target, "herdcall");
    await queue(node, "relay");
    const ticket = await take(node, "relay").nth(1);
    const lapse = new Promise<void>((resolve) => ticket.onLapse(resolve));
    nats.servers[0]!.freeze();
    await context.expect(lapse).resolves.toBeUndefined();
    nats.servers[0]!.thaw();
  });

  test("after a restart, work goes on, and an acknowledgement made meanwhile frees its slot", async (context) => {
    const { expect } = context;
    const nats = await startServers(context, 1);
    const node = await start(context, nats.target, "herdcall", { ...SETTINGS, quotas: { main: 1, subagent: 1 } });
    let reconnects = 0;
    node.onReconnect(() => reconnects++);
    const taker = take(node, "subagent");
    await queue(node, "subagent");
    const ticket = await taker.nth(1);

    // Stopped in good order, so that it remembers the delivery.
    await nats.servers[0]!.kill("SIGTERM");
    await until(() => expect(node.connected()).toBe(false));
    ticket.ack();
    const appended = queue(node, "subagent");
    await nats.servers[0]!.start();

    expect((await taker.nth(2, BEFORE_EXPIRY_MS)).work.stored.revision).toBe(await appended);
    expect([node.connected(), reconnects]).toEqual([true, 1]);
  });

  test("when the lane's leader is killed, holders keep their tickets and work goes on", async (context) => {
    const { expect } = context;
    const nats = await startServers(context, 3);
    const nodes = await Promise.all(
      nats.urls.map((url) =>
        start(context, { servers: [url] }, "herdcall", { ...SETTINGS, quotas: { ...QUOTAS, subagent: 9 } }),
      ),
    );
    expect((await nodes[0]!.status()).store.replicas).toBe(3);
    const takers = nodes.map((node) => take(node, "subagent", 1));
    for (const node of nodes) await queue(node, "subagent");
    let lapses = 0;
    for (const taker of takers) (await taker.nth(1)).onLapse(() => lapses++);

    const observer = await connect({ servers: nats.urls });
    const { cluster } = await (await jetstreamManager(observer)).consumers.info("herdcall_sub", "subagent");
    await observer.close();
    for (const taker of takers) taker.capacity = Infinity;
    await nats.servers.find(({ name }) => name === cluster?.leader)!.kill();

    // An append whose outcome is unknown is repeated, as an actor would. Only one try can land.
    const next = entry(childKey(), 0, { queue: "subagent" });
    await until(() => nodes[0]!.journal.append(next), 30_000);
    const later = () => takers.flatMap(({ tickets }) => tickets.slice(1).map(({ work }) => work.stored));
    await until(() => expect(later()).toMatchObject([{ entry: next }]), 30_000);
    expect(lapses).toBe(0);
    expect(await nodes[1]!.journal.revision(rootKey())).toBe(0);
  });
});
