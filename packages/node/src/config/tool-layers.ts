import {
  type AgentSettings,
  BUILT_IN_TOOLS,
  denyingLayer,
  layersFor,
  TOOL_GROUPS,
  type ToolLayer,
} from "@herdcall/core";
import type { AgentId } from "@herdcall/protocol";
import { nearest } from "../common/nearest.ts";
import { type Confinement, lastSet } from "./confinement.ts";
import { type Findings, keyOf, type Path } from "./findings.ts";
import { plainToolName } from "./mcp-tool-name.ts";
import type { ModelChoices } from "./model-choices.ts";
import { POLICY_KEYS, restrictionLayers } from "./restrictions.ts";
import type { Scope } from "./roster.ts";
import type { ToolsSection } from "./schema.ts";

type Policy = Pick<ToolsSection, "profile" | "allow" | "alsoAllow" | "deny" | "ask">;

/** OpenClaw's profiles. `session_status` is not a tool of ours, so `minimal` allows none. */
const PROFILES: Partial<Record<NonNullable<Policy["profile"]>, readonly string[]>> = {
  minimal: ["session_status"],
  coding: ["group:fs", "group:runtime", "group:web", "group:sessions", "bundle-mcp"],
  messaging: ["sessions_list", "sessions_history", "sessions_send", "bundle-mcp"],
};

function profileLayer(scopes: readonly Scope<Policy>[]): ToolLayer[] {
  const set = lastSet(scopes, ({ profile }) => profile);
  const allow = set && PROFILES[set.value];
  if (!allow) return [];
  const added = lastSet(scopes, ({ alsoAllow }) => alsoAllow)?.value ?? [];
  return [{ source: keyOf([...set.path, "profile"]), allow: [...allow, ...added], deny: [] }];
}

/** What other agent programs call our tools. */
const OTHER_NAMES = new Map(
  Object.entries({
    shell: "exec",
    fetch: "web_fetch",
    read_file: "read",
    write_file: "write",
    edit_file: "edit",
    fs: "group:fs",
    filesystem: "group:fs",
  }),
);

/** What a list does to the tool that a misspelt name was meant for. */
const EFFECTS: Record<string, string> = { deny: " That is denied too", ask: " That asks too" };

/** Warns of names that look like a misspelt built-in tool or group, and returns the correct names. */
function readSlips(names: readonly string[], path: Path, findings: Findings): string[] {
  const known = [...BUILT_IN_TOOLS, ...TOOL_GROUPS];
  return names.flatMap((written) => {
    if (known.includes(written.toLowerCase()) || written.includes("*")) return [];
    const name = written.normalize("NFKC").toLowerCase();
    const guess = nearest(OTHER_NAMES.get(name) ?? name, known);
    if (!guess.isSlip && !name.startsWith("group:")) return [];
    const effect = (guess.isSlip && EFFECTS[String(path.at(-1))]) || "";
    findings.warn(path, `"${written}" is no built-in tool or group. Did you mean ${guess.name}?${effect}`);
    return guess.isSlip ? [guess.name] : [];
  });
}

/** The names of a `deny` or `ask` list, which must catch every tool that it was meant for. */
function readGuarded(written: readonly string[], path: Path, findings: Findings): string[] {
  const names = written.flatMap((item) => item.split(/\s*,\s*/)).filter(Boolean);
  // The list may use an MCP server's own spelling of a tool, so convert it to the name that the model is offered.
  return [...names, ...readSlips(names, path, findings)].map((name) =>
    name.includes("__") ? plainToolName(name) : name,
  );
}

/** `ask: "always"` is how `tools.exec.ask` is written. In a layer it would name no tool, and so guard none. */
const ASK_MODE = /^(?:always|all|on[-_ ]?miss|on|yes|true)$/i;

function askLayer(policy: Policy | undefined, path: Path, findings: Findings): ToolLayer[] {
  const at = [...path, "ask"];
  const ask = readGuarded(policy?.ask ?? [], at, findings);
  const mode = ask.find((name) => ASK_MODE.test(name));
  if (mode) findings.warn(at, `takes names of tools, as in ["exec"]. "${mode}" is read as "*", so every tool asks`);
  return ask.length > 0 ? [{ source: keyOf(at), allow: [], deny: [], ask: mode ? ["*"] : ask }] : [];
}

function listLayers(policy: Policy | undefined, path: Path, findings: Findings): ToolLayer[] {
  const { allow = [], alsoAllow = [] } = policy ?? {};
  readSlips(allow, [...path, "allow"], findings);
  const deny = readGuarded(policy?.deny ?? [], [...path, "deny"], findings);
  const narrowing = { source: keyOf(path), allow: allow.length > 0 ? [...allow, ...alsoAllow] : [], deny };
  return [...(allow.length + deny.length > 0 ? [narrowing] : []), ...askLayer(policy, path, findings)];
}

/** The layers of a nested policy such as `tools.subagents`, which has lists but no settings for single tools. */
function innerLayers(policy: Policy | undefined, path: Path, findings: Findings): ToolLayer[] {
  return [...listLayers(policy, path, findings), ...unknownLayers(policy, path, findings)];
}

function unknownLayers(policy: object | undefined, path: Path, findings: Findings): ToolLayer[] {
  return restrictionLayers(policy, path, { known: [...POLICY_KEYS, "tools"] }, findings);
}

