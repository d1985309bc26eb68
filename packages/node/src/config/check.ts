import {
  type AgentSettings,
  asksApproval,
  BUILT_IN_TOOLS,
  denyingLayer,
  layersFor,
  matchesGlob,
  type SubagentSettings,
  TOOL_GROUPS,
  type ToolLayer,
} from "@herdcall/core";
import {
  type AgentId,
  errorMessage,
  type ModelChoice,
  normalizeAgentId,
  type Supervision,
  type Thinking,
} from "@herdcall/protocol";
import { CHAT_SERVICES } from "../common/channel-names.ts";
import { providerOf } from "./model-choices.ts";
import { resolveConfig } from "./resolve.ts";
import type { Config, ConfigOptions } from "./types.ts";
import { unresolvedIn } from "./validate.ts";

export interface AgentReport {
  readonly model: string | null;
  readonly fallbacks: readonly string[];
  /** What its children run on when a spawn names neither model nor agent. */
  readonly subagentModel: string | null;
  readonly allowAgents: readonly string[];
  /** The built-in tools of its root sessions. */
  readonly tools: readonly string[];
  /** The built-in tools of its depth-1 sub-agent sessions. */
  readonly subagentTools: readonly string[];
  /** Those of `tools` that wait for a person's approval, and then the names that can mean tools from MCP or code. */
  readonly ask: readonly string[];
  /** The same for `subagentTools`. */
  readonly subagentAsk: readonly string[];
}

export interface ConfigReport {
  readonly ok: boolean;
  /** Absent when there is no file. */
  readonly file?: string;
  readonly errors: readonly string[];
  readonly warnings: readonly string[];
  /** This and `subagents` are absent when the file cannot be read at all. */
  readonly defaultAgent?: AgentId;
  readonly subagents?: Omit<SubagentSettings, "model" | "supervision"> & {
    readonly maxConcurrent: number;
    readonly model?: string;
    readonly thinking?: Thinking;
    readonly supervision: Supervision;
  };
  readonly agents: Readonly<Record<AgentId, AgentReport>>;
}

/** The chat keys that Herdcall reads. An unset variable under any other key is not worth reporting. */
const CHAT_KEYS =
  /(?:\.(?:botToken|appToken|accessToken|signingSecret|secret|tokenFile|homeserver|url)|(?:[aA]llowFrom|users)\[\d+\])$/;
/** The names that can mean built-in tools only. */
const BUILT_IN_NAMES = new Set([...BUILT_IN_TOOLS, ...TOOL_GROUPS]).difference(
  new Set(["bundle-mcp", "group:plugins"]),
);
const ROOT_ONLY = ["sessions_send", "agents_list"];
const ORCHESTRATING = ["sessions_spawn", "subagents", "sessions_list", "sessions_history"];

function refsOf(choice: ModelChoice | undefined): string[] {
  return choice ? [choice.primary, ...choice.fallbacks] : [];
}

function childModel(agent: AgentSettings, defaults: SubagentSettings): ModelChoice | undefined {
  return [agent.subagents.model, defaults.model, agent.model].find(
    (choice) => choice && (agent.allowModels?.some((glob) => matchesGlob(glob, choice.primary)) ?? true),
  );
}

function asking(layers: readonly ToolLayer[], builtIn: readonly string[]): string[] {
  const others = layers.flatMap(({ ask = [] }) => ask).filter((name) => !BUILT_IN_NAMES.has(name.toLowerCase()));
  return [...new Set([...builtIn.filter((tool) => asksApproval(layers, tool)), ...others])];
}

function reportAgent(agent: AgentSettings, defaults: SubagentSettings): AgentReport {
  const { allowAgents, maxSpawnDepth } = { ...defaults, ...agent.subagents };
  const child = childModel(agent, defaults);
  const withheld = maxSpawnDepth > 1 ? ROOT_ONLY : [...ROOT_ONLY, ...ORCHESTRATING];
  const rootLayers = layersFor(agent.toolLayers, refsOf(agent.model));
  const childLayers = layersFor([...agent.toolLayers, ...agent.subagentToolLayers], refsOf(child));
  const tools = BUILT_IN_TOOLS.filter((tool) => !denyingLayer(rootLayers, tool));
  const subagentTools = BUILT_IN_TOOLS.filter((tool) => !withheld.includes(tool) && !denyingLayer(childLayers, tool));
  return {
    model: agent.model?.primary ?? null,
    fallbacks: agent.model?.fallbacks ?? [],
    subagentModel: child?.primary ?? null,
    allowAgents,
    tools,
    subagentTools,
    ask: asking(rootLayers, tools),
    subagentAsk: asking(childLayers, subagentTools),
  };
}

