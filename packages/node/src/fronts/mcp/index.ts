import { once } from "node:events";
import type { Logger } from "@herdcall/core";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { MAX_BODY_BYTES } from "../http/common/body.ts";
import { createMcpServer, type McpOptions } from "./server.ts";

export interface McpStdioOptions extends McpOptions {
  readonly log?: Logger;
}

/** Serves one MCP client on stdin and stdout. Resolves when the client has left or the signal aborts. */
export async function serveMcpStdio({ log, signal, ...options }: McpStdioOptions): Promise<void> {
  const server = serveStdio(() => createMcpServer(options), {
    transport: new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_BODY_BYTES }),
    onerror: (error) => log?.warn({ err: error }, "an MCP message failed"),
  });
  // The transport pauses stdin when it gives up on the connection. An abort rejects, and is no failure.
  await Promise.race(["end", "close", "pause"].map((event) => once(process.stdin, event, { signal }))).catch(() => {});
  await server.close();
}
