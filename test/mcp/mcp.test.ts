import { once } from "node:events";
import { request } from "node:http";
import { fileURLToPath } from "node:url";
import { serveHttp } from "@herdcall/node/fronts/http/index";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { newSession, startCluster, TOKEN } from "../sdk/harness.ts";

const cluster = await startCluster();
const node = await cluster.addNode({ http: { port: 0, token: TOKEN } });
afterAll(cluster.close);

const CLI = fileURLToPath(import.meta.resolve("@herdcall/node/cli/main"));

function overHttp(session: string, path = "/mcp", token = TOKEN) {
  const url = new URL(`${path}?session=${session}`, node.http!.url);
  return new StreamableHTTPClientTransport(url, { requestInit: { headers: { authorization: `Bearer ${token}` } } });
}

function overStdio(session: string) {
  const args = [CLI, "mcp", "--nats", cluster.nats.url, "--state-dir", cluster.stateDir, "--session", session];
  return new StdioClientTransport({ command: process.execPath, args, cwd: cluster.stateDir });
}

async function open(transport: Parameters<Client["connect"]>[0], options?: object) {
  const client = new Client({ name: "test", version: "1.0.0" }, options);
  onTestFinished(() => client.close());
  await client.connect(transport);
  async function call(name: string, args: Record<string, unknown> = {}): Promise<any> {
    const { content, structuredContent, isError } = await client.callTool({ name, arguments: args });
    if (isError) throw new Error(JSON.stringify(content));
    return structuredContent;
  }
  return { client, call };
}

test.each([
  ["stdio", overStdio],
  ["http", overHttp],
])("over %s, a run outlives the client that spawned it", async (name, transport) => {
  const session = newSession();
  const first = await open(transport(session));
  const { runId } = await first.call("spawn", { task: `hold ${name}`, label: "survivor" });
  await cluster.held(name);
  expect(await first.call("wait", { runId, timeoutSeconds: 0.01 })).toEqual({ runId, state: "running" });
  await first.client.close();

  const second = await open(transport(session));
  expect((await second.call("list")).runs).toMatchObject([{ runId, label: "survivor", state: "running" }]);
  cluster.release(name);
  const outcome = await second.call("wait", { runId: "survivor" });
  expect(outcome).toMatchObject({ runId, status: "success", result: expect.stringContaining(`hold ${name}`) });
});

describe.each(["legacy", "auto"])("with %s version negotiation", (mode) => {
  const options = { versionNegotiation: { mode } };

  test("there are six tools, and none sets metadata", async () => {
    const { client, call } = await open(overHttp(newSession(), "/v1/mcp"), options);
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(["spawn", "wait", "list", "history", "send", "stop"]);
    await expect(call("spawn", { task: "t", metadata: { customer: "other" } })).rejects.toThrow("metadata");
  });

  test("history, send and stop act on a run", async () => {
    const { call } = await open(overHttp(newSession()), options);
    const { runId } = await call("spawn", { task: 'call ls {"path":"."}' });
    await call("wait", { runId });
    const roles = async (args: object) =>
      (await call("history", { runId, ...args })).messages.map(({ role }: any) => role);
    expect(await roles({})).toEqual(["user", "assistant"]);
    expect(await roles({ includeTools: true, limit: 3 })).toEqual(["toolCall", "toolResult", "assistant"]);

    const next = await call("send", { runId, message: `hold ${mode}` });
    expect((await call("stop", { runId: "all" })).stopped).toMatchObject([{ runId: next.runId }]);
    expect(await call("wait", { runId: next.runId })).toMatchObject({ status: "error", stopped: true });
  });
});

test("a refusal is an error result", async () => {
  const { call } = await open(overHttp(newSession()));
  await expect(call("spawn", { task: " " })).rejects.toThrow("task");
  await expect(call("spawn", { task: "t", agentId: "stranger" })).rejects.toThrow("allowAgents");
});

test("the tools do not reach another session's runs", async () => {
  const { runId } = await node.spawn("hold foreign", { sessionKey: newSession() });
  const { call } = await open(overHttp(newSession()));
  for (const tool of ["wait", "history", "stop"]) await expect(call(tool, { runId })).rejects.toThrow();
  await expect(call("send", { runId, message: "hello" })).rejects.toThrow();
  expect((await node.sessions.run(runId)).state).not.toBe("ended");
});

test.each(["/mcp", "/v1/mcp"])("%s needs the token", async (path) => {
  await expect(open(overHttp(newSession(), path, "wrong"))).rejects.toThrow(/401|unauthorized/i);
});

test("a long reply can be read to its end", async () => {
  const { call } = await open(overHttp(newSession()));
  const task = `${"😀a".repeat(12_000)} the end`;
  const { runId } = await call("spawn", { task });
  await call("wait", { runId });
  let whole = "";
  for (let offset: number | undefined = 0; offset !== undefined;) {
    const [{ text }] = (await call("history", { runId, limit: 1, offset })).messages;
    const [rest = "", next] = /… \(\d+ more characters: ask with offset (\d+)\)$/.exec(text) ?? [];
    whole += text.slice(0, text.length - rest.length);
    offset = next === undefined ? undefined : Number(next);
  }
  expect(whole).toContain(task);
});

test.each<[string, Record<string, string>, number]>([
  ["127.0.0.1", { host: "localhost:7400", origin: "http://localhost:6274" }, 200],
  ["127.0.0.1", { host: "[::1]:7400", origin: "vscode-file://vscode-app" }, 200],
  ["127.0.0.1", { host: "rebound.example:7400" }, 403],
  ["127.0.0.1", { host: "localhost.rebound.example" }, 403],
  ["127.0.0.1", { origin: "https://page.example" }, 403],
  ["127.0.0.1", { origin: "null" }, 403],
  ["127.0.0.1", { host: "rebound.example", origin: "http://rebound.example", "x-forwarded-for": "10.0.0.1" }, 403],
  ["127.0.0.1", { host: "herd.example", "x-forwarded-for": "10.0.0.1" }, 200],
  ["127.0.0.1", { host: "herd.example", origin: "https://herd.example", "x-forwarded-proto": "https" }, 200],
  ["127.0.0.1", { host: "Listed.example:8080", origin: "https://app.example" }, 200],
  ["0.0.0.0", { host: "gateway.default.svc:7400" }, 200],
  ["0.0.0.0", { host: "rebound.example:7400", origin: "http://rebound.example:7400" }, 403],
])("a node on %s answers the headers %j with %i", async (host, given, status) => {
  const env = { HERDCALL_ALLOWED_HOSTS: "listed.example, https://app.example" };
  const context: any = { ...node, config: { ...(node as any).config, env } };
  const server = await serveHttp(context, { host, port: 0, token: TOKEN });
  onTestFinished(() => server.close());
  const accept = "application/json, text/event-stream";
  const headers = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json", accept, ...given };
  for (const path of ["/mcp", "/v1/mcp"]) {
    const sent = request(`http://127.0.0.1:${new URL(server.url).port}${path}`, { method: "POST", headers });
    const [response] = await once(sent.end(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" })), "response");
    expect(response.resume().statusCode).toBe(status);
  }
});
