import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { homedir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { startNats } from "../../support/nats.ts";
import { newNamespace, openGateway, until } from "../gateway.ts";
import { installSynapse } from "./install.ts";
import { startSynapse } from "./server.ts";

const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "herdcall", "synapse");
await using synapse = await startSynapse(installSynapse(cache));
await using nats = await startNats();

const ann = await synapse.register("ann");
const stranger = await synapse.register("stranger");
type User = typeof ann;

/** Each test has a bot of its own, and so rooms of its own. */
async function newBot() {
  const bot = await synapse.register(`bot${randomUUID().slice(0, 8)}`);
  const matrix = { homeserver: synapse.url, accessToken: bot.token, allowFrom: [ann.id] };
  const namespace = newNamespace();
  return { ...bot, open: () => openGateway(nats, { channels: { matrix } }, { namespace }) };
}

async function createRoom(user: User, options: object = {}): Promise<string> {
  return (await user.call("POST", "v3/createRoom", options)).room_id;
}

async function write(user: User, roomId: string, body: string, content: object = {}): Promise<string> {
  const path = `v3/rooms/${roomId}/send/m.room.message/${randomUUID()}`;
  return (await user.call("PUT", path, { msgtype: "m.text", body, ...content })).event_id;
}

const joinedRooms = async (user: User): Promise<string[]> => (await user.call("GET", "v3/joined_rooms")).joined_rooms;

async function roomWith(bot: User, options: object = {}): Promise<string> {
  const roomId = await createRoom(ann, { invite: [bot.id], ...options });
  await until(async () => (await joinedRooms(bot)).includes(roomId));
  return roomId;
}

await test("the bot joins on an allowed invitation only, and reads from the invitation on", async () => {
  const bot = await newBot();
  await using gateway = await bot.open();
  await createRoom(stranger, { invite: [bot.id] });
  const roomId = await createRoom(ann);
  await write(ann, roomId, "before the invitation");
  await ann.call("POST", `v3/rooms/${roomId}/invite`, { user_id: bot.id });
  await write(ann, roomId, "hello");
  await until(() => gateway.received.length > 0);
  assert.deepEqual(gateway.texts().slice(0, 1), ["hello"]);
  assert.equal(gateway.received[0]?.key, `agent:main:matrix:direct:${ann.id}`);
  assert.deepEqual(await joinedRooms(bot), [roomId]);
});

await test("a long reply lands in its thread once, however often it is sent, and notifies nobody", async () => {
  const bot = await newBot();
  await using gateway = await bot.open();
  const roomId = await roomWith(bot, { invite: [bot.id, stranger.id] });
  await stranger.call("POST", `v3/rooms/${roomId}/join`, {});
  const root = await write(stranger, roomId, "a stranger opens a thread");
  await write(ann, roomId, "a question", { "m.relates_to": { rel_type: "m.thread", event_id: root } });
  await until(() => gateway.received.length > 0);
  const { key, route } = gateway.received[0]!;
  assert.equal(key, `agent:main:matrix:channel:${roomId}:thread:${root}`);

  const text = `@room ann ${ann.id} ${"語".repeat(25_000)}`;
  assert.deepEqual(await gateway.send(route!, text, { idempotencyKey: "k" }), { type: "sent" });
  assert.deepEqual(await gateway.send(route!, text, { idempotencyKey: "k" }), { type: "sent" });
  const { chunk } = await ann.call("GET", `v1/rooms/${roomId}/relations/${root}/m.thread?dir=f&limit=50`);
  const parts: string[] = chunk.filter((event: any) => event.sender === bot.id).map((event: any) => event.content.body);
  assert.ok(parts.length > 1);
  assert.equal(parts.join("").replace("\u2060", ""), text);
  const { notifications } = await ann.call("GET", "v3/notifications?only=highlight");
  assert.deepEqual(notifications, []);
});

await test("a gateway catches up, in order, on more than one sync holds", async () => {
  const bot = await newBot();
  let roomId: string;
  {
    await using first = await bot.open();
    roomId = await roomWith(bot);
    await write(ann, roomId, "first");
    await until(() => first.received.length > 0);
  }
  const texts = Array.from({ length: 120 }, (_, index) => `message ${index}`);
  for (const text of texts) await write(ann, roomId, text);
  await using second = await bot.open();
  await until(() => second.texts().includes("message 119"));
  // The first gateway may have stopped before it stored the position after "first". Sessions drop such a repeat.
  assert.deepEqual(
    second.texts().filter((text) => text !== "first"),
    texts,
  );
});

await test("an encrypted room, a foreign room and a bad token are refused", async () => {
  const bot = await newBot();
  await using gateway = await bot.open();
  const encryption = { type: "m.room.encryption", content: { algorithm: "m.megolm.v1.aes-sha2" } };
  const encrypted = await roomWith(bot, { initial_state: [encryption] });
  assert.match(JSON.stringify(await gateway.send({ channel: "matrix", to: encrypted }, "hi")), /refused.*encrypted/);
  const foreign = await createRoom(ann);
  assert.match(JSON.stringify(await gateway.send({ channel: "matrix", to: foreign }, "hi")), /refused.*M_FORBIDDEN/);
  const matrix = { homeserver: synapse.url, accessToken: "syt_wrong" };
  await assert.rejects(openGateway(nats, { channels: { matrix } }), /rejects channels\.matrix\.accessToken/);
});
