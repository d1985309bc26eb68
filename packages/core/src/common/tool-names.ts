export const FILE_TOOLS: readonly string[] = ["read", "write", "edit", "ls", "grep", "attach"];
export const SESSION_TOOLS: readonly string[] = [
  "sessions_spawn",
  "subagents",
  "sessions_list",
  "sessions_history",
  "sessions_send",
];

/** Every tool that comes with Herdcall. The rest come from MCP servers or from code. */
export const BUILT_IN_TOOLS: readonly string[] = [...SESSION_TOOLS, "agents_list", ...FILE_TOOLS, "exec", "web_fetch"];
