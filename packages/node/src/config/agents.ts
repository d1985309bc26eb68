import { join, sep } from "node:path";
import type { AgentSettings, SubagentSettings } from "@herdcall/core";
import { type AgentId, HerdcallError, normalizeAgentId, TEN_YEARS_SECONDS } from "@herdcall/protocol";
import { readConfinement } from "./confinement.ts";
import type { Findings, Path } from "./findings.ts";
import type { ModelChoices } from "./model-choices.ts";
import { isForeignPath, resolvePath } from "./paths.ts";
import type { Roster, Scope } from "./roster.ts";
import type { ToolsSection } from "./schema.ts";
import { Unresolved } from "./secret.ts";
import { readToolLayers } from "./tool-layers.ts";
import type { AgentConfig, Secret } from "./types.ts";

export interface AgentInputs {
  readonly roster: Roster;
  readonly choices: ModelChoices;
  readonly tools: ToolsSection;
  /** The names of the MCP servers. */
  readonly servers: readonly string[];
  /** Where relative paths start. */
  readonly baseDir: string;
  readonly cwd: string;
  readonly stateDir: string;
  readonly findings: Findings;
}

function withoutUnset<Value extends object>(value: Value): Partial<Value> {
  const set: Partial<Value> = { ...value };
  for (const key in set) if (set[key] === undefined) delete set[key];
  return set;
}

/** Only the keys that this scope sets. */
export function readSubagents(
  { path, section }: Scope,
  { roster, choices, findings }: AgentInputs,
): Partial<SubagentSettings> {
  const { subagents: written = {} } = section;
  const allowAgents = written.allowAgents?.map((name) => (name === "*" ? name : normalizeAgentId(name)));
  const strangers =
    written.allowAgents?.filter((name) => name !== "*" && !roster.agents.has(normalizeAgentId(name))) ?? [];
  if (strangers.length > 0) {
    const problem = `no agent is configured as ${strangers.map((name) => `"${name}"`).join(", ")}, so no spawn can run as that`;
    findings.warn([...path, "subagents", "allowAgents"], problem);
  }
  const { maxRestarts, onFailure } = written.supervision ?? {};
  const { maxSteps, maxDescendants, maxTokens, maxCostUsd } = written.perMessage ?? {};
  return withoutUnset({
    model: choices.choice(written.model, [...path, "subagents", "model"]),
    thinking: written.thinking,
    allowAgents,
    requireAgentId: written.requireAgentId,
    maxSpawnDepth: written.maxSpawnDepth,
    maxChildrenPerAgent: written.maxChildrenPerAgent,
    runTimeoutSeconds: written.runTimeoutSeconds,
    queueTimeoutSeconds: written.queueTimeoutSeconds,
    archiveAfterMinutes: written.archiveAfterMinutes === 0 ? TEN_YEARS_SECONDS / 60 : written.archiveAfterMinutes,
    announceStep: written.announceStep,
    approvalTimeoutSeconds: written.approvalTimeoutSeconds,
    supervision: written.supervision && withoutUnset({ maxRestarts, onFailure }),
    maxResumes: written.maxResumes,
    maxSteps: written.maxSteps,
    maxDescendants: written.maxDescendants,
    maxTokens: written.maxTokens,
    maxCostUsd: written.maxCostUsd,
    perMessage: written.perMessage && withoutUnset({ maxSteps, maxDescendants, maxTokens, maxCostUsd }),
  });
}

/** A folder, or the reason why this host cannot tell which. */
export function folder(
  written: Secret | undefined,
  path: Path,
  { baseDir, findings }: AgentInputs,
): string | Unresolved | undefined {
  if (written instanceof Unresolved) return written;
  const text = written?.reveal().trim();
  if (!text) return undefined;
  if (!isForeignPath(text)) return resolvePath(baseDir, text);
  return new Unresolved(
    findings.placeOf(path),
    "is a Windows path, which this host cannot use. Write a relative path, or use a ${VARIABLE}",
  );
}

export function demand(dir: string | Unresolved): string {
  if (dir instanceof Unresolved) throw new HerdcallError("config", dir.message);
  return dir;
}

export function readAgent(
  id: AgentId,
  agent: Scope,
  inputs: AgentInputs,
): { settings: AgentSettings; config: AgentConfig } {
  const { roster, choices, tools, servers, baseDir, cwd, stateDir, findings } = inputs;
  const { path, section } = agent;
  const { defaults } = roster;

  const workspace =
    folder(section.workspace, [...path, "workspace"], inputs) ??
    (id === roster.defaultAgent
      ? (folder(defaults.section.workspace, [...defaults.path, "workspace"], inputs) ?? cwd)
      : join(stateDir, `workspace-${id}`));
  const agentDir = folder(section.agentDir, [...path, "agentDir"], inputs) ?? join(stateDir, "agents", id, "agent");
  const workspaceIsIn = (folders: readonly string[]): boolean =>
    typeof workspace === "string" &&
    folders.some((glob) => `${workspace}${sep}`.startsWith(join(resolvePath(baseDir, glob.replace(/\*\*$/, "")), sep)));

  const pinned = section.pinned ?? defaults.section.pinned ?? false;

  const agentScopes = [defaults, agent];
  const toolScopes = [
    { path: ["tools"], section: tools },
    ...agentScopes.map((scope) => ({ path: [...scope.path, "tools"], section: scope.section.tools ?? {} })),
  ];
  const confinement = readConfinement(agentScopes, toolScopes, workspaceIsIn, servers, findings);
  return {
    settings: {
      id,
      name: section.name,
      ...choices.forAgent(agent),
      thinking: section.thinkingDefault ?? defaults.section.thinkingDefault,
      subagents: readSubagents(agent, inputs),
      ...readToolLayers({ id, agentScopes, toolScopes, confinement, choices }, findings),
    },
    config: {
      id,
      workspace: () => demand(workspace),
      agentDir: () => demand(agentDir),
      isolatedAuth: section.isolatedAuth ?? defaults.section.isolatedAuth ?? false,
      pinned,
      privateWorkspace: pinned || (section.allowModels ?? defaults.section.allowModels) !== undefined,
      workspaceAccess: confinement.workspaceAccess,
      exec: confinement.exec,
      execLimits: confinement.execLimits,
      namedFolders: [workspace, agentDir].filter((dir) => typeof dir === "string"),
    },
  };
}
