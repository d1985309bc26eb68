import { type AgentId, HerdcallError } from "@herdcall/protocol";
import type { Config } from "../config/types.ts";

/** The folder that each of the agents works in on this host. */
export function workspacePaths(config: Config, agents: Iterable<AgentId>): Record<AgentId, string> {
  const entries = [...agents].flatMap((id) => {
    try {
      const path = config.agents.get(id)?.workspace();
      return path === undefined ? [] : [[id, path] as const];
    } catch (error) {
      // A workspace that needs a variable which this host lacks is never read here.
      if (error instanceof HerdcallError) return [];
      throw error;
    }
  });
  return Object.fromEntries(entries);
}