function nestedLayers(section: ToolsSection["subagents"], path: Path, findings: Findings): ToolLayer[] {
  return [...innerLayers(section?.tools, [...path, "tools"], findings), ...innerLayers(section, path, findings)];
}

function providerLayers(
  { path, section }: Scope<ToolsSection>,
  choices: ModelChoices,
  findings: Findings,
): ToolLayer[] {
  return Object.entries(section.byProvider ?? {}).flatMap(([name, policy]) => {
    const at = [...path, "byProvider", name];
    const onlyModels = choices.pattern(name.includes("/") ? name : `${name}/*`).toLowerCase();
    const layers = [...profileLayer([{ path: at, section: policy }]), ...innerLayers(policy, at, findings)];
    return layers.map((layer) => Object.assign(layer, { onlyModels }));
  });
}

function senderLayers({ path, section }: Scope<ToolsSection>, findings: Findings): ToolLayer[] {
  const at = [...path, "toolsBySender"];
  const layers = Object.entries(section.toolsBySender ?? {}).flatMap(([name, policy]) =>
    innerLayers(policy, [...at, name], findings),
  );
  if (layers.length > 0) findings.warn(at, "Herdcall has no policy by sender, so each of these binds every sender");
  return layers;
}

function sandboxLayers(
  agents: readonly Scope[],
  tools: readonly Scope<ToolsSection>[],
  findings: Findings,
): ToolLayer[] {
  const own = tools.findLast(({ section }) => section.sandbox);
  // As in OpenClaw, an agent's list replaces the general one key by key.
  const allow = lastSet(tools, ({ sandbox }) => sandbox?.tools?.allow ?? sandbox?.allow)?.value;
  const alsoAllow = lastSet(tools, ({ sandbox }) => sandbox?.tools?.alsoAllow ?? sandbox?.alsoAllow)?.value;
  const deny = lastSet(tools, ({ sandbox }) => sandbox?.tools?.deny ?? sandbox?.deny)?.value;
  return [
    ...(own ? listLayers({ allow, alsoAllow, deny }, [...own.path, "sandbox", "tools"], findings) : []),
    ...agents.flatMap(({ path, section }) =>
      innerLayers(section.sandbox?.tools, [...path, "sandbox", "tools"], findings),
    ),
    ...tools.flatMap(({ path, section: { sandbox } }) => [
      ...askLayer(sandbox, [...path, "sandbox"], findings),
      ...askLayer(sandbox?.tools, [...path, "sandbox", "tools"], findings),
      ...unknownLayers(sandbox, [...path, "sandbox"], findings),
      ...unknownLayers(sandbox?.tools, [...path, "sandbox", "tools"], findings),
    ]),
  ];
}

export interface LayerInputs {
  readonly id: AgentId;
  /** The defaults, then the agent. */
  readonly agentScopes: readonly Scope[];
  /** `tools`, then that of each agent scope. */
  readonly toolScopes: readonly Scope<ToolsSection>[];
  readonly confinement: Confinement;
  readonly choices: ModelChoices;
}

export function readToolLayers(
  { id, agentScopes, toolScopes, confinement, choices }: LayerInputs,
  findings: Findings,
): Pick<AgentSettings, "toolLayers" | "subagentToolLayers"> {
  const inSandbox = sandboxLayers(agentScopes, toolScopes, findings);
  for (const { source, ask } of confinement.sandboxed ? [] : inSandbox) {
    const problem = ask
      ? "applies whatever sandbox.mode says"
      : 'binds only agents whose sandbox.mode is "all" or "non-main"';
    findings.warn([source], problem);
  }
  const toolLayers = [
    ...profileLayer(toolScopes),
    ...toolScopes.flatMap((scope) => [
      ...listLayers(scope.section, scope.path, findings),
      ...providerLayers(scope, choices, findings),
      ...senderLayers(scope, findings),
    ]),
    ...inSandbox.filter(({ ask }) => confinement.sandboxed || ask),
    ...confinement.layers,
  ];
  const subagentToolLayers = [
    ...toolScopes.flatMap(({ path, section }) => nestedLayers(section.subagents, [...path, "subagents"], findings)),
    ...agentScopes.flatMap(({ path, section }) =>
      innerLayers(section.subagents?.tools, [...path, "subagents", "tools"], findings),
    ),
  ];

  const all = layersFor([...toolLayers, ...subagentToolLayers], []);
  for (const layer of subagentToolLayers) {
    const others = all.filter((other) => other !== layer);
    for (const [source, tools] of Map.groupBy(grantedBy(layer), (tool) => denyingLayer(others, tool)?.source)) {
      if (source === undefined) continue;
      const problem = `cannot give ${tools.join(", ")} to sub-agents that run as "${id}": ${source} denies that, and layers only narrow`;
      findings.warn([layer.source, "allow"], problem);
    }
  }
  return { toolLayers, subagentToolLayers };
}

/** The tools that a layer's `allow` asks for: built-in ones, and MCP tools that it names in full. */
function grantedBy(layer: ToolLayer): string[] {
  if (layer.allow.length === 0) return [];
  const named = layer.allow.filter((name) => name.includes("__") && !name.includes("*"));
  return [...BUILT_IN_TOOLS, ...named].filter((tool) => !denyingLayer([layer], tool));
}
