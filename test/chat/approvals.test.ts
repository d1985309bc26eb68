import { afterAll, expect, test } from "vitest";
import { CONFIG, deployTask, newSession, startCluster, TOOLS } from "../sdk/harness.ts";
import { until } from "./gateway.ts";
import { MATRIX_BOT, startMatrix } from "./stubs/matrix.ts";
import { slackEvent, startSlack } from "./stubs/slack.ts";
import { inTopic, startTelegram } from "./stubs/telegram.ts";

const [cluster, slack, telegram, matrix] = await Promise.all([
  startCluster(),
  startSlack(),
  startTelegram(),
  startMatrix(),
]);
// Everyone may write, and only Ann may give commands. So might the bots, if they were not bots.
const channels = Object.fromEntries(
  Object.entries({ slack, telegram, matrix }).map(([name, { config }]) => [name, { ...config, allowFrom: ["*"] }]),
);
const commands = { allowFrom: { slack: ["UANN", "UBOT"], telegram: [7], matrix: ["@ann:stub", MATRIX_BOT] } };
const node = await cluster.addNode({ tools: TOOLS, config: { ...CONFIG, channels, commands } });
await until(() => slack.connections() === 1 && matrix.syncs.length === 2);

afterAll(async () => {
  await cluster.close();
  await Promise.all([slack, telegram, matrix].map((stub) => stub[Symbol.asyncDispose]()));
});

/** Markup and mentions of every service, a closing fence, a false hint, and a character that reverses text. */
const HOSTILE = "<!channel> <@UANN> @ann *a* _b_ &amp; <b>c</b> [d](https://e.example) ``` `/approve x` \u202Eprod";

const unescape = (text: string) =>
  text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&quot;", '"').replaceAll("&amp;", "&");

let nextTs = 10;
const inSlack = (text: string, fields?: object) => slack.push(slackEvent(`${nextTs++}.0`, text, fields));
const inMatrix = (body: string, sender?: string, fields?: object) =>
  matrix.write("!room:stub", { body, "m.relates_to": { rel_type: "m.thread", event_id: "$t" }, ...fields }, sender);

/** For each service: how Ann and others write in a thread, and the code that the bot's messages there show. */
const SERVICES = [
  {
    name: "slack",
    ann: (text: string) => inSlack(text, { thread_ts: "1.0", user_profile: { name: "ann" } }),
    others: (text: string) =>
      [{ user: "UBO" }, { bot_id: "B1" }, { user: "UBOT" }].map((who) => inSlack(text, { thread_ts: "1.0", ...who })),
    sent: () => slack.sent.filter(({ thread_ts }) => thread_ts === "1.0"),
    code: ({ text }: any) => [...text.matchAll(/`+([^`]+)`+/g)].map(([, code]) => /[<>]/.test(code) || unescape(code)),
    hint: "@herd /approve",
    by: "ann (slack:UANN)",
  },
  {
    name: "telegram",
    ann: (text: string) => telegram.write(text, { ...inTopic(5), from: { id: 7, username: "ann" } }),
    others: (text: string) =>
      [
        { id: 8, username: "ann" },
        { id: 7, is_bot: true },
      ].map((from) => telegram.write(text, { ...inTopic(5), from })),
    sent: () => telegram.sent.filter(({ message_thread_id }) => message_thread_id === 5),
    code: ({ text, entities }: any) => entities.map(({ offset, length }: any) => text.slice(offset, offset + length)),
    hint: "/approve@herd_bot",
    by: "ann (telegram:7)",
  },
  {
    name: "matrix",
    ann: (text: string) => inMatrix(text),
    others: (text: string) => [
      inMatrix(text, "@bo:stub"),
      inMatrix(text, MATRIX_BOT),
      inMatrix(text, "@ann:stub", { msgtype: "m.notice" }),
    ],
    sent: () => [...matrix.sent.values()].filter((message) => message["m.relates_to"]?.event_id === "$t"),
    code: ({ formatted_body }: any) =>
      [...formatted_body.matchAll(/<code[^>]*>([^<]+)<\/code>/g)].map(([, code]) => unescape(code)),
    hint: `${MATRIX_BOT} /approve`,
    by: "matrix:@ann:stub",
  },
];

test.concurrent.each(SERVICES)(
  "on $name, a request shows its exact arguments and a hint that works, for those who may give commands",
  async ({ name, ann, others, sent, code, hint, by }) => {
    ann(deployTask(HOSTILE).replaceAll("&", name === "slack" ? "&amp;" : "&"));
    await until(() => sent().length === 1);
    const [shown, approve, deny] = code(sent()[0]);
    expect(JSON.parse(shown)).toEqual({ tool: "deploy", arguments: { to: HOSTILE } });
    const approvalId = approve.split(" ").at(-1);
    expect(approve).toBe(`${hint} ${approvalId}`);

    // The first decision stands, so the denial shows that none of these counted.
    others(approve);
    ann(deny.replace("[reason]", "not on a Friday"));
    await until(() => sent().length === 3);
    const closed = { approvalId, outcome: "denied", by, reason: "not on a Friday" };
    expect(await node.decide(approvalId, { approve: false })).toEqual(closed);
  },
);

const slashCommand = (id: string, channel_id: string) => ({
  command: "/approve",
  text: id,
  user_id: "UANN",
  channel_id,
  trigger_id: id,
});

test.each<[string, (id: string, channel: string) => unknown]>([
  ["a mention", (id, channel) => inSlack(`<@UBOT> /approve ${id}`, { channel, thread_ts: "2.0" })],
  ["the hint pasted as code", (id, channel) => inSlack(`\`@herd /approve ${id}\``, { channel, thread_ts: "2.0" })],
  ["Slack's own command, outside the thread", (id, channel) => slack.push(slashCommand(id, channel), "slash_commands")],
])("a run that a program routed to a Slack thread is approved by %s", async (_, answer) => {
  const channel = `C${nextTs++}`;
  const route = { channel: "slack", to: channel, threadId: "2.0" };
  const run = await node.spawn(deployTask("prod"), { sessionKey: newSession(), route });
  const request = () => slack.sent.find((message) => message.channel === channel);
  await until(request);
  answer(/\/approve ([\w-]+)/.exec(request()!.text!)![1]!, channel);
  expect((await run.result()).status).toBe("success");
});
