import { HerdcallError } from "@herdcall/protocol";
import { afterAll, expect, test } from "vitest";
import { startNats } from "../support/nats.ts";
import { newNamespace, openGateway, until } from "./gateway.ts";
import { BOT, inTopic, startTelegram, TELEGRAM_TOKEN, telegramError } from "./stubs/telegram.ts";

const nats = await startNats();
afterAll(() => nats.close());

const direct = { channel: "telegram", to: "7" };

test("people, groups and topics reach their own sessions, and others reach none", async () => {
  await using telegram = await startTelegram();
  await using gateway = await openGateway(nats, { channels: { telegram: telegram.config } });
  telegram.write("from a stranger", { from: { id: 8 } });
  telegram.write("from a bot", { from: { id: 7, is_bot: true } });
  telegram.write("malformed", { chat: null });
  telegram.write("/stop@other_bot", inTopic(5));
  telegram.write("hello");
  telegram.write("/subagents@Herd_Bot list", inTopic(5));
  telegram.write("@herd_bot /stop", inTopic(6));
  telegram.write("a plain reply", { chat: { id: -1001, type: "supergroup" }, message_thread_id: 9 });
  await until(() => telegram.unconfirmed() === 0);

  expect(gateway.received.map(({ key, text, route }) => [key, text, route?.threadId])).toEqual([
    ["agent:main:telegram:direct:7", "hello", undefined],
    ["agent:main:telegram:group:-1001:topic:5", "/subagents list", "5"],
    ["agent:main:telegram:group:-1001:topic:6", "/stop", "6"],
    ["agent:main:telegram:group:-1001", "a plain reply", undefined],
  ]);
  expect(gateway.received[1]?.route).toEqual({ channel: "telegram", accountId: "default", to: "-1001", threadId: "5" });
});

test("requireMention admits mentions, replies and commands", async () => {
  await using telegram = await startTelegram();
  await using gateway = await openGateway(nats, {
    channels: { telegram: { ...telegram.config, groups: { "*": {} } } },
  });
  telegram.write("chatter", inTopic(5));
  telegram.write("ask @herd_bot_two", inTopic(5));
  telegram.write("ask @herd_bot", inTopic(5));
  telegram.write("a reply", { ...inTopic(5), reply_to_message: { from: BOT } });
  telegram.write("/stop", inTopic(5));
  await until(() => telegram.unconfirmed() === 0);
  expect(gateway.texts()).toEqual(["ask @herd_bot", "a reply", "/stop"]);
});

test("a limit on a group that cannot be enforced closes that group", async () => {
  await using telegram = await startTelegram();
  const groups = { "-1001": { requireMention: false, tools: { deny: ["exec"] } } };
  await using gateway = await openGateway(nats, { channels: { telegram: { ...telegram.config, groups } } });
  telegram.write("in the group", inTopic(5));
  telegram.write("direct");
  await until(() => telegram.unconfirmed() === 0);
  expect(gateway.texts()).toEqual(["direct"]);
});

test("a session that takes nothing holds up only its own chat, and its messages outlive the gateway", async () => {
  await using telegram = await startTelegram();
  const config = { channels: { telegram: telegram.config } };
  const namespace = newNamespace();
  {
    await using first = await openGateway(nats, config, {
      namespace,
      onMessage({ text }) {
        if (text === "one") throw new HerdcallError("busy", "The inbox is full.");
        if (text === "bad") throw new HerdcallError("invalid", "Never acceptable.");
      },
    });
    for (const text of ["one", "two"]) telegram.write(text);
    for (const text of ["bad", "other chat"]) telegram.write(text, inTopic(5));
    await until(() => telegram.unconfirmed() === 0);
    expect(first.texts()).toEqual(["other chat"]);
  }
  telegram.offsets.length = 0;
  const last = telegram.write("three");
  await using second = await openGateway(nats, config, { namespace });
  await until(() => second.received.length === 3);
  expect(second.texts()).toEqual(["one", "two", "three"]);
  expect(telegram.offsets[0]).toBe(last);
});

