import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { type Models, textOf } from "@herdcall/node";
import { resultText } from "@herdcall/node/adapters/tools/mcp/result";
import { portableSchema } from "@herdcall/node/adapters/tools/mcp/schema";
import { startNode } from "@herdcall/node/app/start-node";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { expect, onTestFinished, test } from "vitest";
import { behindProxy, startProxy } from "../chat/stubs/proxy.ts";
import { serve } from "../chat/stubs/server.ts";
import { CONFIG, newSession, startCluster } from "../sdk/harness.ts";
import { createServer, tool } from "./mcp-stub.ts";
import { setUp } from "./setup.ts";

async function startServer(pages: unknown[][], legacy: "stateless" | "reject" = "stateless", instructions?: string) {
  const handler = createMcpHandler(() => createServer(pages, instructions), { legacy });
  const server = createHttpServer((request, response) => {
    void text(request).then(async (body) => {
      const init = {
        method: request.method,
        headers: request.headers as Record<string, string>,
        body: body || undefined,
      };
      const answer = await handler.fetch(new Request(`http://127.0.0.1${request.url}`, init));
      response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp` };
}

async function open(servers: object, rest = {}, env = {}) {
  const setup = await setUp({ config: { mcp: { servers }, ...rest }, env });
  const tools = (await setup.workspaces.tools("main")).filter(({ name }) => name.includes("__"));
  return { ...setup, tools, offered: tools.map(({ name }) => name) };
}

const string = { type: "string" };
const object = (properties: object, rest = {}) => ({ type: "object", properties, ...rest });
const anything = object({}, { additionalProperties: true });

test.each<[string, unknown, object]>([
  ["no schema", undefined, object({})],
  ["no type", { properties: { a: string } }, object({ a: string })],
  [
    "a root choice",
    {
      oneOf: [
        object({ k: { const: 1 }, a: string }, { required: ["k", "a"] }),
        object({ k: { const: 2 } }, { required: ["k"] }),
      ],
    },
    object(
      { k: { anyOf: [{ const: 1 }, { const: 2 }] }, a: string },
      { required: ["k"], description: "Give one of these sets of arguments: {k, a} or {k}." },
    ),
  ],
  [
    "a root allOf",
    { allOf: [object({ a: string }, { required: ["a"] }), object({ b: string })] },
    object({ a: string, b: string }, { required: ["a"] }),
  ],
  ["a root $ref", { $ref: "#/$defs/a~1b", $defs: { "a/b": object({ a: string }) } }, object({ a: string })],
  ["recursion", object({ next: { $ref: "#" } }), object({ next: anything })],
  ["a $ref to nowhere", object({ a: { $ref: "other.json" } }), object({ a: {} })],
  ["an array with no items", object({ a: { type: "array" } }), object({ a: { type: "array", items: {} } })],
  [
    "a tuple",
    object({ a: { type: "array", items: [string, string] } }),
    object({ a: { type: "array", items: string } }),
  ],
  ["boolean schemas", object({ a: true, b: false }), object({ a: {} })],
  [
    "older drafts and Python's types",
    object({ a: { type: "int", required: true, exclusiveMinimum: true } }),
    object({ a: { type: "integer" } }, { required: ["a"] }),
  ],
  [
    "a lookahead",
    object({ a: { ...string, pattern: "^(?!x)$" } }),
    object({ a: { ...string, description: "Must match ^(?!x)$" } }),
  ],
])("a schema with %s is adapted", (_, written, schema) => {
  expect(portableSchema(written)).toEqual({ schema, changes: expect.arrayContaining([expect.any(String)]) });
});

test("an ordinary schema is left as it is", () => {
  const tags = { type: "array", items: { ...string, enum: ["x"] }, maxItems: 3, description: "Tags" };
  const schema = object(
    { tags, id: { anyOf: [{ ...string, pattern: "^\\d+$" }, { type: "null" }], default: null } },
    { required: ["tags"], additionalProperties: false },
  );
  expect(portableSchema(schema)).toEqual({ schema, changes: [] });
});

test("deep, wide and self-multiplying schemas are cut to size", () => {
  const range = (length: number) => Array.from({ length }, (_, at) => at);
  const fan = (at: number) => object(Object.fromEntries(range(9).map((key) => [key, { $ref: `#/$defs/${at + 1}` }])));
  for (const written of [
    range(10_000).reduce<object>((inner) => object({ a: inner }), string),
    range(10_000).reduce<object>((inner) => ({ anyOf: [inner] }), object({})),
    { ...fan(0), $defs: range(30).map(fan) },
    object({ a: { ...string, enum: range(50_000).map(String) } }),
  ]) {
    const { schema, changes } = portableSchema(written);
    expect(JSON.stringify(schema).length).toBeLessThan(32_000);
    expect(changes).not.toEqual([]);
  }
});

const says = (said: string) => ({ type: "text", text: said });

test.each<[Record<string, unknown>, string]>([
  [{ content: [] }, "(no output)"],
  [{ content: [says("Found 1")], structuredContent: { id: 7 } }, 'Found 1\n{"id":7}'],
  [{ content: [says('{ "id": 7 }')], structuredContent: { id: 7 } }, '{ "id": 7 }'],
  [{ content: [says("hi")], structuredContent: { result: "hi" } }, "hi"],
  [
    { content: [{ type: "audio", mimeType: "audio/wav", data: "" }, { type: "image" }] },
    "[audio/wav omitted]\n[image omitted]",
  ],
  [
    { content: [{ type: "resource_link", uri: "a:b", name: "B", description: "The plan" }] },
    "[Resource a:b] B The plan",
  ],
  [
    { content: [{ type: "resource", resource: { uri: "a:b", mimeType: "text/csv", blob: btoa("1,2") } }] },
    "[Resource a:b]\n1,2",
  ],
  [{ content: [{ type: "resource", resource: { uri: "a:b", blob: "AA==" } }] }, "[Binary resource a:b omitted]"],
  [{ toolResult: 3 }, '{"toolResult":3}'],
])("the result %j reads %j", (result, expected) => {
  expect(resultText(result)).toBe(expected);
});

test.each(["stateless", "reject"] as const)(
  "a faulty tool costs only itself, with old revisions set to %s",
  async (legacy) => {
    const pages = [
      [
        tool("good"),
        tool("choice", { inputSchema: { anyOf: [object({ "filter[a]": string })] } }),
        { description: "no name" },
      ],
      [
        tool("good"),
        tool("text", { inputSchema: string }),
        tool("output", { outputSchema: { type: "object", $ref: "#/no" }, description: null }),
      ],
    ];
    const { tools, offered, run, warnings } = await open({ s: await startServer(pages, legacy, "Ask first.") });
    expect(offered).toEqual(["s__choice", "s__good", "s__output"]);
    expect(warnings.flatMap((fields) => ("tool" in fields ? [fields.tool] : []))).toEqual([
      "choice",
      "number 3",
      "good",
      "text",
    ]);
    expect(tools.map(({ description }) => description.includes("Ask first."))).toEqual([true, false, false]);
    const [argument = ""] = Object.keys(tools[0]!.parameters.properties as object);
    expect(argument).toMatch(/^\w+$/);
    expect(await run("s__choice", { [argument]: "x" })).toBe('choice {"filter[a]":"x"}');
    expect(await run("s__output")).toBe("output {}");
  },
);

test("a server that breaks the protocol loses neither its first page nor its result", async () => {
  await using server = await serve(({ body }) => {
    const { id, method, params } = JSON.parse(body || "{}");
    const result = {
      initialize: {
        protocolVersion: "2025-06-18",
        capabilities: { tools: {} },
        serverInfo: { name: "s", version: "1" },
      },
      "tools/list": { tools: params?.cursor ? [] : [tool("odd")], nextCursor: "again" },
      "tools/call": {
        content: [says("kept"), { type: "video" }],
        structuredContent: null,
        isError: params?.arguments?.fail,
      },
    }[method as string];
    return result ? { json: { jsonrpc: "2.0", id, result } } : { status: body ? 202 : 405 };
  });
  const { run, warnings } = await open({ s: { url: server.url } });
  expect(warnings).toContainEqual({ server: "s", cause: "Its pages do not end." });
  expect(await run("s__odd")).toBe('kept\n{"type":"video"}');
  await expect(run("s__odd", { fail: true })).rejects.toThrow("kept");
});

test("tools whose names collide are all callable, and policy binds them by any of their names", async () => {
  const long = `${"x".repeat(70)}_delete`;
  const servers = {
    "s.t": await startServer([[tool("own")]]),
    s_t: await startServer([[tool("a.b"), tool("a_b"), tool("own"), tool(long)]]),
  };
  const reached = async (rest = {}, toolFilter = {}) => {
    const { offered, run } = await open({ ...servers, s_t: { ...servers.s_t, toolFilter } }, rest);
    for (const name of offered) expect(name).toMatch(/^[\w-]{1,64}$/);
    return (await Promise.all(offered.map((name) => run(name)))).map((answer) => answer.split(" ")[0]);
  };
  expect(await reached()).toEqual(["own", "a.b", "a_b", "own", long]);
  expect(await reached({ tools: { deny: ["s_t__a.b", "*_delete", "s.t__own"] } })).toEqual([]);
  expect(await reached({ tools: { allow: ["s_t__a_b"] } })).toEqual(["a_b"]);
  expect(await reached({}, { include: ["a.b", "*_DELETE"] })).toEqual(["own", "a.b", long]);
  expect(await reached({}, { exclude: ["a.b", "x*"] })).toEqual(["own", "a_b", "own"]);
});

test("a renamed tool that is denied to sub-agents by its own name stays with the root", async () => {
  const servers = { s: await startServer([[tool(`${"x".repeat(70)}_delete`)]]) };
  const cluster = await startCluster();
  onTestFinished(() => cluster.close());
  const offered: Record<string, number> = {};
  const call: Models["call"] = async ({ messages, tools }) => {
    offered[textOf(messages[0]!).includes("child") ? "child" : "root"] ??= tools.filter(({ name }) =>
      name.startsWith("s__"),
    ).length;
    const usage = { input: 1, output: 1, cacheRead: 0, cacheWrite: 0 };
    return { type: "reply", content: [{ type: "text", text: "done" }], usage, stopReason: "stop" };
  };
  const config = { ...CONFIG, mcp: { servers }, tools: { subagents: { tools: { deny: ["*_delete"] } } } };
  const node = await startNode({ nats: cluster.nats.url, stateDir: cluster.stateDir, config, models: { call } });
  onTestFinished(() => node.close({ drainMs: 0 }));
  const { sessions } = node;
  await sessions.message(newSession(), "hello");
  await sessions.spawn(newSession(), { task: "child", notify: "none" });
  await expect.poll(() => offered, { timeout: 20_000 }).toEqual({ root: 1, child: 0 });
});

test("too many tools are cut after policy, and not from a small server", async () => {
  const servers = {
    big: await startServer([Array.from({ length: 300 }, (_, at) => tool(`t${at}`))]),
    small: await startServer([[tool("one")]]),
  };
  const { offered, warnings } = await open(servers, { tools: { subagents: { allow: ["big__t98"] } } });
  expect(offered).toHaveLength(113);
  expect(offered).toEqual(expect.arrayContaining(["small__one", "big__t98"]));
  expect(warnings).toContainEqual(expect.objectContaining({ count: 188 }));
  expect((await open(servers, { tools: { allow: ["big__t99"] } })).offered).toEqual(["big__t99"]);
});

test("a stdio server with only the newest revision works", async () => {
  const { run } = await open({ s: { command: process.execPath, args: [join(import.meta.dirname, "mcp-stub.ts")] } });
  expect(await run("s__ping")).toBe("ping {}");
});

test("a server is reached through the proxy", async () => {
  await using proxy = await startProxy();
  const { url } = await startServer([[tool("ping")]]);
  const { run } = await open({ s: { url: behindProxy(url) } }, {}, { HTTPS_PROXY: proxy.url });
  expect(await run("s__ping")).toBe("ping {}");
});
