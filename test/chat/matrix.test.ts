import { afterAll, expect, test } from "vitest";
import { startNats } from "../support/nats.ts";
import { newNamespace, openGateway, until } from "./gateway.ts";
import { MATRIX_BOT, startMatrix } from "./stubs/matrix.ts";

const nats = await startNats();
afterAll(() => nats.close());

const room = { channel: "matrix", to: "!room:stub", threadId: "$root" };

test("rooms, threads and direct chats reach their own sessions; history, edits and bots reach none", async () => {
  await using matrix = await startMatrix();
  matrix.write("!dm:stub", { body: "old history" });
  await using gateway = await openGateway(nats, { channels: { matrix: matrix.config } });
  await until(() => matrix.syncs.length === 2);
  matrix.write("!left:stub", { body: "in a room that turns the bot away" });
  matrix.write("!room:stub", { body: "stranger" }, "@bo:stub");
  matrix.write("!room:stub", { body: "own" }, MATRIX_BOT);
  matrix.write("!room:stub", { body: "a bot", msgtype: "m.notice" });
  matrix.write("!room:stub", { body: { not: "text" } });
  matrix.write("!room:stub", { body: "* edit", "m.relates_to": { rel_type: "m.replace", event_id: "$1" } });
  matrix.write("!room:stub", {
    body: "Herd Bot: /stop",
    formatted_body: `<a href="https://matrix.to/#/${MATRIX_BOT}">Herd Bot</a>: /stop`,
    "m.relates_to": { rel_type: "m.thread", event_id: "$root" },
  });
  matrix.write("!dm:stub", { body: "> <@bot:stub> earlier\n\nhello", "m.relates_to": { "m.in_reply_to": {} } });
  matrix.write("!dm:stub", { msgtype: "m.image", body: "cat.png" });
  matrix.write("!dm:stub", { msgtype: "m.file", body: "cat.pdf", filename: "cat.pdf" });
  matrix.write("!dm:stub", { msgtype: "m.image", body: "a caption", filename: "cat.png" });
  await until(() => gateway.received.length >= 3);
  expect(gateway.received).toMatchObject([
    { key: "agent:main:matrix:channel:!room:stub:thread:$root", text: "/stop", route: room },
    { key: "agent:main:matrix:direct:@ann:stub", text: "hello", route: { to: "!dm:stub" } },
    { text: "a caption" },
  ]);
});

test("one of two gateways syncs, and the other goes on from its token", async () => {
  await using matrix = await startMatrix();
  const config = { channels: { matrix: matrix.config } };
  const namespace = newNamespace();
  await using first = await openGateway(nats, config, { namespace });
  await until(() => matrix.syncs.length === 2);
  await using second = await openGateway(nats, config, { namespace });
  matrix.write("!dm:stub", { body: "one" });
  await until(() => matrix.syncs.includes("1"));
  await first.channels.close();
  matrix.write("!dm:stub", { body: "two" });
  await until(() => second.received.length > 0);
  expect([first.texts(), second.texts()]).toEqual([["one"], ["two"]]);
});

test("a resend after a lost answer has the same transaction id", async () => {
  await using matrix = await startMatrix();
  await using gateway = await openGateway(nats, { channels: { matrix: matrix.config } });
  const text = `${"a".repeat(20_000)}\n\n${"b".repeat(20_000)}`;
  matrix.onSend = () => (matrix.sent.size === 1 ? "drop" : undefined);
  expect(await gateway.send(room, text, { idempotencyKey: "k" })).toMatchObject({ type: "retry", sentParts: 1 });
  expect(await gateway.send(room, text, { idempotencyKey: "k" })).toEqual({ type: "sent" });
  const content = { "m.mentions": {}, "m.relates_to": { rel_type: "m.thread", event_id: "$root" } };
  expect([...matrix.sent.values()]).toMatchObject(text.split("\n\n").map((body) => ({ ...content, body })));
});

test.each([
  [429, { errcode: "M_LIMIT_EXCEEDED", retry_after_ms: 2500 }, { type: "retry", afterMs: 2500 }],
  [
    401,
    { errcode: "M_UNKNOWN_TOKEN" },
    { type: "retry", error: expect.stringContaining("channels.matrix.accessToken") },
  ],
  [404, "a proxy's page", { type: "retry" }],
  [403, { errcode: "M_FORBIDDEN" }, { type: "refused", error: "Matrix: M_FORBIDDEN" }],
])("HTTP %i with %j", async (status, json, expected) => {
  await using matrix = await startMatrix();
  await using gateway = await openGateway(nats, { channels: { matrix: matrix.config } });
  matrix.onSend = () => ({ status, json });
  expect(await gateway.send(room, "hi")).toMatchObject(expected);
});

test("a bad token fails the start and names its key", async () => {
  await using matrix = await startMatrix();
  const opening = openGateway(nats, { channels: { matrix: { ...matrix.config, accessToken: "wrong" } } });
  await expect(opening).rejects.toThrow("rejects channels.matrix.accessToken");
});