test("a service that is down stops no start, leaks no token, and is heard once it is back", async () => {
  await using telegram = await startTelegram();
  telegram.setDown(true);
  await using gateway = await openGateway(nats, { channels: { telegram: telegram.config } });
  const result = await gateway.send(direct, "hi");
  expect(result).toMatchObject({ type: "retry", sentParts: 0, error: expect.stringContaining("unreachable") });
  telegram.write("while down");
  telegram.setDown(false);
  await until(() => gateway.received.length === 1);
  expect(JSON.stringify(result) + gateway.logged()).not.toContain(TELEGRAM_TOKEN.split(":")[1]);
});

test("a rate limit keeps the parts that were sent, and the rest follow", async () => {
  await using telegram = await startTelegram();
  const config = { channels: { telegram: telegram.config } };
  await using first = await openGateway(nats, config);
  const text = ["a", "b", "c"].map((letter) => letter.repeat(3000)).join("\n\n");
  telegram.onSend = () =>
    telegram.sent.length === 1 ? telegramError(429, "Too Many Requests", { retry_after: 60 }) : undefined;
  expect(await first.send(direct, text)).toMatchObject({ type: "retry", sentParts: 1, afterMs: 60_000 });

  telegram.onSend = undefined;
  expect(await first.send(direct, "too soon")).toMatchObject({ type: "retry", sentParts: 0 });
  expect(await first.send({ ...direct, to: "8" }, "another chat")).toEqual({ type: "sent" });
  await using second = await openGateway(nats, config);
  expect(await second.send(direct, text, { sentParts: 1 })).toEqual({ type: "sent" });
  expect(telegram.sent.filter((sent) => sent.chat_id === "7").map((sent) => sent.text)).toEqual(text.split("\n\n"));
});

test("sending follows an upgraded group, drops rejected links' styling, and never leaves a topic", async () => {
  await using telegram = await startTelegram();
  await using gateway = await openGateway(nats, { channels: { telegram: telegram.config } });
  telegram.onSend = ({ chat_id, entities, message_thread_id }) => {
    if (chat_id === "-5") return telegramError(400, "Bad Request: upgraded", { migrate_to_chat_id: -1005 });
    if (entities.length > 0) return telegramError(400, "Bad Request: entity URL is invalid: Wrong HTTP URL");
    return message_thread_id === 9 ? telegramError(400, "Bad Request: message thread not found") : undefined;
  };
  await gateway.send({ ...direct, to: "-5", threadId: "1" }, "[app](http://intranet/x)");
  const gone = { ...direct, to: "-1001", threadId: "9" };
  const error = "Telegram: Bad Request: message thread not found";
  expect(await gateway.send(gone, "hi")).toEqual({ type: "refused", error });
  expect(await gateway.send({ ...direct, accountId: "nobody" }, "hi")).toMatchObject({ type: "retry" });

  expect(telegram.sent).toEqual([
    { chat_id: "-1005", text: "app (http://intranet/x)", entities: [], link_preview_options: { is_disabled: true } },
  ]);
  expect((await gateway.backend.status()).chatRefusals).toMatchObject([{ route: gone, error }]);
});

test("a bad token fails the start and names its key", async () => {
  await using telegram = await startTelegram();
  const accounts = { work: { botToken: "1:wrong-token" } };
  await expect(openGateway(nats, { channels: { telegram: { ...telegram.config, accounts } } })).rejects.toMatchObject({
    code: "config",
    message: "Telegram rejects channels.telegram.accounts.work.botToken (Unauthorized). Get the token from @BotFather.",
  });
});

test.each([{ botToken: "${BOT_TOKEN}" }, { allowFrom: ["${BOT_TOKEN}"] }])(
  "a node that cannot fill in %j is a worker",
  async (unset) => {
    await using telegram = await startTelegram();
    await using gateway = await openGateway(nats, { channels: { telegram: { ...telegram.config, ...unset } } });
    expect(gateway.channels.senders.size).toBe(0);
    expect(gateway.logged()).toMatch(/worker and not a gateway for telegram.*BOT_TOKEN/);
  },
);
