import type { QueuedEntry } from "@herdcall/core";
import { connectBackend } from "@herdcall/node/adapters/nats/index";
import { announcePermissions, clientPermissions, nodePermissions } from "@herdcall/node/adapters/nats/permissions";
import { Connection } from "@herdcall/node/adapters/nats/wire/connection";
import { type NatsTarget, parseNatsTarget } from "@herdcall/node/adapters/nats/wire/target";
import { openCluster } from "@herdcall/node/app/open-cluster";
import { encodeToken, logIdOf } from "@herdcall/protocol";
import { jetstreamManager } from "@nats-io/jetstream";
import { connect, type Msg, type NatsConnection } from "@nats-io/transport-node";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { type NatsOptions, startNats, type TestNats } from "../support/nats.ts";
import { closing } from "./closing.ts";
import {
  announce,
  childKey,
  Collector,
  commit,
  entry,
  LARGE_TEXT,
  noted,
  readAll,
  rootKey,
  transcript,
  until,
  usage,
} from "./fixtures.ts";
import { natsNode, newNamespace, QUOTAS, SETTINGS, silent } from "./worlds.ts";

let nats: TestNats;
let plain: NatsConnection;
beforeAll(async () => {
  nats = await startNats();
  plain = await connect({ servers: nats.urls });
});
afterAll(async () => {
  await plain.close();
  await nats.close();
});

const server = async (options: NatsOptions) => closing(await startNats(options));
const node = async (namespace = newNamespace(), settings = SETTINGS, target = nats.target) =>
  closing(await natsNode(target, namespace, settings));
const client = async (target: NatsTarget, namespace = "herdcall") =>
  closing(await connectBackend({ target, namespace, log: silent }));

/** Shared values are kept in the same stream, and do not count. */
async function storedIn(stream: string) {
  const { state } = await (await jetstreamManager(plain)).streams.info(stream, { subjects_filter: ">" });
  return Object.keys(state.subjects ?? {}).filter((subject) => !subject.includes(".blob.value.")).length;
}

describe("connecting", () => {
  test("a refused login and a stopped server are named, and the password is not", async () => {
    const guarded = await server({ config: "authorization { user: me, password: right }" });
    const target = { servers: [guarded.url.replace("//", "//me:hunter2@")] };
    const refused = await client(target).catch((error) => error);
    expect(refused).toMatchObject({
      code: "forbidden",
      message: expect.stringContaining(`${guarded.url} refused the login`),
    });
    expect((await client(parseNatsTarget(guarded.url, { NATS_USER: "me", NATS_PASSWORD: "right" }))).connected()).toBe(
      true,
    );

    await guarded.servers[0]!.kill();
    const unreachable = await client(target).catch((error) => error);
    expect(unreachable).toMatchObject({
      code: "unavailable",
      message: expect.stringContaining(`Cannot reach NATS at ${guarded.url}`),
    });
    expect(`${refused.stack} ${unreachable.stack}`).not.toContain("hunter2");
  });

  test("a server without JetStream is refused with the remedy", async () => {
    await expect(client((await server({ jetstream: false })).target)).rejects.toThrow(/JetStream turned off.*-js/);
  });

  test("an account without JetStream is refused with the remedy", async () => {
    const { target } = await server({ config: "accounts { A { users: [{ user: me, password: pw }] } }" });
    await expect(node("herdcall", SETTINGS, { ...target, user: "me", password: "pw" })).rejects.toThrow(
      /account has no JetStream/,
    );
  });

  test("a missing or wrong credentials file and a bad namespace are refused", async () => {
    await expect(client({ ...nats.target, credsFile: "no-such.creds" })).rejects.toThrow(/NATS_CREDS.*ENOENT/);
    await expect(client({ ...nats.target, nkeyFile: import.meta.filename })).rejects.toThrow(/NATS_NKEY.*wrong kind/);
    await expect(client(nats.target, "a.b")).rejects.toThrow(/namespace "a.b"/);
  });

  test("a client is told that no node has set up its namespace, until one has", async () => {
    const early = await client(nats.target, "later");
    for (const call of [
      () => early.status(),
      () => early.journal.revision(rootKey()),
      () => early.announceFeed.page({}),
    ]) {
      await expect(call()).rejects.toThrow(/No node has set up the namespace "later"/);
    }
    await node("later");
    expect(await early.journal.revision(rootKey())).toBe(0);
  });
});

