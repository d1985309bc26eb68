import { addresses, type Route } from "@herdcall/protocol";
import { expect, onTestFinished, test, vi } from "vitest";
import { CONFIG, newSession, startCluster } from "../sdk/harness.ts";
import { until } from "./gateway.ts";
import { serve } from "./stubs/server.ts";
import { startSlack } from "./stubs/slack.ts";

async function setUp() {
  const cluster = await startCluster();
  const received: string[] = [];
  const receiver = await serve(({ body }) => (received.push(JSON.parse(body).idempotencyKey), {}));
  onTestFinished(async () => {
    vi.useRealTimers();
    await cluster.close();
    await receiver[Symbol.asyncDispose]();
  });
  const addNode = (channels: object): Promise<any> => cluster.addNode({ config: { ...CONFIG, channels } });
  return { addNode, received, hook: { url: receiver.url, secret: "secret" } };
}

async function spawn(node: any, route: Route) {
  const key = newSession();
  const { runId } = await node.sessions.spawn(key, { task: "t" }, { route });
  return { key, runId, delivery: async () => (await node.sessions.find(key, runId)).delivery };
}

const shown = async (node: any): Promise<string[]> =>
  (await node.backend.status()).chatRefusals.map(({ error }: any) => error);
const added = { channel: "webhook", to: "added" };

test("a webhook and an account that only one node has get every post at the first try", async () => {
  const { addNode, received, hook } = await setUp();
  await using slack = await startSlack();
  const { botToken, apiUrl } = slack.config;
  const before = await addNode({ webhook: { crm: hook }, slack: { botToken, apiUrl } });
  await addNode({});
  await addNode({
    webhook: { crm: hook, added: hook, unset: { url: "${NOT_SET_ON_THIS_NODE}" } },
    slack: { botToken, apiUrl, accounts: { work: { botToken } } },
  });
  const routes = Array.from({ length: 6 }, (_, n) => [added, { channel: "slack", accountId: "work", to: `C${n}` }]);
  const runs = await Promise.all(routes.flat().map((route) => spawn(before, route)));
  for (const { delivery } of runs) {
    await until(async () => ![undefined, "pending"].includes((await delivery())?.state));
    expect(await delivery()).toEqual({ state: "delivered", attempts: 1 });
  }
  expect([received.length, slack.sent.length]).toEqual([6, 6]);

  // An older node asks any gateway of the channel.
  const outgoing = { route: added, text: "t", idempotencyKey: "k", sentParts: 0 };
  for (let n = 0; n < 6; n++) {
    const response = await before.backend.bus.request(addresses.post("webhook"), outgoing, 30_000);
    expect(response).toEqual({ type: "reply", body: { type: "sent" } });
  }
});

test("a post waits in the status for a webhook that arrives later, whatever an older node says of it", async () => {
  const { addNode, received, hook } = await setUp();
  const node = await addNode({});
  const error = "The route names channels.webhook.added, which the config does not have or has disabled.";
  const stopOlderGateway = node.backend.bus.serve(addresses.post("webhook"), async () => ({ type: "refused", error }));
  const { key, runId, delivery } = await spawn(node, added);
  await until(async () => (await delivery())?.attempts > 0);
  expect(await shown(node)).toEqual([expect.stringMatching(/^Waiting until 2.*channels\.webhook\.added configured/)]);
  stopOlderGateway();

  // An older node that relays the post gives the session its refusal directly.
  await until(async () => {
    const posted = {
      type: "posted",
      id: runId,
      attempt: (await delivery()).attempts + 1,
      result: { type: "refused", error },
    };
    await node.backend.bus.request(addresses.actor(key), posted, 5000);
    return (await delivery()).error === error;
  });
  await addNode({ webhook: { added: hook } });
  await until(async () => (await delivery()).state !== "pending");
  expect([received, await shown(node)]).toEqual([[runId], []]);
});

test("a gateway says by a field, not by its words, that it lacks a target", async () => {
  const { addNode, hook } = await setUp();
  const node = await addNode({ webhook: { crm: hook } });
  const outgoing = { route: added, text: "t", idempotencyKey: "k", sentParts: 0 };
  const { body } = await node.backend.bus.request(addresses.post("webhook"), outgoing, 30_000);
  expect(body).toMatchObject({ type: "retry", noGateway: true });

  node.backend.bus.serve(addresses.postVia("webhook", "added"), async () => ({ ...body, error: "Other words." }));
  const { delivery } = await spawn(node, added);
  await until(async () => (await delivery())?.attempts > 0);
  expect(await shown(node)).toEqual([expect.stringContaining("Waiting until")]);
});

test("a name that no config has is given up after a day, and a gateway that is down is waited for", async () => {
  const { addNode, hook } = await setUp();
  const node = await addNode({ webhook: { billing: hook, down: { url: "${NOT_SET_ON_THIS_NODE}" } } });
  const routes = [
    { channel: "slak", to: "C1" },
    { channel: "webhook", to: "biling" },
    { channel: "webhook", to: "down" },
  ];
  const report = async (route: Route) => {
    const result = { type: "retry", sentParts: 0, error: "Missing." };
    const body = { id: route.to, route, result, missing: true };
    return (await node.backend.bus.request(addresses.postReport, body, 30_000)).body.type;
  };
  const start = Date.now();
  async function outcomesAt(minutes: number) {
    vi.setSystemTime(start + minutes * 60_000);
    return Promise.all(routes.map(report));
  }
  // Time in which nothing was tried, as when the whole cluster is down, does not count.
  await outcomesAt(-2000);
  for (let minutes = 0; minutes < 24 * 60; minutes += 9) {
    expect(await outcomesAt(minutes)).toEqual(["retry", "retry", "retry"]);
  }
  expect(await outcomesAt(24 * 60)).toEqual(["refused", "refused", "retry"]);

  const { delivery } = await spawn(node, routes[1]!);
  await until(async () => (await delivery())?.state === "refused");
  expect((await shown(node)).toSorted()).toEqual([
    'Given up after 24 hours. Missing. Did you mean "billing"?',
    'Given up after 24 hours. Missing. Did you mean "slack"?',
    'Given up after 24 hours. No live node has channels.webhook.biling configured. Did you mean "billing"?',
    "Waiting. Missing. Start a node that has its secrets.",
  ]);
});
