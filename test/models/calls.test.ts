import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { MODEL_SERVER_KEY, type ScriptedReply, startModelServer } from "../support/model-server.ts";
import { assistant, setUp, user } from "./setup.ts";

const server = await startModelServer(() => "ok");
afterAll(() => server.close());
beforeEach(() => server.reset());

async function answered(reply: ScriptedReply, settings = {}) {
  server.script = () => reply;
  return setUp({ models: { providers: server.providers, ...settings } });
}

test.each([
  [500, "Oops", "transient"],
  [529, "Overloaded", "transient"],
  [408, "Timeout", "transient"],
  [429, "Too many tokens per minute", "transient"],
  [429, "insufficient_quota", "fatal"],
  [400, "This model's maximum context length is 8192 tokens", "overflow"],
  [400, "Invalid schema for function", "fatal"],
  [404, "No such model", "fatal"],
  [403, "Not in your region", "fatal"],
])("HTTP %i, %s, is %s", async (status, error, reason) => {
  const { call } = await answered({ status, error });
  expect(await call()).toMatchObject({ reason, error: expect.stringContaining(`HTTP ${status}: ${error}.`) });
  expect(server.requests).toHaveLength(1);
});

test("Retry-After may be a date", async () => {
  const { call } = await answered({
    status: 503,
    headers: { "retry-after": new Date(Date.now() + 600_000).toUTCString() },
  });
  expect(await call()).toMatchObject({ retryAfterMs: expect.closeTo(600_000, -5) });
});

test("a redirect is not followed", async () => {
  const { call } = await answered({ status: 307, headers: { location: `${server.url}/chat/completions` } });
  expect(await call()).toMatchObject({ reason: "fatal", error: expect.stringContaining("redirect") });
  expect(server.requests).toHaveLength(1);
});

test("no part of an echoed key survives in an error", async () => {
  const { call } = await answered({
    status: 400,
    error: `Got ${MODEL_SERVER_KEY}, or ${MODEL_SERVER_KEY.slice(0, 12)}***`,
  });
  expect(await call()).toMatchObject({ error: "mock/model answered HTTP 400: Got [redacted], or [redacted]***." });
});

test("a stream that goes silent is cut off, and what it used is reported", async () => {
  const { call } = await answered(
    { text: "Half", usage: { input: 7, output: 1 }, stall: true },
    { stallTimeoutSeconds: 0.5 },
  );
  expect(await call()).toMatchObject({
    reason: "transient",
    error: expect.stringContaining("stalled"),
    usage: { input: 7 },
  });
  await server.waitFor((request) => request.aborted);
});

test("a server that never answers has stalled", async () => {
  const { call } = await answered("", { stallTimeoutSeconds: 0.1 });
  server.script = () => new Promise(() => {});
  expect(await call()).toMatchObject({ reason: "transient", error: expect.stringContaining("stalled") });
});

test("keep-alives alone do not hold a call open for ever", async () => {
  const pinger = createServer((_, response) => {
    const timer = setInterval(() => response.write(": ping\n\n"), 5);
    response.once("close", () => clearInterval(timer));
  });
  await new Promise<void>((resolve) => pinger.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void pinger.close());
  const baseUrl = `http://127.0.0.1:${(pinger.address() as AddressInfo).port}`;
  const { call } = await setUp({ models: { providers: { mock: { baseUrl } }, stallTimeoutSeconds: 0.1 } });
  expect(await call()).toMatchObject({ reason: "transient", error: expect.stringContaining("stalled") });
});

test("a broken stream is transient, and half a reply is not a reply", async () => {
  const { call } = await answered({ text: "Half", drop: true });
  expect(await call()).toMatchObject({ type: "failed", reason: "transient" });
});

test("a server that is down is named", async () => {
  const gone = await startModelServer(() => "");
  await gone.close();
  const { call } = await setUp({ models: { providers: gone.providers } });
  expect(await call()).toMatchObject({
    reason: "transient",
    error: expect.stringContaining(`${new URL(gone.url).origin} (ECONNREFUSED)`),
  });
});