describe("storage", () => {
  test("a full store rejects appends, small, large and batched, and stores none of them", async () => {
    const { journal, announces } = await node(
      "herdcall",
      SETTINGS,
      (await server({ maxStoreBytes: 1_000_000 })).target,
    );
    const fill = () => journal.append(entry(childKey(), 0, noted("x".repeat(200_000))));
    await until(async () => expect((await fill()).type).toBe("rejected"));
    const entries = [LARGE_TEXT, ...Array<string>(10).fill("x".repeat(200_000))].map((text) =>
      entry(childKey(), 0, noted(text)),
    );
    for (const result of await Promise.all(entries.map((next) => journal.append(next))))
      expect(result.type).toBe("rejected");
    for (const { key } of entries) expect(await journal.revision(key)).toBe(0);
    await expect(announces.store(announce(rootKey(), { output: "x".repeat(200_000) }))).rejects.toMatchObject({
      code: "store_full",
    });
  });

  test("appends that pile up share a batch, a lone one does not, and a tombstone expires", async () => {
    const { journal, namespace } = await node();
    const buried = { events: [{ type: "buried" as const, sessionId: "s", purged: false }] };
    const lone = await commit(journal, entry(childKey(), 0, buried));
    const piled = await Promise.all(Array.from({ length: 20 }, () => commit(journal, entry(childKey(), 0))));
    const { streams } = await jetstreamManager(plain);
    const header = async (seq: number, name: string) =>
      (await streams.getMessage(`${namespace}_sub`, { seq }))?.header.get(name);
    expect([await header(lone, "Nats-Batch-Id"), await header(lone, "Nats-TTL")]).toEqual(["", "3600"]);
    expect([await header(piled[19]!, "Nats-Batch-Sequence"), await header(piled[19]!, "Nats-TTL")]).toEqual(["20", ""]);
  });

  test("a lone write gets its turn while another stream is flooded", async () => {
    const { journal } = await node();
    const lone = { stored: false };
    let flooded = 0;
    const flood = async () => {
      for (; !lone.stored && flooded < 20_000; flooded++) await commit(journal, entry(childKey(), 0));
    };
    const floods = Array.from({ length: 200 }, flood);
    await until(() => expect(flooded).toBeGreaterThan(0));
    await commit(journal, entry(rootKey(), 0));
    lone.stored = true;
    await Promise.all(floods);
    expect(flooded).toBeLessThan(20_000);
  });

  test("truncating and erasing leave no blob behind, not even that of an append that lost", async () => {
    const { journal, archive, namespace } = await node();
    const key = rootKey();
    const first = await commit(journal, entry(key, 0, noted(LARGE_TEXT)));
    expect(await journal.append(entry(key, 0, noted(LARGE_TEXT)))).toEqual({ type: "conflict" });
    await journal.saveSnapshot(key, LARGE_TEXT);
    const saved = transcript(key, LARGE_TEXT);
    await archive.save(saved);
    expect(await storedIn(`${namespace}_blobs`)).toBeGreaterThan(0);

    await journal.truncate(key, await commit(journal, entry(key, first)));
    await archive.erase(key, [saved.sessionId]);
    expect(await storedIn(`${namespace}_blobs`)).toBe(0);
  });

  test("bytes that are no entry, and an entry whose blob is lost, read as damaged", async () => {
    const { journal, namespace } = await node();
    const key = rootKey();
    await commit(journal, entry(key, 0, noted(LARGE_TEXT)));
    await (await jetstreamManager(plain)).streams.purge(`${namespace}_blobs`);
    for (const body of ["{broken", "null", ""]) await plain.request(`${namespace}.log.root.none.${logIdOf(key)}`, body);
    // The writer still has its own copy of the large entry.
    const reader = await client(nats.target, namespace);
    expect((await readAll(reader.journal, key)).map(({ type }) => type)).toEqual(Array(4).fill("damaged"));
  });
});

test("a plain client exchanges plain JSON with the bus, and hears announces and usage live", async () => {
  const { bus, announces, namespace } = await node();
  const key = rootKey();
  const live = [
    plain.subscribe(`${namespace}.announce.>`, { max: 1 }),
    plain.subscribe(`${namespace}.usage.>`, { max: 1 }),
  ];
  bus.serve("activate", async (body) => ({ got: body ?? "nothing" }));
  await until(async () =>
    expect((await plain.request(`${namespace}.activate`, '{"a":1}')).json()).toEqual({ got: { a: 1 } }),
  );
  expect((await plain.request(`${namespace}.activate`, "not JSON")).json()).toEqual({ got: "nothing" });

  const [announced, used] = [announce(key), usage(key, "turn-1")];
  await Promise.all([announces.store(announced), announces.storeUsage(used)]);
  const heard = (await Promise.all(live.map((subscription) => Array.fromAsync(subscription)))).flat();
  expect(heard.map((message) => [message.subject, message.json()])).toEqual([
    [`${namespace}.announce.main.${encodeToken(key)}.${announced.runId}`, announced],
    [`${namespace}.usage.main.${encodeToken(key)}.turn-1`, used],
  ]);
});

