import { resolve } from "node:path";
import { onThisHost } from "./agent-folders.ts";
import { type AgentInputs, demand, folder } from "./agents.ts";
import { contains, followLinks } from "./paths.ts";
import type { ConfigFile } from "./schema.ts";
import type { AgentConfig, Config } from "./types.ts";

const KEY = ["tenants", "workspaceRoot"];

export function readTenantRoot(
  { tenants }: ConfigFile,
  agents: readonly AgentConfig[],
  inputs: AgentInputs,
): Config["tenantRoot"] {
  const named = folder(tenants?.workspaceRoot, KEY, inputs) ?? resolve(inputs.stateDir, "tenants");
  if (typeof named !== "string") return { real: () => demand(named) };
  // Resolved once, now, as an agent's command could repoint a link on the way.
  const { real } = followLinks(named);
  for (const agent of agents) {
    if (!onThisHost(() => agent.workspace()).some((workspace) => contains(real, followLinks(workspace).real))) continue;
    const problem = `the workspace of the agent "${agent.id}" is in ${named}, where it could reach the tenants' files`;
    inputs.findings.error(KEY, `${problem}. Give the tenants a folder of their own`);
  }
  return { named, real: () => real };
}
