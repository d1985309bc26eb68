import { mkdirSync, writeFileSync } from "node:fs";
import { createServer, request as forward, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { Readable } from "node:stream";
import { LLMock } from "@copilotkit/aimock";
import type { ModelReport } from "@herdcall/node/adapters/models/check/index";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { cleanUpCli, type CliOptions, runCli, tempDir, writeConfig } from "../support/cli.ts";
import {
  MODEL_SERVER_KEY,
  type ModelScript,
  type ModelServerRequest,
  type ScriptedReply,
  startModelServer,
} from "../support/model-server.ts";
import { freePorts } from "../support/nats.ts";

afterAll(cleanUpCli);

const CALL = { name: "open_locker", arguments: { number: 7 } };
const COST = { input: 3, output: 20, cacheRead: 0.3 };

function wellBehaved({ tools, toolResults }: ModelServerRequest): Exclude<ScriptedReply, string> {
  if (toolResults[0]) return { text: toolResults[0], usage: { input: 100, cacheRead: 2000 } };
  return tools.length > 0 ? { toolCalls: [CALL] } : { text: "Hello." };
}

async function serve(script: ModelScript) {
  const server = await startModelServer(script);
  onTestFinished(() => server.close());
  return server;
}

async function listen(server: Server): Promise<string> {
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
}

/** A config whose one agent uses all of these models. */
function using(providers: Record<string, { models: { id: string }[] }>): object {
  const [primary, ...fallbacks] = Object.entries(providers).flatMap(([name, { models }]) =>
    models.map(({ id }) => `${name}/${id}`),
  );
  return { models: { providers }, agents: { defaults: { model: { primary, fallbacks } } } };
}

function provider(baseUrl: string, ids: readonly string[], model: object = { contextWindow: 32_000, cost: COST }) {
  return { baseUrl, apiKey: MODEL_SERVER_KEY, models: ids.map((id) => ({ id, ...model })) };
}

async function check(config: object, args: readonly string[] = [], options?: CliOptions) {
  const result = await runCli(["models", "check", ...args, "--json", "--config", writeConfig(config)], options);
  const lines = result.stdout.split("\n").filter(Boolean);
  const reports = lines.map((line): ModelReport => JSON.parse(line)).sort((a, b) => a.model.localeCompare(b.model));
  return { ...result, reports };
}

/** All that was not plainly ok, on one line each. */
const troubles = ({ checks }: ModelReport): string[] =>
  checks
    .filter(({ status }) => status === "failed" || status === "warning")
    .map(({ status, name, detail }) => `${status} ${name}: ${detail}`);

describe("models check", () => {
  test("prints what worked, the window, the usage and the cost, and starts no server", async () => {
    const server = await serve(wellBehaved);
    const config = writeConfig(using({ mock: provider(server.url, ["good"]) }));
    const env = { HERDCALL_NATS_SERVER: join(tempDir(), "missing") };
    const { code, stdout } = await runCli(["models", "check", "--config", config], { env });
    expect(stdout.replaceAll(/\d+\.\d s/g, "… s").split("\n")).toEqual([
      "mock/good, for main",
      "  ok  text         Answered in … s.",
      "  ok  tool call    Called the tool in … s.",
      "  ok  tool result  Used the result in … s.",
      "  ok  cache        2000 of 2100 prompt tokens came from the cache.",
      "  ok  usage        Reported: 2330 tokens. They cost $0.0021.",
      "  ok  window       32000 tokens, from the config.",
      "",
      "1 of 1 model passed. The calls cost $0.0021.",
      "",
    ]);
    expect(code).toBe(0);
    const [, first, second] = server.requests;
    expect(server.requests).toHaveLength(3);
    expect([second?.system, second?.body.tools]).toEqual([first?.system, first?.body.tools]);
  });

  test("says what is wrong with each model that misbehaves, and the remedy", async () => {
    const afterTool = (reply: ScriptedReply) => (request: ModelServerRequest) =>
      request.toolResults.length > 0 ? reply : wellBehaved(request);
    const withTools = (reply: ScriptedReply) => (request: ModelServerRequest) =>
      request.tools.length > 0 ? reply : wellBehaved(request);
    const cases: Record<string, [ModelScript, RegExp]> = {
      blank: [() => " \n", /^failed text: .*blank.*chat template/],
      "only-thinks": [() => "<think>Hm.</think>", /^failed text: .*chat template/],
      "only-markup": [() => '<tool_call>{"name": "greet"}</tool_call>', /^failed text: .*--jinja/],
      "wrong-key": [() => ({ status: 401 }), /^failed text: .*401.*models\.providers\.mock\.apiKey/],
      overloaded: [() => ({ status: 503 }), /^failed text: .*503/],
      unknown: [() => ({ status: 404 }), /^failed text: .*404.*model's name/],
      "never-calls": [() => "It holds a lantern.", /^failed tool call: It did not call.*--jinja/],
      "refuses-tools": [withTools({ status: 400, error: "no tools here" }), /^failed tool call: .*no tools here/],
      "wrong-tool": [withTools({ toolCalls: [{ ...CALL, name: "other" }] }), /^failed tool call: .*wrong name/],
      "broken-call": [withTools({ toolCalls: [{ ...CALL, arguments: "{seven" }] }), /^failed tool call: .*arguments/],
      "calls-for-ever": [withTools({ toolCalls: [CALL] }), /^failed tool result: It called a tool/],
      "ignores-result": [afterTool("It holds a hat."), /^failed tool result: .*did not use/],
      "refuses-result": [afterTool({ status: 400, error: "bad role" }), /^failed tool result: .*bad role/],
    };
    const server = await serve((request) => (cases[request.model]?.[0] ?? wellBehaved)(request));
    const { code, reports } = await check(using({ mock: provider(server.url, [...Object.keys(cases), "good"]) }));

    const failures = reports.map((report) => [
      report.model,
      troubles(report).filter((line) => line.startsWith("fail")),
    ]);
    const expected = Object.entries(cases).map(([id, [, pattern]]) => [`mock/${id}`, [expect.stringMatching(pattern)]]);
    expect(Object.fromEntries(failures)).toEqual({ ...Object.fromEntries(expected), "mock/good": [] });
    expect(reports.filter(({ ok }) => ok).map(({ model }) => model)).toEqual(["mock/good"]);
    expect(code).toBe(1);
  });

  test("passes a model whose server drops a connection now and then", async () => {
    const server = await serve((request) => (request.index % 2 === 0 ? { drop: true } : wellBehaved(request)));
    const { code, reports } = await check(using({ mock: provider(server.url, ["good"]) }));
    expect({ code, troubles: reports.flatMap(troubles) }).toEqual({ code: 0, troubles: [] });
  });

  test("only warns of a cache miss, of no usage and of an assumed window", async () => {
    const server = await serve((request) => ({
      ...wellBehaved(request),
      usage: request.model === "silent" ? { input: 0, output: 0 } : { input: 2400, cacheRead: 3 },
    }));
    const { code, reports } = await check(
      using({ known: provider(server.url, ["silent"]), unknown: provider(server.url, ["uncached"], {}) }),
    );
    expect(reports.map(troubles)).toEqual([
      [expect.stringMatching(/^warning cache: Unknown/), expect.stringMatching(/^warning usage: Not reported/)],
      [
        expect.stringMatching(/^warning cache: 3 of 2403/),
        expect.stringMatching(/^warning window: 128000 tokens are assumed. Set .*contextWindow/),
      ],
    ]);
    expect(reports.map(({ costUsd }) => costUsd)).toEqual([undefined, undefined]);
    expect(code).toBe(0);
  });

  test("ends against servers that are down, that hang, and that write for ever", async () => {
    const hanging = await serve(({ model, signal }) =>
      model === "mid-reply"
        ? { text: "Hel", stall: true }
        : new Promise((resolve) => signal.addEventListener("abort", () => resolve(""))),
    );
    const endless = createServer((request, response) => {
      if (!request.url?.endsWith("/chat/completions")) return void response.writeHead(404).end();
      const event = `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: " la".repeat(100) } }] })}\n\n`;
      response.writeHead(200, { "content-type": "text/event-stream" });
      new Readable({
        read() {
          setImmediate(() => this.push(event));
        },
      }).pipe(response);
    });
    const endlessUrl = await listen(endless);
    const [closedPort] = await freePorts(1);

    const [slow, fast] = await Promise.all([
      check(using({ hangs: provider(hanging.url, ["at-once", "mid-reply"]) }), ["--timeout", "0.5"]),
      check(
        using({
          down: provider(`http://127.0.0.1:${closedPort}/v1`, ["model"]),
          endless: provider(endlessUrl, ["model"]),
        }),
      ),
    ]);
    expect([...slow.reports, ...fast.reports].map(troubles)).toEqual([
      [expect.stringMatching(/^failed text: .*within 0.5 s.*--timeout/)],
      [expect.stringMatching(/^failed text: .*within 0.5 s.*--timeout/)],
      [expect.stringMatching(/^failed text: Cannot reach down/)],
      [expect.stringMatching(/^failed text: The reply ran on/)],
    ]);
    expect([slow.code, fast.code]).toEqual([1, 1]);
    expect(fast.stdout.length).toBeLessThan(3000);
  });

  test.for([{ args: [] }, { args: ["--json"] }])(
    "$args: prints no key or control character from a server",
    async ({ args }) => {
      const dirty = `\u001b[2J\u009b31m\u0007\r\n${MODEL_SERVER_KEY} ${"long ".repeat(10_000)}`;
      const server = await serve((request) => {
        if (request.model === "error") return { status: 400, error: `Refused ${dirty}` };
        return request.tools.length > 0 ? { toolCalls: [{ name: dirty, arguments: { dirty } }] } : dirty.slice(0, 100);
      });
      const config = writeConfig(using({ mock: provider(server.url, ["error", "echo"]) }));
      const { stdout, stderr } = await runCli(["models", "check", "--config", config, ...args]);
      expect(stdout).toContain("Refused");
      expect(stdout + stderr).not.toContain(MODEL_SERVER_KEY);
      expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]/u);
      expect(stdout.length).toBeLessThan(3000);
    },
  );

  test("pads the prompt to the providers' shortest cached prefix, as far as the window and the price allow", async () => {
    const server = await serve(wellBehaved);
    const models = [
      { id: "roomy", contextWindow: 200_000, cost: COST },
      { id: "small", contextWindow: 4096 },
      { id: "unknown" },
      { id: "dear", contextWindow: 200_000, cost: { input: 40, output: 40 } },
    ];
    await check(using({ mock: { ...provider(server.url, []), models } }));
    const sizes = (id: string) => {
      const { system, body } = server.requests.findLast(({ model }) => model === id)!;
      const words = system.split(" ").length;
      return { words, withReply: words + Number(body.max_tokens) };
    };
    expect(sizes("roomy").words).toBeGreaterThan(4096);
    for (const id of ["small", "unknown"]) {
      expect(sizes(id).words).toBeGreaterThan(2048);
      expect(sizes(id).withReply).toBeLessThan(3600);
    }
    expect(sizes("dear").words).toBeGreaterThan(1024);
    expect(sizes("dear").words).toBeLessThan(1250);
  });

  test("asks a local server for its window, and warns when the config says more", async () => {
    const model = await serve(wellBehaved);
    const local = createServer((incoming, response) => {
      if (incoming.url?.startsWith("/props")) {
        return void response.end(JSON.stringify({ default_generation_settings: { n_ctx: 8192 } }));
      }
      const { method, headers, url = "" } = incoming;
      const relayed = forward(new URL(url, model.url), { method, headers }, (answer) => {
        answer.pipe(response.writeHead(answer.statusCode ?? 500, answer.headers));
      });
      incoming.pipe(relayed);
    });
    const models = [{ id: "larger", contextWindow: 32_000 }, { id: "smaller", contextWindow: 6000 }, { id: "unset" }];
    const { code, reports } = await check(using({ local: { ...provider(await listen(local), []), models } }));
    expect(reports.map((report) => [report.window, ...troubles(report)])).toEqual([
      [{ tokens: 8192, source: "server" }, expect.stringMatching(/^warning window: .*The config says 32000/)],
      [{ tokens: 6000, source: "config" }],
      [{ tokens: 8192, source: "server" }],
    ]);
    expect(code).toBe(0);
  });

  test("takes a built-in model's window and price from the catalogue", async () => {
    const server = await serve(wellBehaved);
    const env = { GROQ_BASE_URL: server.url, GROQ_API_KEY: MODEL_SERVER_KEY };
    const { reports } = await check({}, [], { env });
    expect(reports).toMatchObject([{ ok: true, window: { source: "catalogue" }, costUsd: expect.any(Number) }]);
  });

  test("passes over all four wire formats", async () => {
    const mock = new LLMock({ port: 0 });
    const usage = {
      prompt_tokens: 1000,
      completion_tokens: 50,
      input_tokens: 1000,
      output_tokens: 50,
      promptTokenCount: 1000,
      candidatesTokenCount: 50,
    };
    const toolCalls = [{ name: CALL.name, arguments: JSON.stringify(CALL.arguments) }];
    mock.on({ hasToolResult: true }, { content: "A lantern.", usage });
    // aimock's own finish reason for a Gemini tool call is one that Google does not define.
    mock.on({ userMessage: "locker", model: /google/ }, { toolCalls, usage, finishReason: "stop" });
    mock.on({ userMessage: "locker" }, { toolCalls, usage });
    mock.on({ userMessage: "hello" }, { content: "Hello.", usage });
    await mock.start();
    onTestFinished(() => mock.stop());

    const apis = ["anthropic-messages", "google-generative-ai", "openai-completions", "openai-responses"];
    const providers = apis.map((api) => [
      `via-${api}`,
      { api, ...provider(api.startsWith("google") ? mock.url : `${mock.url}/v1`, [api]) },
    ]);
    const { code, reports } = await check(using(Object.fromEntries(providers)));
    // aimock has no prompt cache.
    expect(reports.map(troubles)).toEqual(apis.map(() => [expect.stringMatching(/^warning cache: 0 of 1000/)]));
    expect(reports.map(({ totalTokens }) => totalTokens)).toEqual(apis.map(() => 3150));
    expect(code).toBe(0);
  });
});