describe("the cluster", () => {
  test("asking for the status again leaves nothing behind on the connection", async () => {
    const backend = await node();
    await backend.status();
    const listen = vi.spyOn(Connection.prototype, "on");
    onTestFinished(() => listen.mockRestore());
    await backend.status();
    expect(listen.mock.calls.map(([event]) => event)).toEqual([]);
  });

  test("work spreads over the nodes that pull", async () => {
    const namespace = newNamespace();
    const settings = { ...SETTINGS, quotas: { main: 1, subagent: 100 } };
    const nodes = [await node(namespace, settings), await node(namespace, settings)];
    const takers = nodes.map(() => new Collector<QueuedEntry>());
    for (const [index, { tickets }] of nodes.entries()) tickets.lane("subagent", takers[index]!);
    const { consumers } = await jetstreamManager(plain);
    await until(async () => expect((await consumers.info(`${namespace}_sub`, "subagent")).num_waiting).toBe(2));
    await Promise.all(
      Array.from({ length: 20 }, () => commit(nodes[0]!.journal, entry(childKey(), 0, { queue: "subagent" }))),
    );
    await until(() => expect(takers.flatMap(({ tickets }) => tickets)).toHaveLength(20));
    for (const { tickets } of takers) expect(tickets.length).toBeGreaterThanOrEqual(5);
  });

  test("status shows nodes, drift, queues and the store, and only `apply` changes a live cluster", async () => {
    const first = await node();
    const changed = { quotas: { main: 1, subagent: 2 }, announceRetentionDays: 1, configHash: "second" };
    const second = await node(first.namespace, changed);
    for (const queue of ["subagent", "subagent", "relay", "parked"] as const) {
      await commit(first.journal, entry(childKey("local"), 0, { queue }));
    }
    const timedOut = childKey("local");
    const parkedAt = await commit(first.journal, entry(timedOut, 0, { queue: "parked" }));
    await commit(first.journal, entry(timedOut, parkedAt, { events: [{ type: "turnEnded" }] }));
    const taker = new Collector<QueuedEntry>(1);
    first.tickets.lane("subagent", taker);
    await taker.nth(1);

    const drift = async () =>
      Object.fromEntries((await first.status()).nodes.map((one) => [one.configHash, one.configDiffers]));
    expect(await drift()).toEqual({ first: false, second: true });
    expect(await second.status()).toMatchObject({
      lanes: {
        main: { quota: QUOTAS.main, running: 0, queued: 0 },
        subagent: { quota: QUOTAS.subagent, running: 1, queued: 1 },
      },
      parked: [{ agentId: "local", count: 1, reason: "no live node hosts agent local" }],
      relayBacklog: 1,
      store: { replicas: 1, synced: true },
    });

    await second.apply(changed);
    expect(await drift()).toEqual({ first: true, second: false });
    expect((await first.status()).lanes).toMatchObject({ main: { quota: 1 }, subagent: { quota: 2 } });
  });

  test("status does not call a store synced when its server does not say so", async () => {
    const { status } = await node("herdcall", SETTINGS, (await server({ syncAlways: false })).target);
    expect((await status()).store).not.toHaveProperty("synced");
  });
});

