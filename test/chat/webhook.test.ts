import { randomBytes } from "node:crypto";
import { Webhook } from "standardwebhooks";
import { afterAll, expect, test } from "vitest";
import { startNats } from "../support/nats.ts";
import { openGateway } from "./gateway.ts";
import { type Answer, serve, type StubRequest } from "./stubs/server.ts";

const secret = `whsec_${randomBytes(32).toString("base64")}`;
const requests: StubRequest[] = [];
let answer: Answer = {};
const nats = await startNats();
const receiver = await serve((request) => {
  requests.push(request);
  return answer;
});
const gateway = await openGateway(nats, { channels: { webhook: { crm: { url: `${receiver.url}/in`, secret } } } });
afterAll(async () => {
  await gateway[Symbol.asyncDispose]();
  await Promise.all([receiver[Symbol.asyncDispose](), nats.close()]);
});

const route = { channel: "webhook", to: "crm", threadId: "ticket-42" };

test("the Standard Webhooks library verifies a request, and a resend has the same id", async () => {
  answer = {};
  requests.length = 0;
  const text = "**é** <b>as written</b>";
  await gateway.send(route, text, { idempotencyKey: "run/é" });
  await gateway.send(route, text, { idempotencyKey: "run/é" });
  const [first, second] = requests.map(({ body, headers }) => ({ body, headers: headers as Record<string, string> }));
  expect(new Webhook(secret).verify(first!.body, first!.headers)).toEqual({ text, route, idempotencyKey: "run/é" });
  expect(second!.headers["webhook-id"]).toBe(first!.headers["webhook-id"]);
});

test.each<[Answer, object]>([
  [{ status: 204 }, { type: "sent" }],
  ["drop", { type: "retry" }],
  [{ status: 500 }, { type: "retry" }],
  [{ status: 429, headers: { "retry-after": "0" } }, { type: "retry" }],
  [{ status: 410 }, { type: "refused", error: "channels.webhook.crm.url answered HTTP 410." }],
  [{ status: 307, headers: { location: "/elsewhere" } }, { type: "refused" }],
])("the answer %j", async (given, expected) => {
  answer = given;
  expect(await gateway.send(route, "hi")).toMatchObject(expected);
});