test("an abort before any answer closes the request", async () => {
  const { call } = await answered("");
  const abort = new AbortController();
  server.script = () => new Promise(() => abort.abort());
  expect(await call({ signal: abort.signal })).toMatchObject({ reason: "aborted" });
  await server.waitFor((request) => request.aborted);
  expect(await call({ signal: abort.signal })).toMatchObject({ reason: "aborted" });
  expect(server.requests).toHaveLength(1);
});

test("cost counts cached tokens, and is absent without a price", async () => {
  const { call } = await answered({ text: "ok", usage: { input: 1000, output: 100, cacheRead: 10_000 } });
  const tokens = { input: 1000, output: 100, cacheRead: 10_000, cacheWrite: 0 };
  expect((await call()).usage).toEqual({ ...tokens, costUsd: expect.closeTo(0.003 + 0.0015 + 0.003, 8) });
  expect((await call({ model: "mock/unpriced" })).usage).toStrictEqual(tokens);
});

test("a price of -1, which routers list where it varies, leaves the catalogue's price in force", async () => {
  server.script = () => ({ text: "ok", usage: { input: 1000, output: 100 } });
  const costWith = async (cost?: object) => {
    const openai = { baseUrl: server.url, models: [{ id: "gpt-4o", cost }] };
    const { call } = await setUp({ models: { providers: { openai } } });
    return (await call({ model: "openai/gpt-4o" })).usage?.costUsd;
  };
  const listed = await costWith();
  expect(listed).toBeGreaterThan(0);
  expect(await costWith({ input: -1, output: -1 })).toBe(listed);
});

test("each thinking level reaches a model that the config says nothing about", async () => {
  const { call } = await answered("ok");
  for (const thinking of [undefined, "off", "minimal", "low", "xhigh"] as const) await call({ thinking });
  expect(server.requests.map(({ body }) => body.reasoning_effort)).toEqual([
    undefined,
    undefined,
    "minimal",
    "low",
    "xhigh",
  ]);
});

test("a long prompt does not shrink the room for the reply", async () => {
  server.script = () => "ok";
  const models = [
    { id: "model", contextWindow: 8192, maxTokens: 8192 },
    { id: "uncapped", contextWindow: 8192 },
  ];
  const { call } = await setUp({ models: { providers: { mock: { baseUrl: server.url, models } } } });
  for (const model of ["mock/model", "mock/uncapped"]) await call({ model, messages: [user("word ".repeat(6000))] });
  expect(server.requests.map(({ body }) => body.max_tokens)).toEqual([2048, 2048]);
});

test("tool calls get distinct ids, and broken arguments are marked", async () => {
  const { call } = await answered({
    toolCalls: [
      { name: "a", id: "" },
      { name: "b", id: "", arguments: '{"path": "x' },
    ],
  });
  expect(await call()).toMatchObject({
    content: [
      { id: expect.stringMatching(/^call_\w{16}$/), arguments: {} },
      { id: expect.stringMatching(/^call_\w{16}$/), arguments: { _unparsed: expect.any(String) } },
    ],
  });
});

test("ollama needs no config and is sent no key", async () => {
  server.script = () => "ok";
  const { call } = await setUp({}, { OLLAMA_HOST: new URL(server.url).host });
  expect(await call({ model: "ollama/qwen3:8b" })).toMatchObject({ type: "reply" });
  expect(server.requests[0]).toMatchObject({ model: "qwen3:8b", authorization: undefined });
});

test("the scripted server refuses a tool call that has no result", async () => {
  const { call } = await answered({ toolCalls: [{ name: "a" }] });
  const messages = [user("go"), assistant(await call(), "mock/model"), user("and?")];
  expect(await call({ messages })).toMatchObject({ reason: "fatal" });
  expect(server.faults).toEqual([expect.stringContaining("has no result")]);
});
