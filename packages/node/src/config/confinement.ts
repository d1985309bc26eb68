import type { ToolLayer } from "@herdcall/core";
import { type Findings, keyOf, type Path } from "./findings.ts";
import type { Scope } from "./roster.ts";
import type { ToolsSection } from "./schema.ts";
import type { AgentConfig } from "./types.ts";

/** Keys that we do not know, but whose names say that they narrow something. */
const NARROWS = /allow|deny|denied|block|whitelist|blacklist|restrict|forbid|only|approv|confirm|disabled/i;
/** Keys that match `NARROWS` but ask for no more than we always do. */
const HARMLESS = /^(?:workspaceOnly|approvalRunningNoticeMs|allowPrivate\w*|allowRfc\w*|allowIpv6\w*|dangerously\w*)$/;

function narrowingKeys(section: object | undefined): string[] {
  return Object.entries(section ?? {})
    .filter(([key, value]) => NARROWS.test(key) && !HARMLESS.test(key) && value !== false)
    .filter(([key, value]) => !(Array.isArray(value) && value.length === 0 && /deny|denied|block|black/i.test(key)))
    .map(([key]) => key);
}

/** The most specific scope that sets a value. `scopes` run from general to specific. */
export function lastSet<Section, Value>(
  scopes: readonly Scope<Section>[],
  pick: (section: Section) => Value | undefined,
): { value: Value; path: Path } | undefined {
  const scope = scopes.findLast(({ section }) => pick(section) !== undefined);
  const value = scope && pick(scope.section);
  return scope && value !== undefined ? { value, path: scope.path } : undefined;
}

/** The values of `tools.exec` keys that ask for nothing beyond our sandbox. */
const OPEN_EXEC = {
  security: ["full"],
  ask: ["off", "on-miss"],
  mode: ["full"],
  host: ["auto", "gateway", "sandbox"],
} as const;

export interface Confinement extends Pick<AgentConfig, "workspaceAccess" | "exec"> {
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
    const cannot = (tools: string): string =>
      `Herdcall cannot enforce this, so ${tools} off. Remove the key to turn that back on`;
    if (exec?.enabled === false) turnOff([...path, "exec", "enabled"], ["exec"]);
    for (const key of narrowingKeys(exec)) turnOff([...path, "exec", key], ["exec"], cannot("exec is"));
    for (const key of narrowingKeys(fs)) {
      if (key === "allow" && workspaceIsIn(fs?.allow ?? [])) continue;
      turnOff([...path, "fs", key], ["group:fs", "exec"], cannot("the file tools and exec are"));
    }
    if (web?.enabled === false) turnOff([...path, "web", "enabled"], ["web_fetch"]);
    if (web?.fetch?.enabled === false) turnOff([...path, "web", "fetch", "enabled"], ["web_fetch"]);
    const ssrf = web?.fetch?.ssrfPolicy;
    const webKeys = [
      ...narrowingKeys(web).map((key) => [key]),
      ...narrowingKeys(web?.fetch).map((key) => ["fetch", key]),
      ...narrowingKeys(typeof ssrf === "object" && ssrf ? ssrf : {}).map((key) => ["fetch", "ssrfPolicy", key]),
    ];
    for (const keys of webKeys) turnOff([...path, "web", ...keys], ["web_fetch"], cannot("web_fetch is"));
    if (sessions?.visibility === "self") {
      turnOff([...path, "sessions", "visibility"], ["sessions_list", "sessions_history", "sessions_send"]);
    }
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
  return { workspaceAccess, exec, sandboxed, layers };
}
