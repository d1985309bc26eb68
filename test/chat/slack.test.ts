import { HerdcallError } from "@herdcall/protocol";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { startNats } from "../support/nats.ts";
import { newNamespace, openGateway, until } from "./gateway.ts";
import { serve } from "./stubs/server.ts";
import { SIGNING_SECRET, signedRequest, slackEvent, startSlack } from "./stubs/slack.ts";

const nats = await startNats();
afterAll(() => nats.close());

const command = { command: "/subagents", text: "list", user_id: "UANN", channel_id: "D1", trigger_id: "t1" };

function refuseBusy({ text }: { text: string }) {
  if (text === "busy") throw new HerdcallError("unavailable", "NATS is down.");
  if (text === "seen") throw new HerdcallError("conflict", "That id was used for another message.");
}

test("Socket Mode acknowledges what is stored or ignored, and nothing else", async () => {
  await using slack = await startSlack();
  await using gateway = await openGateway(nats, { channels: { slack: slack.config } }, { onMessage: refuseBusy });
  await until(() => slack.connections() === 1);
  slack.push(slackEvent("1.0", "busy"));
  const handled = [
    slackEvent("2.0", "stranger", { user: "UBO" }),
    slackEvent("3.0", "a bot", { bot_id: "B1" }),
    slackEvent("4.0", "an edit", { subtype: "message_changed" }),
    slackEvent("5.0", "<@UBOT> /stop", { thread_ts: "1.5" }),
    slackEvent("5.0", "<@UBOT> /stop", { thread_ts: "1.5", type: "app_mention" }),
    slackEvent("6.0", "a &lt; b &amp;amp; <http://example.com|example.com> <https://example.com/docs|docs>"),
  ].flatMap((payload) => slack.push(payload));
  handled.push(...slack.push(command, "slash_commands"));
  await until(() => slack.acknowledged.length >= handled.length);

  expect(slack.acknowledged.toSorted()).toEqual(handled);
  const byId = new Map(gateway.received.map(({ id, key, text }) => [id, `${key} ${text}`]));
  expect([...byId.values()].toSorted()).toEqual([
    "agent:main:slack:channel:C1 a < b &amp; example.com docs (https://example.com/docs)",
    "agent:main:slack:channel:C1:thread:1.5 /stop",
    "agent:main:slack:direct:UANN /subagents list",
  ]);
});

test("Socket Mode reconnects through an outage", async () => {
  await using slack = await startSlack();
  await using gateway = await openGateway(nats, { channels: { slack: { ...slack.config, replyToMode: "all" } } });
  await until(() => slack.connections() === 1);
  slack.setDown(true);
  slack.cutSockets();
  await until(() => slack.state.droppedWhileDown > 0);
  slack.setDown(false);
  await until(() => slack.connections() === 1);
  slack.push(slackEvent("1.0", "back"));
  await until(() => gateway.received.length === 1);
  expect(gateway.received[0]?.route).toEqual({ channel: "slack", accountId: "default", to: "C1", threadId: "1.0" });
  await gateway.channels.close();
  await until(() => slack.connections() === 0);
});

test.each([true, false])("mode http warns only on a node without HTTP (http: %s)", async (http) => {
  await using slack = await startSlack();
  const config = { channels: { slack: { ...slack.config, mode: "http", signingSecret: SIGNING_SECRET } } };
  await using gateway = await openGateway(nats, config, { http });
  expect(gateway.logged().includes("this node serves no HTTP")).toBe(!http);
});

test("events over HTTP need a fresh signature", async () => {
  await using slack = await startSlack();
  const config = { channels: { slack: { ...slack.config, mode: "http", signingSecret: SIGNING_SECRET } } };
  await using gateway = await openGateway(nats, config, { onMessage: refuseBusy });
  const post = async (request: RequestInit) => gateway.app.request("/slack/events", request);
  const event = JSON.stringify(slackEvent("1.0", "héllo"));

  const statuses = [];
  for (const request of [
    { method: "POST", body: event },
    signedRequest(event, { secret: "another" }),
    signedRequest(event, { ageSeconds: 400 }),
    signedRequest("{"),
    signedRequest(" ".repeat(2_000_000)),
    signedRequest(JSON.stringify(slackEvent("2.0", "busy"))),
    signedRequest(event),
    signedRequest(new URLSearchParams(command).toString(), { type: "application/x-www-form-urlencoded" }),
  ]) {
    statuses.push((await post(request)).status);
  }
  expect(statuses).toEqual([401, 401, 401, 400, 413, 503, 200, 200]);
  expect(gateway.texts()).toEqual(["héllo", "/subagents list"]);
  const verification = await post(signedRequest(JSON.stringify({ type: "url_verification", challenge: "abc" })));
  expect(await verification.json()).toEqual({ challenge: "abc" });
});