describe("feeds", () => {
  async function nextOf<Item>(items: AsyncIterator<{ record: Item }>) {
    return (await items.next()).value?.record;
  }

  test("pages go on from their cursor, and filter by agent and requester", async () => {
    const { announces, announceFeed, usageFeed } = await node();
    const [mine, theirs] = [rootKey(), rootKey()];
    const stored = [announce(mine), announce(theirs, { output: LARGE_TEXT }), announce(mine, { agentId: "local" })];
    for (const one of stored) await announces.store(one);

    const first = await announceFeed.page({ limit: 2 });
    const rest = await announceFeed.page({ after: first.cursor });
    expect([first.records, rest.records]).toEqual([stored.slice(0, 2), stored.slice(2)]);
    expect(await announceFeed.page({ after: rest.cursor })).toEqual({ records: [], cursor: rest.cursor });
    expect((await announceFeed.page({ requester: mine })).records).toEqual([stored[0], stored[2]]);
    expect((await announceFeed.page({ requester: mine, agentId: "local" })).records).toEqual([stored[2]]);

    const used = usage(mine, "any text, even * and >");
    for (const repeat of [used, { ...used, totalTokens: 9 }]) await announces.storeUsage(repeat);
    expect((await usageFeed.page({})).records).toEqual([used]);
  });

  test("a tenant's feed has only its own records, and none of an earlier tenant with its id", async () => {
    const { announces, announceFeed, usageFeed } = await node();
    const [key, tenant] = [rootKey(), { id: "acme", createdAt: 2 }];
    const others = [announce(key), announce(key, { tenant: "other" }), announce(key, { tenant: "acme", endedAt: 1 })];
    const [erased, kept] = [announce(key, { tenant: "acme" }), announce(key, { tenant: "acme", output: LARGE_TEXT })];
    const live = (await announceFeed.follow({ tenant, requester: key }))[Symbol.asyncIterator]();
    for (const one of [...others, erased, kept]) await announces.store(one);
    const durable = (await announceFeed.follow({ tenant, durable: "billing" }))[Symbol.asyncIterator]();
    const operators = (await announceFeed.follow({ durable: "billing" }))[Symbol.asyncIterator]();
    expect(await Promise.all([live, durable, operators].map(nextOf))).toEqual([erased, erased, others[0]]);
    await Promise.all([live, durable, operators].map((items) => items.return!()));
    expect((await announceFeed.page({ requester: key })).records).toEqual([others[0]]);

    await announces.erase([...others, erased].map(({ runId }) => runId));
    const blank = { runId: erased.runId, erased: true };
    const first = await announceFeed.page({ tenant, limit: 1 });
    expect(first.records).toMatchObject([blank]);
    expect((await announceFeed.page({ tenant, after: first.cursor })).records).toEqual([kept]);
    expect((await announceFeed.page({ tenant, erasures: true })).records).toMatchObject([blank]);

    const used = [undefined, "acme"].map((id) => ({ ...usage(key), tenant: id, endedAt: 2 }));
    for (const one of used) await announces.storeUsage(one);
    expect((await usageFeed.page({ tenant, requester: key })).records).toEqual([used[1]]);
  });

  test("a cursor past retention has expired, and bad queries are invalid", async () => {
    const { announces, announceFeed, apply } = await node();
    const { cursor } = await announceFeed.page({});
    await announces.store(announce(rootKey()));
    await apply({ ...SETTINGS, announceRetentionDays: 0.2 / 86_400 });
    await until(() => expect(announceFeed.page({ after: cursor })).rejects.toMatchObject({ code: "expired" }));
    await expect(announceFeed.follow({ after: cursor })).rejects.toMatchObject({ code: "expired" });
    for (const query of [
      { after: "x" },
      { after: "99" },
      { agentId: "*" },
      { durable: "a.b" },
      { durable: "a", after: "1" },
    ]) {
      await expect(announceFeed.follow(query)).rejects.toMatchObject({ code: "invalid" });
    }
  });

  test("a follower gets what is stored from then on, until its signal aborts", async () => {
    const { announces, announceFeed } = await node();
    await announces.store(announce(rootKey()));
    const abort = new AbortController();
    const items = (await announceFeed.follow({ signal: abort.signal }))[Symbol.asyncIterator]();
    const [early, late] = [announce(rootKey()), announce(rootKey())];
    await announces.store(early);
    expect(await nextOf(items)).toEqual(early);
    const waiting = nextOf(items);
    await announces.store(late);
    expect(await waiting).toEqual(late);
    const end = items.next();
    abort.abort();
    expect((await end).done).toBe(true);
  });

  test("a durable follower resumes after the last record that it handled", async () => {
    const { announces, announceFeed } = await node();
    const stored = [announce(rootKey()), announce(rootKey()), announce(rootKey())];
    for (const one of stored) await announces.store(one);
    const open = async () => (await announceFeed.follow({ durable: "billing" }))[Symbol.asyncIterator]();

    const first = await open();
    expect([await nextOf(first), await nextOf(first)]).toEqual(stored.slice(0, 2));
    await expect(first.throw!(new Error("handler failed"))).rejects.toThrow("handler failed");
    const second = await open();
    expect([await nextOf(second), await nextOf(second)]).toEqual(stored.slice(1));
    await second.return!();
    const third = await open();
    expect(await nextOf(third)).toEqual(stored[2]);
    await third.return!();
    await expect(announceFeed.follow({ durable: "billing", agentId: "other" })).rejects.toMatchObject({
      code: "conflict",
    });
  });
});

