import { afterAll, afterEach, expect, test } from "vitest";
import { cleanUpCli, type NodeProcess, runCli, startNodeProcess, writeConfig } from "../support/cli.ts";
import { startModelServer } from "../support/model-server.ts";
import { startNats } from "../support/nats.ts";
import { newNamespace, until } from "./gateway.ts";
import { SIGNING_SECRET, signedRequest, slackEvent, startSlack } from "./stubs/slack.ts";
import { inTopic, startTelegram, telegramError } from "./stubs/telegram.ts";

const nats = await startNats();
const model = await startModelServer(({ lastUserText }) => `echo ${lastUserText}`);
afterEach(cleanUpCli);
afterAll(() => Promise.all([nats.close(), model.close()]));

function configWith(channels: object) {
  const defaults = { model: model.model, subagents: { announceStep: false } };
  return { models: { providers: model.providers }, agents: { defaults }, channels };
}

async function spawnFor(node: NodeProcess, key: string, task: string, route: object) {
  const response = await node.request(`/v1/sessions/${encodeURIComponent(key)}/spawn`, { task, route });
  expect(response.status).toBe(202);
}

test("two gateways answer each message once, through an outage and the death of the poller", async () => {
  await using telegram = await startTelegram();
  await using slack = await startSlack();
  const overHttp = { ...slack.config, mode: "http", signingSecret: SIGNING_SECRET };
  const options = {
    nats: nats.url,
    namespace: newNamespace(),
    config: configWith({ telegram: telegram.config, slack: overHttp }),
  };
  const poller = await startNodeProcess(options);
  await until(() => telegram.offsets.length > 0);
  const survivor = await startNodeProcess(options);

  // Slack sends an event again when the first answer is slow, perhaps to another gateway.
  for (const [ts, text] of [
    ["2.0", "ping"],
    ["3.0", "<@UBOT> /subagents list"],
  ] as const) {
    const request = signedRequest(JSON.stringify(slackEvent(ts, text, { thread_ts: "1.0" })));
    const responses = await Promise.all([poller, survivor].map((node) => fetch(`${node.url}/slack/events`, request)));
    expect(responses.map(({ status }) => status)).toEqual([200, 200]);
  }
  telegram.write("one", inTopic(5));
  await until(() => telegram.sent.length === 1 && slack.sent.length === 2);

  telegram.setDown(true);
  const route = { channel: "telegram", accountId: "default", to: "-1001", threadId: "5" };
  await spawnFor(poller, "agent:main:telegram:group:-1001:topic:5", "the task", route);
  const info = async () => {
    const response = await survivor.request("/v1/sessions/agent:main:telegram:group:-1001:topic:5/messages", {
      text: "/subagents info 1",
    });
    return ((await response.json()) as { reply: string }).reply;
  };
  await until(async () => (await info()).includes("unreachable"));
  await poller.kill("SIGKILL");
  telegram.write("two", inTopic(5));
  telegram.setDown(false);
  await until(() => telegram.sent.length >= 3, 55_000);

  expect(telegram.sent).toMatchObject(
    [/^echo one/, /^Status: success/, /^echo .*two/s].map((text) => ({
      chat_id: "-1001",
      message_thread_id: 5,
      text: expect.stringMatching(text),
    })),
  );
  expect(telegram.conflicts).toBe(0);
  expect(slack.sent.map(({ thread_ts }) => thread_ts)).toEqual(["1.0", "1.0"]);
}, 90_000);

test("a refusal shows in info and status, and a dead chat holds up no other", async () => {
  await using telegram = await startTelegram();
  telegram.onSend = ({ chat_id }) => {
    if (chat_id === "1") return telegramError(502, "Bad Gateway");
    return chat_id === "2" ? telegramError(403, "Forbidden: bot was blocked by the user") : undefined;
  };
  const namespace = newNamespace();
  const node = await startNodeProcess({ nats: nats.url, namespace, config: configWith({ telegram: telegram.config }) });
  const location = ["--nats", nats.url, "--namespace", namespace];
  for (const to of ["1", "2", "3"]) await spawnFor(node, "agent:main:main", `task ${to}`, { channel: "telegram", to });

  await until(() => telegram.sent.length > 0);
  expect(telegram.sent).toMatchObject([{ chat_id: "3" }]);
  await until(async () => {
    const response = await node.request("/v1/sessions/agent:main:main/messages", { text: "/subagents info 2" });
    return /refused.*blocked by the user/.test(await response.text());
  });
  expect((await runCli(["status", ...location])).stdout).toMatch(
    /REFUSED BY CHAT.*\n +telegram 2 .*blocked by the user/,
  );
});

test("a bad token stops the start, and is not shown", async () => {
  await using telegram = await startTelegram();
  const config = writeConfig(configWith({ telegram: { ...telegram.config, botToken: "1:wrong-token" } }));
  const { code, stderr } = await runCli(["start", "--port", "0", "--config", config, "--nats", nats.url]);
  expect(code).toBeGreaterThan(0);
  expect(stderr).toContain("Telegram rejects channels.telegram.botToken");
  expect(stderr).not.toContain("wrong-token");
});