/**
 * Reports faults that loading lets pass until the value is used, such as an unset variable in a secret. They are errors
 * if a node started without `--agents` would need the value, and otherwise warnings.
 */
function reportDeferred(config: Config, errors: Set<string>, warnings: Set<string>): void {
  const needed = new Set<string>();
  for (const agent of config.agents.values()) {
    for (const folder of [() => agent.workspace(), () => agent.agentDir()]) {
      try {
        folder();
      } catch (error) {
        (agent.pinned ? warnings : errors).add(errorMessage(error));
      }
    }
    const settings = config.settings.agents.get(agent.id);
    if (agent.pinned || !settings) continue;
    for (const choice of [settings.model, childModel(settings, config.settings.subagents)]) {
      if (choice) needed.add(providerOf(choice.primary));
    }
  }
  const secrets = [
    ...[...config.models.providers].map(([name, provider]) => ({ holder: provider, vital: needed.has(name) })),
    { holder: config.mcpServers, vital: true },
  ];
  for (const { holder, vital } of secrets) {
    // A `{ source, id }` reference is only a warning: the secret may exist where the node runs, and not on this host.
    for (const { message, reference } of unresolvedIn(holder)) (vital && !reference ? errors : warnings).add(message);
  }
  const { channels, bindings } = config.chat;
  for (const [at, { agentId, match, channel = "" }] of bindings.entries()) {
    if (config.agents.has(normalizeAgentId(agentId))) continue;
    const service = (match?.channel ?? channel).toLowerCase();
    const key = `bindings[${at}].agentId`;
    // Loading has already reported the bindings of configured services. A binding for a service that Herdcall does not
    // support never applies, so it is only a warning.
    if ([...errors].some((error) => error.includes(key))) continue;
    const problem = `${key}: there is no agent "${agentId}". Use one of: ${[...config.agents.keys()].join(", ")}.`;
    (["", ...CHAT_SERVICES].includes(service) ? errors : warnings).add(`${config.file ?? "config"}: ${problem}`);
  }
  for (const service of [...CHAT_SERVICES.map((name) => channels[name]), ...Object.values(channels.webhook ?? {})]) {
    for (const { message, key, reference } of unresolvedIn(service?.enabled === false ? undefined : service)) {
      if (CHAT_KEYS.test(key)) (reference ? warnings : errors).add(message);
    }
  }
}

/** What `herdcall config check` prints. Never throws. */
export async function checkConfig(options: ConfigOptions): Promise<ConfigReport> {
  let resolved;
  try {
    resolved = await resolveConfig(options);
  } catch (error) {
    return { ok: false, errors: [errorMessage(error)], warnings: [], agents: {} };
  }
  const { config } = resolved;
  const { defaultAgent, subagents, agents } = config.settings;
  const errors = new Set(resolved.errors);
  const warnings = new Set(config.warnings);
  reportDeferred(config, errors, warnings);

  const modelless = [...agents.values()].filter(({ id, model }) => !model && !options.extraAgents?.includes(id));
  if (modelless.length > 0 && errors.size === 0) {
    const ids = modelless.map(({ id }) => id).join(", ");
    warnings.add(
      `no model is set for ${ids}. Set agents.defaults.model, or a provider's key such as ANTHROPIC_API_KEY`,
    );
  }
  return {
    ok: errors.size === 0,
    file: config.file,
    errors: [...errors],
    warnings: [...warnings],
    defaultAgent,
    subagents: {
      maxConcurrent: config.quotas.subagent,
      ...subagents,
      model: subagents.model?.primary,
      supervision: { maxRestarts: 0, onFailure: "continue", ...subagents.supervision },
    },
    agents: Object.fromEntries([...agents].map(([id, agent]) => [id, reportAgent(agent, subagents)])),
  };
}
