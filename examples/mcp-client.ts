// Uses mcp.json as an MCP client would. A run outlives the client that spawned it.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import setup from "./mcp.json" with { type: "json" };

async function callOnce(name: string, args: Record<string, unknown>): Promise<Record<string, unknown>> {
  const client = new Client({ name: "example", version: "1.0.0" });
  const env = process.env as Record<string, string>;
  await client.connect(new StdioClientTransport({ ...setup.mcpServers.herdcall, env }));
  const { structuredContent, content, isError } = await client.callTool({ name, arguments: args });
  await client.close();
  if (isError) throw new Error(JSON.stringify(content));
  return structuredContent as Record<string, unknown>;
}

const { runId } = await callOnce("spawn", { task: "Name three uses of a brick." });
const { state, result } = await callOnce("wait", { runId });
console.log(state, result);
