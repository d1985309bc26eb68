import type { StartOptions } from "@herdcall/node";
import { NatsAnnounces } from "@herdcall/node/adapters/nats/store/records";
import { logIdOf } from "@herdcall/protocol";
import { jetstream, jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { until } from "../contract/fixtures.ts";
import { newNamespace } from "../contract/worlds.ts";
import { type Cluster, CONFIG, newSession, startCluster } from "../sdk/harness.ts";
import { cleanUpCli, runCli } from "../support/cli.ts";

let cluster: Cluster;
beforeAll(async () => void (cluster = await startCluster()));
afterAll(() => Promise.all([cluster.close(), cleanUpCli()]));

/** Two nodes in a namespace of their own, with one slot in each lane. */
async function start(options: StartOptions = {}) {
  const namespace = newNamespace();
  const subagents = { announceStep: false, maxConcurrent: 1, maxChildrenPerAgent: 20 };
  const config = { ...CONFIG, agents: { defaults: { model: "mock/model", maxConcurrent: 1, subagents } } };
  const { sessions } = await cluster.addNode({ namespace, config, ...options });
  const { backend } = await cluster.addNode({ namespace, config, ...options });
  const connection = await connect({ servers: cluster.nats.url });
  onTestFinished(() => connection.close());
  const { streams } = await jetstreamManager(connection);

  async function spawn(key: string, task: string, params = {}) {
    const result = await sessions.spawn(key, { task, notify: "none", ...params });
    if (result.status !== "accepted") throw new Error(result.error);
    return result;
  }
  return {
    namespace,
    sessions,
    spawn,
    connection,
    cli: async (...flags: string[]) =>
      (await runCli(["status", "--nats", cluster.nats.url, "--namespace", namespace, ...flags])).stdout,
    status: () => backend.status(),
    lanes: async () => (await backend.status()).lanes,
    async markers() {
      const filter = { subjects_filter: `${namespace}.blob.*.after.>` };
      return Object.keys((await streams.info(`${namespace}_blobs`, filter)).state.subjects ?? {});
    },
  };
}

test("stopped sub-agents leave the queued count at once, and it stays true as their tickets go", async () => {
  const { sessions, spawn, lanes, markers, namespace } = await start();
  const [holder, stopped, erased, kept] = [newSession(), newSession(), newSession(), newSession()];
  await spawn(holder, `hold ${namespace}-first`);
  await cluster.held(`${namespace}-first`);
  for (const key of [stopped, stopped, stopped, erased, erased]) await spawn(key, "wait");
  await spawn(kept, `hold ${namespace}-second`);
  await until(async () => expect((await lanes()).subagent.queued).toBe(6));
  await spawn(kept, "wait");
  await until(async () => expect((await lanes()).subagent.queued).toBe(7));
  expect(await markers()).toEqual([]);

  await sessions.stop(stopped);
  expect((await lanes()).subagent).toEqual({ quota: 1, running: 1, queued: 4 });

  // Deleting a session stops its children and erases their logs, tickets included.
  await sessions.delete(erased);
  await until(async () => expect(await markers()).toHaveLength(3));
  expect((await lanes()).subagent.queued).toBe(2);

  cluster.release(`${namespace}-first`);
  await cluster.held(`${namespace}-second`);
  expect((await lanes()).subagent).toEqual({ quota: 1, running: 1, queued: 1 });
});

test("so does a root's stopped turn, and the turn that it queues next is counted", async () => {
  const { sessions, lanes, namespace } = await start();
  await sessions.message(newSession(), `hold ${namespace}`);
  await cluster.held(namespace);
  const key = newSession();
  for (let round = 0; round < 3; round++) {
    await sessions.message(key, "wait");
    await until(async () => expect((await lanes()).main.queued).toBe(1));
    await sessions.stop(key);
    expect((await lanes()).main).toEqual({ quota: 1, running: 1, queued: 0 });
  }
});

test("so do parked turns, however far back in their queue", async () => {
  const { sessions, status } = await start({ agents: [] });
  const keys = Array.from({ length: 105 }, newSession);
  const send = (some: string[]) => Promise.all(some.map((key) => sessions.message(key, "wait")));
  const parked = async () => (await status()).parked[0]?.count;
  await send(keys.slice(0, 100));
  await until(async () => expect(await parked()).toBe(100), 30_000);
  await send(keys.slice(100));
  await until(async () => expect(await parked()).toBe(105));

  await Promise.all(keys.slice(98).map((key) => sessions.stop(key)));
  expect(await parked()).toBe(98);
});

test("a ticket that keeps failing is listed once, with its session and error, until it succeeds", async () => {
  const { spawn, status, cli } = await start();
  const store = vi.spyOn(NatsAnnounces.prototype, "store").mockRejectedValue(new Error("out of\n\u001b[31morder"));
  onTestFinished(() => store.mockRestore());
  const key = newSession();
  await spawn(key, "work");
  await until(async () => expect((await status()).failing).toMatchObject([{ work: "effects", session: key }]));

  const [text, json] = await Promise.all([cli(), cli("--json")]);
  expect(text).toMatch(new RegExp(`KEEPS FAILING.*\\n +${key} +effects .* out of order\\n`));
  expect(JSON.parse(json).failing).toMatchObject([{ session: key, error: expect.stringContaining("out of") }]);

  store.mockRestore();
  await until(async () => expect((await status()).failing).toEqual([]));
});

test("a session with an unreadable log entry is listed", async () => {
  const { sessions, status, cli, connection, namespace } = await start();
  const key = newSession();
  await sessions.message(key, "hello");
  await sessions.inspect(key, { waitMs: 10_000 });
  await jetstream(connection).publish(`${namespace}.log.root.relay.${logIdOf(key)}`, "not an entry");
  await until(async () => expect((await status()).setAside).toMatchObject([{ id: key }]));
  expect(await cli()).toMatch(new RegExp(`HAD AN UNREADABLE LOG ENTRY +AGO\\n +${key} `));
});
