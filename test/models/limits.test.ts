import { once } from "node:events";
import { Readable } from "node:stream";
import type { ModelProgress } from "@herdcall/core";
import { findEndpoint } from "@herdcall/node/adapters/models/index";
import { askWindow } from "@herdcall/node/adapters/models/window";
import { expect, test } from "vitest";
import { type Answer, chat, chunk, DONE, type Raw, serve, sse, startRawServer } from "./raw-server.ts";
import { setUp, user } from "./setup.ts";

const NOT_FOUND = { status: 404, body: "" };

test.each([
  ["the default", {}, undefined, 32_000],
  ["the config's", { maxTokens: 50_000, contextWindow: 400_000 }, undefined, 50_000],
  ["a quarter of the window", { contextWindow: 4096 }, undefined, 1024],
  ["what the budget has left", {}, 300, 300],
])("the cap is %s", async (_, model, maxOutputTokens, cap) => {
  const { call, requests } = await serve(() => chat("Hi"), { model });
  await call({ maxOutputTokens });
  expect(requests[0]?.body.max_tokens).toBe(cap);
});

test("a cap too low for Anthropic's thinking drops it, with a note", async () => {
  const { call, requests } = await serve(() => sse({ type: "message_stop" }), { api: "anthropic-messages" });
  expect(await call({ thinking: "high", maxOutputTokens: 900 })).toMatchObject({
    note: expect.stringContaining("no room"),
  });
  expect(requests[0]?.body.thinking).toBeUndefined();
});

const CUT = { type: "reply", stopReason: "length" };
const REFUSED = { reason: "fatal", error: expect.stringContaining("far more") };

test.each([
  ["text", "", sse(chunk({ content: "word " })), CUT],
  ["reasoning", "", sse(chunk({ reasoning: "word ".repeat(100) })), CUT],
  ["arguments", "", sse(chunk({ tool_calls: [{ index: 0, function: { name: "read", arguments: "[[" } }] })), CUT],
  ["calls", "", sse(chunk({ tool_calls: [{ function: { name: "read", arguments: "{}" } }] })), CUT],
  ["empty pieces", "", sse(chunk({})), CUT],
  ["comments", sse(chunk({})), ": wait\n\n", CUT],
  [
    "signatures",
    "",
    sse(chunk({ reasoning_details: [{ type: "reasoning.encrypted", data: "x".repeat(2000) }] })),
    REFUSED,
  ],
  ["one event", 'data: {"choices":[{"delta":{"content":"', "word ", REFUSED],
  ["one body", '{"choices":[{"message":{"content":"', "word ", REFUSED],
])("a server that sends %s without end is cut off", async (_, start, piece, expected) => {
  let closed: Promise<unknown> | undefined;
  function* forEver() {
    yield start;
    for (;;) yield piece.repeat(1000);
  }
  const { call } = await serve(() => (response) => {
    closed = once(response, "close");
    Readable.from(forEver()).pipe(response);
  });
  const result = await call({ maxOutputTokens: 1000 });
  expect(result).toMatchObject(expected);
  expect(JSON.stringify(result).length).toBeLessThan(200_000);
  await closed;
});

test("progress counts all output, with the usage and its cost", async () => {
  const body = sse(
    chunk({ reasoning: "123", content: "45", tool_calls: [{ function: { name: "read", arguments: "{}" } }] }),
    {
      usage: { prompt_tokens: 1_000_000 },
    },
  );
  const { call } = await serve(() => (response) => response.write(body), { model: { cost: { input: 2, output: 1 } } });
  const abort = new AbortController();
  const seen: ModelProgress[] = [];
  const onProgress = (progress: ModelProgress) => {
    seen.push(progress);
    if (progress.usage) abort.abort();
  };
  expect(await call({ signal: abort.signal, onProgress })).toMatchObject({ reason: "aborted", usage: { costUsd: 2 } });
  expect(seen.at(-1)).toMatchObject({ outputChars: 7, usage: { input: 1_000_000, costUsd: 2 } });
});

test.each<Raw>([{ status: 500, body: "" }, '{"error":"No"}', sse({ error: "No" }), "<html>"])(
  "a request that was not accepted makes no progress: %j",
  async (response) => {
    const seen: ModelProgress[] = [];
    await (await serve(() => response)).call({ onProgress: (progress) => seen.push(progress) });
    expect(seen).toEqual([]);
  },
);

