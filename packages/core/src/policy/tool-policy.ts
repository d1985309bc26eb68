import type { ToolLayer } from "../settings.ts";
import { matchesGlob } from "./glob.ts";

const GROUPS: Readonly<Record<string, readonly string[]>> = {
  "group:fs": ["read", "write", "edit", "ls", "grep"],
  "group:runtime": ["exec"],
  "group:web": ["web_fetch"],
  "group:sessions": ["sessions_spawn", "subagents", "sessions_list", "sessions_history", "sessions_send"],
  "group:openclaw": ["web_fetch", "sessions_*", "subagents", "agents_list"],
};

function listed(patterns: readonly string[], tool: string): boolean {
  return patterns.some((written) => {
    const pattern = written.trim().toLowerCase();
    return (GROUPS[pattern] ?? [pattern]).some((glob) => matchesGlob(glob, tool));
  });
}

/** The first layer that keeps a tool from a session, if any does. */
export function denyingLayer(layers: readonly ToolLayer[], tool: string): ToolLayer | undefined {
  const name = tool.toLowerCase();
  return layers.find(({ allow, deny }) => listed(deny, name) || (allow.length > 0 && !listed(allow, name)));
}
