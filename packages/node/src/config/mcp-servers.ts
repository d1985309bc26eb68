import type { Findings } from "./findings.ts";
import { resolvePath } from "./paths.ts";
import { restrictionLayers } from "./restrictions.ts";
import type { ConfigFile } from "./schema.ts";
import type { McpServerConfig } from "./types.ts";

export function readMcpServers(file: ConfigFile, baseDir: string, findings: Findings): Map<string, McpServerConfig> {
  const servers = new Map<string, McpServerConfig>();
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
    const scan = {
      known: [
        "enabled",
        "disabled",
        "toolFilter.include",
        "toolFilter.exclude",
        "alwaysAllow",
        "autoApprove",
        "command",
        "url",
        "oauth",
        "codex",
      ],
      tools: [`${name}__*`],
    };
    if (restrictionLayers(server, path, scan, findings).length > 0) {
      findings.warn(path, "is left out. To choose among its tools, use toolFilter: { include, exclude }");
      continue;
    }
    const filter = { include: toolFilter?.include ?? [], exclude: toolFilter?.exclude ?? [] };
    const sse = (server.transport ?? server.type)?.toLowerCase() === "sse" || /\/sse\/?(?:\?|$)/.test(url ?? "");
    if (servers.has(name)) findings.error(path, "is under mcp.servers too. Keep one of them");
    else if (command !== undefined) servers.set(name, { command, args, env, cwd: resolvePath(baseDir, cwd), filter });
    else if (url !== undefined) servers.set(name, { url, headers, sse, filter });
    else findings.warn(path, "has no usable command or url, so it is left out");
  }
  return servers;
}
