import { HerdcallError } from "@herdcall/protocol";
import { afterAll, expect, test } from "vitest";
import { startNats } from "../support/nats.ts";
import { openGateway, until } from "./gateway.ts";
import { SIGNING_SECRET, signedRequest, slackEvent, startSlack } from "./stubs/slack.ts";

const nats = await startNats();
afterAll(() => nats.close());

const command = { command: "/subagents", text: "list", user_id: "UANN", channel_id: "D1", trigger_id: "t1" };

function refuseBusy({ text }: { text: string }) {
  if (text === "busy") throw new HerdcallError("unavailable", "NATS is down.");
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
