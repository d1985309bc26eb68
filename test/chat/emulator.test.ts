import { createEmulator } from "emulate";
import { afterAll, expect, test } from "vitest";
import { freePorts, startNats } from "../support/nats.ts";
import { openGateway } from "./gateway.ts";
import { SIGNING_SECRET, signedRequest } from "./stubs/slack.ts";

const tokens = [
  { token: "xoxb-emulated-bot", user: "herdcall" },
  { token: "xoxp-emulated-ann", user: "ann" },
];
const seed = { slack: { users: [{ name: "herdcall" }, { name: "ann" }], channels: [{ name: "work" }], tokens } };
const [port] = await freePorts(1);
const emulator = await createEmulator({ service: "slack", hostname: "127.0.0.1", port, seed });
const nats = await startNats();
afterAll(() => Promise.all([emulator.close(), nats.close()]));

const apiUrl = `http://127.0.0.1:${port}/api/`;
const slack = { botToken: "xoxb-emulated-bot", signingSecret: SIGNING_SECRET, apiUrl, allowFrom: ["*"] };

async function asAnn(method: string, args: Record<string, string>): Promise<any> {
  const headers = { authorization: "Bearer xoxp-emulated-ann" };
  return (await fetch(apiUrl + method, { method: "POST", headers, body: new URLSearchParams(args) })).json();
}

test("a reply lands in the thread that asked, in parts, and the bot does not answer itself", async () => {
  await using gateway = await openGateway(nats, { channels: { slack } });
  const { channel, ts } = await asAnn("chat.postMessage", { channel: "work", text: "A thread" });
  await asAnn("chat.postMessage", { channel, thread_ts: ts, text: "A question" });
  const replies = async (): Promise<{ text: string }[]> =>
    (await asAnn("conversations.replies", { channel, ts })).messages.slice(1);
  // The emulator cannot be given a Request URL, so its messages are relayed from here.
  async function relay(messages: object[]) {
    for (const message of messages) {
      const body = JSON.stringify({ type: "event_callback", event: { ...message, channel } });
      expect((await gateway.app.request("/slack/events", signedRequest(body))).status).toBe(200);
    }
  }

  await relay(await replies());
  const long = "x".repeat(3999);
  expect(await gateway.send(gateway.received[0]!.route!, `${long}\n\n**Done** <!channel>`)).toEqual({ type: "sent" });
  const thread = await replies();
  expect(thread.map(({ text }) => text)).toEqual(["A question", long, "*Done* &lt;!channel&gt;"]);
  await relay(thread.slice(1));
  expect(gateway.received).toMatchObject([{ key: `agent:main:slack:channel:${channel}:thread:${ts}` }]);
});

test("an unknown channel is refused for good", async () => {
  await using gateway = await openGateway(nats, { channels: { slack } });
  const result = await gateway.send({ channel: "slack", to: "C404" }, "hi");
  expect(result).toMatchObject({ type: "refused", error: expect.stringContaining("channel_not_found") });
});
