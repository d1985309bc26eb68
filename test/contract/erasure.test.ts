// What erasure means on NATS alone: to the feeds' readers, to other releases, and to a store that was replaced.
import { cp, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Backend, FeedQuery } from "@herdcall/core";
import { connectBackend } from "@herdcall/node/adapters/nats/index";
import { announcePermissions, nodePermissions } from "@herdcall/node/adapters/nats/permissions";
import { type Announce, logIdOf, withoutText } from "@herdcall/protocol";
import { AckPolicy, connect, headers } from "nats";
import { afterAll, expect, test } from "vitest";
import { startNats } from "../support/nats.ts";
import { closing } from "./closing.ts";
import { announce, LARGE_TEXT, rootKey, transcript, until } from "./fixtures.ts";
import { natsNode, newNamespace, SETTINGS, silent } from "./worlds.ts";

const nats = await startNats();
const plain = await connect({ servers: nats.url });
afterAll(async () => {
  await plain.close();
  await nats.close();
});

const node = async (target = nats.target, namespace = newNamespace()) =>
  closing(await natsNode(target, namespace, SETTINGS));
const idsOf = (announces: Announce[]) => announces.map(({ runId }) => runId);

/** Seven announces of two requesters. The first two, one in the middle and the last are to be erased. */
async function stored(backend: Backend) {
  const [mine, theirs] = [rootKey(), rootKey()];
  const all = [mine, theirs, mine, mine, theirs, mine, mine].map((requester, index) =>
    announce(requester, index === 3 ? { output: LARGE_TEXT } : {}),
  );
  for (const one of all) await backend.announces.store(one);
  const doomed = [0, 1, 3, 6].map((index) => all[index]!);
  const afterwards = all.map((one) => (doomed.includes(one) ? withoutText(one) : one));
  const erase = async () => {
    for (const { runId } of doomed) await backend.announces.erase([runId]);
  };
  return { mine, all, doomed, afterwards, erase };
}

async function pages({ announceFeed }: Backend, query: FeedQuery & { limit?: number }) {
  const read: Announce[] = [];
  for (let { after } = query; ;) {
    const { records, cursor } = await announceFeed.page({ ...query, after });
    if (records.length === 0) return read;
    read.push(...records);
    after = cursor;
  }
}

/** Follows the feed until it has handled this run. */
async function followTo({ announceFeed }: Backend, query: FeedQuery & { durable?: string }, { runId }: Announce) {
  const [read, enough] = [[] as Announce[], new AbortController()];
  for await (const { record } of await announceFeed.follow({ ...query, signal: enough.signal })) {
    read.push(record);
    if (record.runId === runId) enough.abort();
  }
  return read;
}

test("a reader with a cursor gets each run once and in its place, wherever it stood at the erasure", async () => {
  const lists = { node: nodePermissions, reader: announcePermissions };
  const users = Object.entries(lists).map(([user, list]) => ({ user, password: "pw", permissions: list("herdcall") }));
  const { target } = closing(await startNats({ config: `authorization: ${JSON.stringify({ users }, null, 1)}` }));
  const host = await node({ ...target, user: "node", password: "pw" }, "herdcall");
  const login = { ...target, user: "reader", password: "pw" };
  const reader = closing(await connectBackend({ target: login, namespace: "herdcall", log: silent }));
  const { mine, doomed, afterwards, erase } = await stored(host);
  await erase();

  for (const limit of [1, 2, 100]) expect(await pages(reader, { limit })).toEqual(afterwards);
  for (let read = 0; read <= afterwards.length; read++) {
    const [after, rest] = [String(read), afterwards.slice(read)];
    expect(await pages(reader, { after })).toEqual(rest);
    const filtered = await pages(reader, { after, requester: mine, limit: 2 });
    expect(filtered).toEqual(rest.filter(({ requesterSessionKey }) => requesterSessionKey === mine));
  }
  expect(await followTo(reader, { after: "0" }, doomed.at(-1)!)).toEqual(afterwards);
  expect(await pages(reader, { erasures: true, limit: 3 })).toEqual(doomed.map(withoutText));
});

test("a durable follower gets each run once, wherever it stood at the erasure", async () => {
  const backend = await node();
  const { all, doomed, erase } = await stored(backend);
  const readers = [0, 1, 2, 4, 7].map((count) => ({ durable: `at${count}`, count, read: [] as Announce[] }));
  for (const { durable, count, read } of readers) {
    if (count > 0) read.push(...(await followTo(backend, { durable }, all[count - 1]!)));
  }
  const holding = (await backend.announceFeed.follow({ durable: "holding" }))[Symbol.asyncIterator]();
  const held: Announce[] = [(await holding.next()).value.record];
  await erase();
  const last = announce(rootKey());
  await backend.announces.store(last);

  const everyRun = idsOf([...all, last]).sort();
  for (const { durable, read } of readers) {
    read.push(...(await followTo(backend, { durable }, last)));
    expect(idsOf(read).sort(), durable).toEqual(everyRun);
  }
  while (held.at(-1)?.runId !== last.runId) held.push((await holding.next()).value.record);
  await holding.return!();
  expect(idsOf(held).sort()).toEqual(everyRun);
  expect(await followTo(backend, { durable: "at7", erasures: true }, doomed.at(-1)!)).toEqual(doomed.map(withoutText));
});