test.each([
  [
    { status: 429, headers: { "retry-after": "30" } },
    { type: "retry", afterMs: 30_000 },
  ],
  [{ status: 503 }, { type: "retry" }],
  [{ json: { ok: false, error: "internal_error" } }, { type: "retry" }],
  [
    { json: { ok: false, error: "token_revoked" } },
    { type: "retry", error: expect.stringContaining("slack.botToken") },
  ],
  [{ json: { ok: false, error: "is_archived" } }, { type: "refused", error: "Slack: is_archived" }],
])("the answer %j", async (answer, expected) => {
  await using slack = await startSlack();
  await using gateway = await openGateway(nats, { channels: { slack: slack.config } });
  slack.onSend = () => answer;
  expect(await gateway.send({ channel: "slack", to: "C1" }, "hi")).toMatchObject(expected);
});

test.each(["botToken", "appToken"])("a bad %s fails the start and names its key", async (name) => {
  await using slack = await startSlack();
  const opening = openGateway(nats, { channels: { slack: { ...slack.config, [name]: "xoxb-wrong" } } });
  await expect(opening).rejects.toThrow(`Slack rejects channels.slack.${name} (invalid_auth)`);
});

test("a message whose id its session already has is acknowledged, and is no error", async () => {
  await using slack = await startSlack();
  await using gateway = await openGateway(nats, { channels: { slack: slack.config } }, { onMessage: refuseBusy });
  await until(() => slack.connections() === 1);
  slack.push(slackEvent("1.0", "seen"));
  await until(() => slack.acknowledged.length === 1);
  expect(gateway.logged()).not.toContain("Dropped");
});

describe("a slash command in a chat that the bot is not in", () => {
  /** One gateway takes the commands, and another sends the answers. */
  async function setUp() {
    const slack = await startSlack();
    slack.onSend = ({ channel }) =>
      channel!.startsWith("U")
        ? undefined
        : { json: { ok: false, error: channel === "C1" ? "not_in_channel" : "channel_not_found" } };
    const settings = { ...slack.config, mode: "http", signingSecret: SIGNING_SECRET, allowFrom: ["UANN", "UBO"] };
    const namespace = newNamespace();
    const taker = await openGateway(nats, { channels: { slack: settings } }, { namespace });
    const sender = await openGateway(nats, { channels: { slack: settings } }, { namespace });
    onTestFinished(async () => {
      for (const opened of [taker, sender, slack]) await opened[Symbol.asyncDispose]();
    });
    async function type(fields: object) {
      const form = { ...command, response_url: `${slack.url}/commands/secret-path`, ...fields };
      const request = signedRequest(new URLSearchParams(form).toString(), {
        type: "application/x-www-form-urlencoded",
      });
      expect((await taker.app.request("/slack/events", request)).status).toBe(200);
      const { key, route } = taker.received.at(-1)!;
      return (text: string, sessionKey = key) => sender.send(route!, text, { sessionKey });
    }
    return { slack, taker, type };
  }

  test("is answered at its response URL, and then in a direct message", async () => {
    const { slack, type } = await setUp();
    const answer = await type({ channel_id: "C1" });
    for (const text of "123456") expect(await answer(text)).toEqual({ type: "sent" });
    expect(slack.responses).toMatchObject(Array.from("12345", (text) => ({ text, response_type: "in_channel" })));
    expect(slack.sent).toMatchObject([{ channel: "UANN", text: "6" }]);
    expect(await answer("unrelated", "agent:main:main")).toMatchObject({ type: "refused" });
  });

  test("is told to approve with a slash command, as the bot would not hear a mention", async () => {
    const { slack, type } = await setUp();
    const text = "Answer `/approve a1` or `/deny a1 [reason]`.";
    const answer = await type({ channel_id: "C1" });
    await answer(text);
    expect(slack.responses).toMatchObject([{ text }]);
  });

  test("gets a late announce in a direct message", async () => {
    const { slack, type } = await setUp();
    const answer = await type({ channel_id: "C1" });
    vi.setSystemTime(Date.now() + 31 * 60_000);
    onTestFinished(() => void vi.useRealTimers());
    await answer("done");
    expect([slack.responses, slack.sent]).toMatchObject([[], [{ channel: "UANN", text: "done" }]]);
  });

  test("between two people shows each only their own answers", async () => {
    const { slack, type } = await setUp();
    const answerAnn = await type({ response_url: `${slack.url}/commands/ann` });
    await type({ user_id: "UBO", response_url: `${slack.url}/commands/bo` });
    await type({ user_id: "USTRANGER", response_url: `${slack.url}/commands/stranger` });
    await answerAnn("hers");
    expect(slack.responses).toMatchObject([{ path: "/commands/ann", text: "hers", response_type: "ephemeral" }]);
  });

  test("never uses a response URL on another host, and never stores or logs one in the clear", async () => {
    const { slack, taker, type } = await setUp();
    const elsewhere = vi.fn(() => ({}));
    await using other = await serve(elsewhere);
    const stored = vi.spyOn(taker.backend.values, "set");
    await type({});
    const answer = await type({ response_url: `${other.url}/commands/x` });
    await answer("hi");
    expect(elsewhere).not.toHaveBeenCalled();
    expect(slack.sent).toMatchObject([{ channel: "UANN", text: "hi" }]);
    const records = stored.mock.calls.map(([, value]) => Buffer.from(value as string, "base64").toString());
    expect(records).toHaveLength(2);
    expect(JSON.stringify([records, stored.mock.calls, taker.received, taker.logged()])).not.toContain("secret-path");
  });
});