describe("what models check calls", () => {
  async function setUp() {
    const server = await serve(wellBehaved);
    const agentDir = join(tempDir(), "agent");
    mkdirSync(agentDir);
    const profiles = { "mock:own": { type: "api_key", provider: "mock", key: "the-private-key" } };
    writeFileSync(join(agentDir, "auth-profiles.json"), JSON.stringify({ profiles }));
    const config = {
      models: { providers: { mock: provider(server.url, ["first", "spare", "child", "unused"]) } },
      agents: {
        defaults: { model: { primary: "mock/first", fallbacks: ["mock/spare"] }, subagents: { model: "mock/child" } },
        list: [
          { id: "main", default: true },
          { id: "twin" },
          { id: "private", agentDir, isolatedAuth: true, model: "mock/first", allowModels: ["mock/first"] },
        ],
      },
    };
    const called = () =>
      server.requests
        .filter(({ tools }) => tools.length === 0)
        .map(({ model, authorization }) => `${model} ${authorization?.endsWith(MODEL_SERVER_KEY) ? "shared" : "own"}`)
        .sort();
    return { config, called };
  }

  test.for([
    { args: [], calls: ["child shared", "first own", "first shared", "spare shared"] },
    { args: ["--agent", "Private"], calls: ["first own"] },
    { args: ["First"], calls: ["first own", "first shared"] },
    { args: ["mock/unused", "--agent", "private"], calls: ["unused own"] },
    { args: ["mock/unlisted"], calls: ["unlisted shared"] },
  ])("$args: each model once for each credential", async ({ args, calls }) => {
    const { config, called } = await setUp();
    expect((await check(config, args)).code).toBe(0);
    expect(called()).toEqual(calls);
  });

  test.for([
    { args: [], error: /has no model.*ANTHROPIC_API_KEY/ },
    { args: ["--agent", "nobody"], error: /No agent "nobody".*main/ },
    { args: ["--timeout", "0"], error: /above 0/ },
    { args: ["nowhere/model"], error: /models\.providers\.nowhere\.baseUrl/ },
  ])("$args: nothing, and it says why", async ({ args, error }) => {
    const { code, stdout, stderr } = await check({}, args);
    expect(stdout + stderr).toMatch(error);
    expect(code).toBe(1);
  });
});