test("a plain consumer that sums stats counts no run twice, and one that keeps runs by id loses none", async () => {
  const backend = await node();
  const stream = `${backend.namespace}_announces`;
  const live: any[] = [];
  plain.subscribe(`${backend.namespace}.announce.>`, {
    callback: (_, message) => message.data.length > 0 && live.push(message.json()),
  });
  await plain.flush();
  const all = [announce(rootKey()), announce(rootKey())];
  for (const one of all) await backend.announces.store(one);
  await backend.announces.erase([all[0]!.runId]);
  await until(() => expect(live).toHaveLength(4));
  expect(live.reduce((sum, { stats }) => sum + stats.totalTokens, 0)).toBe(6);

  await (
    await plain.jetstreamManager()
  ).consumers.add(stream, { durable_name: "late", ack_policy: AckPolicy.Explicit });
  const table = new Map<string, Announce>();
  for await (const message of await (
    await plain.jetstream().consumers.get(stream, "late")
  ).fetch({ max_messages: 3 })) {
    const record = message.json<any>();
    const run = record.erasure?.announce ?? record;
    table.set(run.runId, run);
  }
  expect([...table.values()]).toEqual([all[1], withoutText(all[0]!)]);
});

test("an erased announce passes retention when the original would have", async () => {
  const backend = await node();
  const run = announce(rootKey());
  await backend.announces.store(run);
  const storedAt = Date.now();
  await until(() => expect(Date.now() - storedAt).toBeGreaterThan(1000));
  await backend.announces.erase([run.runId]);
  await backend.apply({ ...SETTINGS, announceRetentionDays: 1 / 86_400 });
  expect(await backend.announces.get(run.runId)).toBeUndefined();
  expect(await pages(backend, {})).toEqual([]);
  await expect(backend.announceFeed.page({ after: "0" })).rejects.toMatchObject({ code: "expired" });
});

test("large records of an earlier release are erased with their blobs, and its erasures are followed", async () => {
  const { namespace, announces, archive } = await node();
  const key = rootKey();
  const [run, saved] = [announce(key), transcript(key)];
  const token = Buffer.from(key).toString("base64url");
  for (const [subject, blob, record] of [
    [`announced.${run.runId}.main.${token}`, "record.a", run],
    [`archive.${logIdOf(key)}.${saved.sessionId}`, `archive.${logIdOf(key)}.a`, saved],
  ] as const) {
    const reference = headers();
    reference.set("Herdcall-Blob", `${blob} 1`);
    await plain.jetstream().publish(`${namespace}.blob.${blob}.0`, JSON.stringify(record));
    await plain.jetstream().publish(`${namespace}.${subject}`, "", { headers: reference });
  }
  await archive.save({ ...transcript("erased:2027-01-01"), sessionId: "earlier", messages: [] });
  await Promise.all([announces.erase([run.runId]), archive.erase(key, [saved.sessionId])]);

  expect(await announces.get(run.runId)).toEqual(withoutText(run));
  const { state } = await (await plain.jetstreamManager()).streams.info(`${namespace}_blobs`, { subjects_filter: ">" });
  expect(Object.keys(state.subjects ?? {}).filter((subject) => !subject.includes(".blob.value."))).toEqual([]);
  const erased = ["earlier", saved.sessionId].map((sessionId) => ({ type: "erased", sessionId }));
  expect(await Array.fromAsync((await archive.changes()).changes)).toEqual(erased);
});

test("a cursor misses no erasure in another store, nor in one that was restored from a backup", async () => {
  const own = closing(await startNats());
  const server = own.servers[0]!;
  const [store, backup] = [join(server.directory, "jetstream"), join(server.directory, "backup")];
  const erase = ({ archive }: Backend, ids: string[]) => archive.erase(rootKey(), ids);
  const since = async ({ archive }: Backend, cursor: string) =>
    (await Array.fromAsync((await archive.changes(cursor)).changes)).map(
      (change) => "sessionId" in change && change.sessionId,
    );

  const backend = await node(own.target);
  await erase(backend, ["old"]);
  await cp(store, backup, { recursive: true });
  await erase(backend, ["lost1", "lost2"]);
  const { cursor } = await backend.archive.changes();
  await server.kill();
  await rm(store, { recursive: true });
  await cp(backup, store, { recursive: true });
  await server.start();
  await until(() => backend.archive.changes());
  await erase(backend, ["a", "b", "c"]);
  expect(await since(backend, cursor)).toEqual(["a", "b", "c"]);
  expect(await since(backend, cursor.slice(0, -9))).toEqual(["old", "a", "b", "c"]);

  const other = await node();
  await erase(other, ["x"]);
  expect(await since(other, cursor)).toEqual(["x"]);
});
