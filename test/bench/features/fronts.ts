// The same four operations, as each front offers them.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { RunLookup } from "@herdcall/protocol";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { binEnv } from "../support/bin.ts";
import { type Cluster, request } from "../support/cluster.ts";

/** One session. Each operation resolves to what the user is shown, which the cases check. */
export interface Conversation extends Partial<AsyncDisposable> {
  readonly sessionKey: string;
  /** Spawns, and waits for the result. */
  delegate(task: string): Promise<unknown>;
  list(): Promise<unknown>;
  /** The last child's transcript, as far as this front shows one. */
  history(childSessionKey: string): Promise<unknown>;
  stop(): Promise<unknown>;
}

/** Opens a new session. */
export type Front = (id: number) => Conversation | Promise<Conversation>;

export const sdkFront =
  ({ client }: Cluster): Front =>
  (id) => {
    const sessionKey = `agent:main:${id}`;
    return {
      sessionKey,
      delegate: async (task) => (await client.spawn(task, { sessionKey })).result(),
      list: () => client.sessions.list(sessionKey),
      history: (child) => client.sessions.history(child),
      stop: () => client.stop({ sessionKey }),
    };
  };

export const httpFront =
  ({ node }: Cluster): Front =>
  (id) => {
    const sessionKey = `agent:main:${id}`;
    return {
      sessionKey,
      async delegate(task) {
        const { runId } = await request<RunLookup>(node, `/sessions/${sessionKey}/spawn`, { task });
        return request(node, `/runs/${runId}?wait=60`);
      },
      list: () => request(node, `/sessions/${sessionKey}/subagents`),
      history: (child) => request(node, `/sessions/${child}/history`),
      stop: () => request(node, `/sessions/${sessionKey}/stop`, {}),
    };
  };

/** Over Streamable HTTP, on a connection that is already open. */
export const mcpFront =
  ({ node: { http } }: Cluster): Front =>
  async (id) => {
    const sessionKey = `agent:main:${id}`;
    const client = new Client({ name: "bench", version: "1.0.0" });
    const url = new URL(`/mcp?session=${sessionKey}`, http?.url);
    const requestInit = { headers: { authorization: `Bearer ${http?.token}` } };
    await client.connect(new StreamableHTTPClientTransport(url, { requestInit }));
    async function call(name: string, args: Record<string, unknown> = {}): Promise<unknown> {
      const { content, structuredContent, isError } = await client.callTool({ name, arguments: args });
      if (isError) throw new Error(`${name} failed: ${JSON.stringify(content)}`);
      return structuredContent;
    }
    return {
      sessionKey,
      delegate: async (task) => call("wait", { runId: ((await call("spawn", { task })) as RunLookup).runId }),
      list: () => call("list"),
      history: () => call("history", { runId: "last", limit: 200 }),
      stop: () => call("stop", { runId: "all" }),
      [Symbol.asyncDispose]: () => client.close(),
    };
  };

/** Each operation includes the start of a process and its connection. */
export const cliFront =
  ({ nats }: Cluster, bin: string, directory: string): Front =>
  (id) => {
    const sessionKey = `agent:main:${id}`;
    const env = { ...binEnv(directory), HERDCALL_NATS: nats.url };
    async function herdcall(command: string, ...args: string[]): Promise<string> {
      const argv = [bin, command, "--session", sessionKey, ...args];
      return (await promisify(execFile)(process.execPath, argv, { cwd: directory, env, maxBuffer: 2 ** 30 })).stdout;
    }
    return {
      sessionKey,
      delegate: (task) => herdcall("spawn", "--wait", task),
      list: () => herdcall("subagents", "list"),
      history: () => herdcall("subagents", "log", "last", "200"),
      stop: () => herdcall("stop"),
    };
  };