/** An Ollama that has yet to load its model. */
function ollama(window: number | undefined, promptTokens: number, shown: object = {}): Answer {
  let isLoaded = false;
  return (_, path) => {
    if (path === "/api/ps")
      return JSON.stringify({ models: isLoaded ? [{ model: "model:latest", context_length: window }] : [] });
    if (path === "/api/show") return JSON.stringify({ model_info: { "qwen3.context_length": 262_144 }, ...shown });
    isLoaded = true;
    if (path === "/api/generate") return "{}";
    return (
      sse({
        ...chunk({ content: "Hi" }, "stop"),
        system_fingerprint: "fp_ollama",
        usage: { prompt_tokens: promptTokens },
      }) + DONE
    );
  };
}

const words = (tokens: number) => ({ messages: [user("abc ".repeat(tokens))] });
const overflow = (input: number) => ({ reason: "overflow", contextWindow: 4096, usage: { input } });

// oxfmt-ignore
test.each([
  ["its window is the one it loads the model with", ollama(32_768, 9000), 9000, { type: "reply", contextWindow: 32_768 }, 8192],
  ["an old one runs the Modelfile's window", ollama(undefined, 100, { parameters: "top_k 20\nnum_ctx  8192" }), 10, { contextWindow: 8192 }, 2048],
  ["or else its default", ollama(undefined, 100), 10, { contextWindow: 4096 }, 1024],
  ["a cloud model has its whole window", ollama(undefined, 100, { remote_host: "https://ollama.example" }), 10, { contextWindow: 262_144 }, 32_000],
  ["a prompt that will not fit is not sent", ollama(4096, 0), 5000, { reason: "overflow", contextWindow: 4096 }, undefined],
  ["a prompt that fits is answered", ollama(4096, 3100), 3000, { type: "reply" }, 1024],
  ["a prompt cut to the window is an overflow", ollama(4096, 4096), 3000, overflow(4096), 1024],
  ["so is one cut to half", ollama(4096, 2050), 2800, overflow(2050), 1024],
  ["and one that lost messages", ollama(4096, 900), 3500, overflow(900), 1024],
])("Ollama: %s", async (_, answer, tokens, expected, cap) => {
  const { call, requests } = await serve(answer, { provider: "ollama", model: { contextWindow: 128_000 } });
  expect(await call(words(tokens))).toMatchObject(expected);
  expect(requests.find(({ path }) => path.startsWith("/v1"))?.body.max_tokens).toBe(cap);
});

test("an Ollama that the config calls one is sent no prompt that it would cut", async () => {
  const { call, requests } = await serve(ollama(4096, 900), { api: "ollama" });
  expect(await call(words(5000))).toMatchObject({ reason: "overflow", contextWindow: 4096 });
  expect(requests.filter(({ path }) => path.startsWith("/v1"))).toEqual([]);
});

test("an Ollama under another name and port is known by its first reply", async () => {
  const { call, requests } = await serve(ollama(4096, 900));
  expect(await call(words(5000))).toMatchObject({ reason: "overflow", contextWindow: 4096 });
  requests.length = 0;
  await call(words(5000));
  expect(requests.map(({ path }) => path)).toEqual(["/api/ps"]);
});

test.each([
  ["/props", { default_generation_settings: { n_ctx: 4096 } }, 4096],
  [
    "/v1/models",
    {
      data: [
        { id: "other", max_model_len: 1 },
        { id: "model", max_model_len: 8192 },
      ],
    },
    8192,
  ],
  ["/nowhere", {}, undefined],
])("the window is asked at %s", async (at, body, window) => {
  const { config, ref } = await serve((_, path) => (path.startsWith(at) ? JSON.stringify(body) : NOT_FOUND));
  expect(await askWindow(await findEndpoint(config, ref), { headers: {}, remedy: "" }, {})).toBe(window);
});

test("a call goes through the proxy, unless its server is on loopback", async () => {
  const proxy = await startRawServer(() => chat("by proxy"));
  const local = await startRawServer(() => chat("direct"));
  const providers = { far: { baseUrl: "http://models.invalid/v1" }, near: { baseUrl: local.origin } };
  const { call } = await setUp({ models: { providers } }, { HTTP_PROXY: proxy.origin });
  expect(await call({ model: "far/model" })).toMatchObject({ content: [{ text: "by proxy" }] });
  expect(await call({ model: "near/model" })).toMatchObject({ content: [{ text: "direct" }] });
  expect(proxy.requests.map(({ path }) => path)).toEqual(["http://models.invalid/v1/chat/completions"]);
});
