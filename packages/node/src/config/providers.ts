import type { Findings, Path } from "./findings.ts";
import { usualProvider } from "./model-refs.ts";
import type { Roster } from "./roster.ts";
import { type ConfigFile, DEFAULTS, type ProviderSection } from "./schema.ts";
import { Unresolved } from "./secret.ts";
import type { ModelApi, ModelsConfig, ProviderConfig } from "./types.ts";

const APIS = new Map<string, ModelApi>([
  ["openai-completions", "openai-completions"],
  ["openai-responses", "openai-responses"],
  ["anthropic-messages", "anthropic-messages"],
  ["google-generative-ai", "google-generative-ai"],
  ["ollama", "openai-completions"],
  ["openai", "openai-completions"],
  ["openai-chat", "openai-completions"],
  ["anthropic", "anthropic-messages"],
]);

const UNKNOWN_API = `must be one of ${[...new Set(APIS.values())].join(", ")}`;

/** Why a provider cannot be called, or else the provider. */
function readProvider(section: ProviderSection, path: Path, findings: Findings): ProviderConfig | string {
  const { api, apiKey, headers, models = [] } = section;
  const apis = [
    { api, at: path },
    ...models.map((model, index) => ({ api: model.api, at: [...path, "models", index] })),
  ];
  const foreign = apis.find((named) => named.api !== undefined && !APIS.has(named.api.toLowerCase()));
  if (foreign) return findings.describe([...foreign.at, "api"], UNKNOWN_API);
  if (section.baseUrl instanceof Unresolved) return section.baseUrl.message;

  let baseUrl = section.baseUrl?.reveal().trim() || undefined;
  if (baseUrl !== undefined && !/^https?:$/.test(URL.parse(baseUrl)?.protocol ?? "")) {
    return findings.describe([...path, "baseUrl"], "must be a URL that starts with http:// or https://");
  }
  // Ollama is called through its OpenAI-compatible side.
  const isOllama = apis.some((named) => named.api?.toLowerCase() === "ollama");
  if (isOllama) baseUrl = baseUrl?.replace(/(?:\/v1|\/api)?\/*$/, "/v1");
  return {
    baseUrl,
    api: APIS.get(api?.toLowerCase() ?? ""),
    isOllama,
    maxConcurrent: section.maxConcurrent,
    apiKey,
    headers,
    models: models.map((model) => ({
      id: model.id,
      api: APIS.get(model.api?.toLowerCase() ?? ""),
      reasoning: model.reasoning,
      contextWindow: model.contextTokens || model.contextWindow || undefined,
      maxTokens: model.maxTokens || undefined,
      input: model.input,
      cost: model.cost,
      headers: model.headers,
      compat: model.compat,
    })),
  };
}

export interface Providers {
  readonly models: ModelsConfig;
  /** Provider to the reason why it cannot be called. That is an error only if an agent depends on it. */
  readonly unusable: ReadonlyMap<string, string>;
}

export function readProviders({ models = {} }: ConfigFile, roster: Roster, findings: Findings): Providers {
  const providers = new Map<string, ProviderConfig>();
  const unusable = new Map<string, string>();
  for (const [name, section] of Object.entries(models.providers ?? {})) {
    const provider = readProvider(section, ["models", "providers", name], findings);
    // A provider with its own `baseUrl` keeps its name, even if that is another spelling of a built-in provider.
    const id = section.baseUrl === undefined ? usualProvider(name) : name.toLowerCase();
    if (typeof provider === "string") unusable.set(id, provider);
    const listedOnly = { models: (section.models ?? []).map((model) => ({ id: model.id })) };
    providers.set(id, typeof provider === "string" ? listedOnly : provider);
  }

  const aliases = new Map<string, string>();
  for (const { path, section } of [roster.defaults, ...roster.agents.values()]) {
    for (const [ref, { alias = "" }] of Object.entries(section.models ?? {})) {
      const taken = aliases.get(alias.toLowerCase());
      if (taken !== undefined && taken !== ref) {
        findings.warn([...path, "models", ref, "alias"], `already stands for ${taken}`);
      } else if (alias !== "") aliases.set(alias.toLowerCase(), ref);
    }
  }
  const stallTimeoutMs = (models.stallTimeoutSeconds ?? DEFAULTS.stallTimeoutSeconds) * 1000;
  return { models: { providers, aliases, stallTimeoutMs }, unusable };
}
