import type { ToolLayer } from "@herdcall/core";
import { type Findings, keyOf, type Path } from "./findings.ts";
import { POLICY_KEYS, restrictionLayers } from "./restrictions.ts";
import type { Scope } from "./roster.ts";
import { EXEC_LIMITS, type ToolsSection } from "./schema.ts";
import type { AgentConfig, ExecLimits } from "./types.ts";

/** The most specific scope that sets a value. `scopes` run from general to specific. */
export function lastSet<Section, Value>(
  scopes: readonly Scope<Section>[],
  pick: (section: Section) => Value | undefined,
): { value: Value; path: Path } | undefined {
  const scope = scopes.findLast(({ section }) => pick(section) !== undefined);
  const value = scope && pick(scope.section);
  return scope && value !== undefined ? { value, path: scope.path } : undefined;
}

/** The values of OpenClaw's `tools.exec` keys that Herdcall can honour. Any other value turns `exec` off. */
const OPEN_EXEC = {
  security: ["full"],
  ask: ["off", "on-miss"],
  mode: ["full"],
  host: ["auto", "gateway", "sandbox"],
} as const;

/**
 * Keys under `tools` that `restrictionLayers` must skip: Herdcall reads them, or in OpenClaw they only grant access.
 */
const TOOLS_KEYS = [
  ...POLICY_KEYS,
  "byProvider",
  "toolsBySender",
  "subagents",
  "sandbox",
  "sessions",
  "elevated",
  "agentToAgent",
  "web.enabled",
  "web.fetch.enabled",
  ...["enabled", "unsandboxed", ...Object.keys(EXEC_LIMITS), ...Object.keys(OPEN_EXEC)].map((key) => `exec.${key}`),
];

export interface Confinement extends Pick<AgentConfig, "workspaceAccess" | "exec" | "execLimits"> {
  readonly sandboxed: boolean;
  readonly layers: readonly ToolLayer[];
}

/**
 * Reads an agent's sandbox, exec, fs and web settings. Where one asks for a finer limit than we can enforce,
 * the tool is turned off and a warning says so.
 */
export function readConfinement(
  agentScopes: readonly Scope[],
  toolScopes: readonly Scope<ToolsSection>[],
  workspaceIsIn: (folders: readonly string[]) => boolean,
  servers: readonly string[],
  findings: Findings,
): Confinement {
  const layers: ToolLayer[] = [];
  const turnOff = (path: Path, deny: string[], why?: string): void => {
    layers.push({ source: keyOf(path), allow: [], deny });
    if (why !== undefined) findings.warn(path, why);
  };

  const mode = lastSet(agentScopes, ({ sandbox }) => sandbox?.mode);
  const access = lastSet(agentScopes, ({ sandbox }) => sandbox?.workspaceAccess);
  const sandboxed = mode !== undefined && mode.value !== "off";
  if (access && access.value !== "rw") {
    const why =
      mode && mode.value !== "all" ? "binds every session of the agent, whatever sandbox.mode says" : undefined;
    turnOff(
      [...access.path, "sandbox", "workspaceAccess"],
      access.value === "ro" ? ["write", "edit"] : ["group:fs"],
      why,
    );
  } else if (sandboxed && !access) {
    const why = 'with no workspaceAccess, a sandboxed agent has no access to its workspace. Set it to "ro" or "rw"';
    turnOff([...mode.path, "sandbox"], ["group:fs"], why);
  }

  for (const [key, open] of Object.entries<readonly string[]>(OPEN_EXEC)) {
    const set = lastSet(toolScopes, ({ exec }) => exec?.[key]);
    const value = typeof set?.value === "string" ? set.value.toLowerCase() : "";
    if (!set || open.includes(value)) continue;
    const why = `exec is off, as Herdcall has no command allow-lists, approvals or exec hosts. To run commands in its sandbox, set "${open[0]}"`;
    turnOff([...set.path, "exec", key], ["exec"], value === "deny" ? undefined : why);
  }

  for (const { path, section } of toolScopes) {
    const { exec, fs, web, sessions } = section;
    if (exec?.enabled === false) turnOff([...path, "exec", "enabled"], ["exec"]);
    if (web?.enabled === false) turnOff([...path, "web", "enabled"], ["web_fetch"]);
    if (web?.fetch?.enabled === false) turnOff([...path, "web", "fetch", "enabled"], ["web_fetch"]);
    const known = workspaceIsIn(fs?.allow ?? []) ? [...TOOLS_KEYS, "fs.allow"] : TOOLS_KEYS;
    layers.push(...restrictionLayers(section, path, { known, servers }, findings));
    if (sessions?.visibility === "self") {
      turnOff([...path, "sessions", "visibility"], ["sessions_list", "sessions_history", "sessions_send"]);
    }
  }

  for (const { path, section } of agentScopes) {
    const known = ["mode", "workspaceAccess", "tools", "enabled"];
    layers.push(...restrictionLayers(section.sandbox, [...path, "sandbox"], { known, servers }, findings));
  }

  const workspaceAccess = access?.value ?? (sandboxed ? "none" : "rw");
  const bare = lastSet(toolScopes, ({ exec }) => exec?.unsandboxed);
  const needsSandbox =
    sandboxed ||
    workspaceAccess !== "rw" ||
    lastSet(toolScopes, ({ exec }) => exec?.host)?.value.toLowerCase() === "sandbox";
  if (bare?.value && needsSandbox) {
    findings.warn([...bare.path, "exec", "unsandboxed"], "does not apply to agents whose settings ask for a sandbox");
  }
  const allowed = bare?.value && !needsSandbox ? "unsandboxed-fallback" : "sandboxed";
  const exec = layers.some(({ deny }) => deny.includes("exec")) ? "off" : allowed;
  const limit = (key: keyof ExecLimits): number =>
    lastSet(toolScopes, (tools) => tools.exec?.[key])?.value ?? EXEC_LIMITS[key];
  const execLimits = {
    maxMemoryMb: limit("maxMemoryMb"),
    maxProcesses: limit("maxProcesses"),
    maxTmpMb: limit("maxTmpMb"),
  };
  return { workspaceAccess, exec, execLimits, sandboxed, layers };
}
