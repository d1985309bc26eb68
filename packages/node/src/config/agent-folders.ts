import type { AgentId } from "@herdcall/protocol";
import { contains, followLinks } from "./paths.ts";
import type { AgentConfig, Config } from "./types.ts";

/** A path that is named with a variable which this host lacks is another host's. */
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

/** A command can replace a link in its workspace, so a folder that is reached through one is looked up only once, now. */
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
