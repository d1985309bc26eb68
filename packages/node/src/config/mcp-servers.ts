import type { ToolLayer } from "@herdcall/core";
import { mcpToolName } from "../tools/mcp-tool-name.ts";
import { type Findings, keyOf } from "./findings.ts";
import { resolvePath } from "./paths.ts";
import type { ConfigFile } from "./schema.ts";
import type { McpServerConfig } from "./types.ts";

export function readMcpServers(
  file: ConfigFile,
  baseDir: string,
  findings: Findings,
): { servers: Map<string, McpServerConfig>; filters: ToolLayer[] } {
  const servers = new Map<string, McpServerConfig>();
  const filters: ToolLayer[] = [];
  const written = [
    ...Object.entries(file.mcp?.servers ?? {}).map(([name, server]) => ({
      name,
      server,
      path: ["mcp", "servers", name],
    })),
    ...Object.entries(file.mcpServers ?? {}).map(([name, server]) => ({ name, server, path: ["mcpServers", name] })),
  ];
  for (const { name, server, path } of written) {
    const { enabled = true, disabled, command, args = [], env = {}, cwd = ".", url, headers = {}, toolFilter } = server;
    if (!enabled || disabled) continue;
    if (servers.has(name)) findings.error(path, "is under mcp.servers too. Keep one of them");
    else if (command !== undefined) servers.set(name, { command, args, env, cwd: resolvePath(baseDir, cwd) });
    else if (url !== undefined) servers.set(name, { url, headers });
    else findings.warn(path, "has no usable command or url, so it is left out");

    if (!toolFilter) continue;
    const named = (tool: string): string => mcpToolName(name, tool);
    filters.push({
      source: keyOf([...path, "toolFilter"]),
      onlyTools: named("*"),
      allow: toolFilter.include?.map(named) ?? [],
      deny: toolFilter.exclude?.map(named) ?? [],
    });
  }
  return { servers, filters };
}