test("a shared value expires when its last write says so", async () => {
  const { values } = await node();
  await values.set("kept", 2, (await values.set("kept", 1, 0, 1))!);
  await values.set("brief", 2, (await values.set("brief", 1, 0))!, 1);
  await until(async () => expect(await values.get("brief")).toEqual({ value: undefined, revision: 0 }));
  expect((await values.get("kept")).value).toBe(2);
  expect(await values.set("brief", 3, 0)).toBeDefined();
});

test("tenants take no stream or consumer, and a list of them takes a request for each page", async () => {
  const { namespace } = await node();
  const cluster = closing(await openCluster({ nats: nats.url, namespace }));
  const { tenants } = cluster.access.as({});
  const manager = await jetstreamManager(plain);
  const before = await manager.getAccountInfo();
  const ids = Array.from({ length: 600 }, (_, index) => `t${index}`).toSorted();
  await Promise.all(ids.map((id) => tenants.put(id)));
  expect(await manager.getAccountInfo()).toMatchObject({ streams: before.streams, consumers: before.consumers });

  const requests = vi.spyOn(Connection.prototype, "publish");
  onTestFinished(() => requests.mockRestore());
  expect((await tenants.list()).map(({ id }) => id)).toEqual(ids);
  const reads = requests.mock.calls.filter(([{ subject }]) => subject.includes(`.GET.${namespace}_blobs`));
  expect(reads.length).toBeLessThan(10);
});

test("the status waits for a node that is too busy to answer at first, alone or beside another", async () => {
  const namespace = newNamespace();
  const first = await node(namespace);
  /** Answers the roll call only when it is asked again. */
  async function busyNode(peers: number) {
    let asked = 0;
    const answer = JSON.stringify({ node: { nodeId: "busy", startedAt: 0, agents: [] }, peers });
    const callback = (_: unknown, message: Msg) => {
      if (++asked > 1) message.respond(answer);
    };
    const subscription = plain.subscribe(`${namespace}.nodes`, { callback });
    await plain.flush();
    return subscription;
  }
  await first.leave();
  const alone = await busyNode(0);
  expect((await first.status()).nodes).toMatchObject([{ nodeId: "busy" }]);
  alone.unsubscribe();

  await busyNode(1);
  const prompt = JSON.stringify({ node: { nodeId: "prompt", startedAt: 1, agents: [] }, peers: 1 });
  plain.subscribe(`${namespace}.nodes`, { callback: (_, message) => void message.respond(prompt) });
  await plain.flush();
  expect((await first.status()).nodes).toMatchObject([{ nodeId: "busy" }, { nodeId: "prompt" }]);
});

test("each login can do its own job and no more", async () => {
  const lists = { node: nodePermissions, client: clientPermissions, reader: announcePermissions };
  const users = Object.entries(lists).map(([user, list]) => ({ user, password: "pw", permissions: list("herdcall") }));
  const { target } = await server({ config: `authorization: ${JSON.stringify({ users }, null, 1)}` });
  const as = (user: string) => ({ ...target, user, password: "pw" });
  const [host, app, reader] = [
    await node("herdcall", SETTINGS, as("node")),
    await client(as("client")),
    await client(as("reader")),
  ];
  const key = rootKey();
  const announced = announce(key, { output: LARGE_TEXT });
  host.bus.serve("activate", async (body) => body);
  await commit(host.journal, entry(key, 0, noted(LARGE_TEXT)));
  await Promise.all([host.announces.store(announced), host.archive.save(transcript(key))]);

  expect(await app.bus.request("activate", LARGE_TEXT, 10_000)).toEqual({ type: "reply", body: LARGE_TEXT });
  expect(await readAll(app.journal, key)).toMatchObject([{ type: "entry" }]);
  expect(await app.archive.load(key)).toHaveLength(1);
  expect(await app.status()).toMatchObject({ nodes: [{}], store: { synced: true } });
  const forbidden = { code: "forbidden" };
  await expect(app.journal.append(entry(rootKey(), 0))).rejects.toMatchObject(forbidden);
  await expect(app.apply({ ...SETTINGS, quotas: { main: 1, subagent: 1 } })).rejects.toMatchObject(forbidden);

  expect((await reader.announceFeed.page({})).records).toEqual([announced]);
  const items = (await reader.announceFeed.follow({ durable: "billing" }))[Symbol.asyncIterator]();
  expect((await items.next()).value.record).toEqual(announced);
  await items.return!();
  await expect(readAll(reader.journal, key)).rejects.toMatchObject(forbidden);
  await expect(reader.archive.load(key)).rejects.toMatchObject(forbidden);
  expect(await reader.bus.request("activate", {}, 10_000)).toEqual({ type: "absent" });
});
