import type { AgentId } from "@herdcall/protocol";
import { contains, followLinks } from "./paths.ts";
import type { AgentConfig, Config } from "./types.ts";

/** The path as a list of one, or an empty list if it is unset or needs a variable that this host lacks. */
export function onThisHost(path: () => string | undefined): string[] {
  try {
    return [path() ?? ""].filter(Boolean);
  } catch {
    return [];
  }
}

/** The folder that each of the agents works in on this host. */
export function workspacePaths(config: Config, agents: Iterable<AgentId>): Record<AgentId, string> {
  const entryOf = (id: AgentId) =>
    onThisHost(() => config.agents.get(id)?.workspace()).map((path) => [id, path] as const);
  return Object.fromEntries([...agents].flatMap(entryOf));
}

/**
 * An agent's command can repoint a symbolic link in its workspace, and so redirect any agent's folder whose path goes
 * through that link. Such folders are resolved once, now, and keep that real path.
 */
export function withSettledLinks(agents: readonly AgentConfig[]): AgentConfig[] {
  const roots = agents.flatMap((agent) => onThisHost(() => followLinks(agent.workspace()).real));
  const settled = (dir: () => string): (() => string) => {
    const [found] = onThisHost(dir).map(followLinks);
    return found?.links.some((link) => roots.some((root) => contains(root, link))) ? () => found.real : dir;
  };
  return agents.map((agent) => ({
    ...agent,
    workspace: settled(() => agent.workspace()),
    agentDir: settled(() => agent.agentDir()),
  }));
}
