import type { Api, Model } from "@earendil-works/pi-ai";
import { HerdcallError } from "@herdcall/protocol";
import { baseUrlFromEnv, BUILTIN_PROVIDERS } from "../../../config/builtin-providers.ts";
import type { ModelEntry } from "../../../config/catalog.ts";
import type { ModelApi } from "../../../config/types.ts";
import type { Env } from "../../../system/env.ts";

/** Where and how one model is called. */
export interface Endpoint {
  readonly entry: ModelEntry;
  readonly api: ModelApi;
  /** False for a server that may well take no key: any but a built-in provider's own. */
  readonly needsKey: boolean;
  /** Its `maxTokens` is the longest reply to ask for, before the window and the budget have their say. */
  readonly model: Model<Api>;
  /** A model is taken to support thinking unless the config or the catalogue says otherwise. */
  readonly mayThink: boolean;
}

const APIS: ReadonlySet<string> = new Set<ModelApi>([
  "anthropic-messages",
  "google-generative-ai",
  "openai-completions",
  "openai-responses",
]);

/** Providers set aside credit and rate for the whole cap, so asking for all that a model can write gets refusals. */
const DEFAULT_MAX_TOKENS = 32_000;

/** Features that keep state at the provider or let it pick another model. Sessions and fallbacks are ours to manage. */
const COMPAT_OFF = {
  allowedFallbackModels: undefined,
  supportsMessageThreads: false,
  supportsMidConvoToolChanges: false,
};

/** Otherwise the effort travels as an item at the end of the input, and no two calls share a prefix. */
const PLAIN_EFFORT = { supportsMidConvoEffort: false };

/** What the many servers that imitate Chat Completions have in common. */
const PLAIN_COMPLETIONS = { supportsStore: false, maxTokensField: "max_tokens" };

const NO_PRICES = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

export function resolveEndpoint(entry: ModelEntry, env: Env): Endpoint {
  const { provider, providerConfig, configured, listed } = entry;
  const name = provider.toLowerCase();
  const builtin = BUILTIN_PROVIDERS.get(name);
  const given = providerConfig?.baseUrl ?? baseUrlFromEnv(provider, env);
  const url = parseBaseUrl(provider, given ?? listed?.baseUrl ?? builtin?.baseUrl);
  const needsKey = builtin !== undefined && name !== "ollama" && url.host === new URL(builtin.baseUrl).host;

  const api = configured?.api ?? providerConfig?.api ?? usualApi(entry, given !== undefined, needsKey);
  const traits = listed?.api === api ? listed : undefined;
  if (url.pathname === "/" && name === "ollama" && api.startsWith("openai")) url.pathname = "/v1";
  if (url.pathname === "/" && api === "google-generative-ai") url.pathname = "/v1beta";
  // Anthropic's client adds the version itself.
  if (api === "anthropic-messages") url.pathname = url.pathname.replace(/\/v1\/?$/, "");

  const reasoning = configured?.reasoning ?? listed?.reasoning;
  const isPlain = api === "openai-completions" && !needsKey && !listed?.reasoning;
  const model: Model<Api> = {
    thinkingLevelMap: api.startsWith("openai") && !listed ? { xhigh: "xhigh" } : listed?.thinkingLevelMap,
    ...traits,
    id: entry.id,
    name: entry.id,
    provider,
    api,
    baseUrl: url.href.replace(/\/$/, ""),
    input: (configured?.input ?? listed?.input)?.includes("image") ? ["text", "image"] : ["text"],
    reasoning: reasoning ?? false,
    // Given the real window, pi-ai lowers the cap by its own guess at the prompt's size, down to a one-token reply.
    contextWindow: 0,
    maxTokens: configured?.maxTokens || Math.min(listed?.maxTokens || Infinity, DEFAULT_MAX_TOKENS),
    // The catalogue's own entry may have higher prices for long prompts.
    cost: (!configured?.cost && listed?.cost) || (entry.prices ?? NO_PRICES),
    compat: {
      ...(isPlain && PLAIN_COMPLETIONS),
      ...traits?.compat,
      ...COMPAT_OFF,
      ...(api === "openai-responses" && PLAIN_EFFORT),
      ...configured?.compat,
    },
  };
  return { entry, api, needsKey, model, mayThink: reasoning ?? true };
}

function parseBaseUrl(provider: string, baseUrl: string | undefined): URL {
  const key = `models.providers.${provider}.baseUrl`;
  if (baseUrl === undefined) {
    throw new HerdcallError("config", `The provider "${provider}" is not built in and has no address. Set ${key}.`);
  }
  const url = URL.parse(baseUrl);
  // The value is not quoted: it may hold a password.
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new HerdcallError(
      "config",
      `The base URL of "${provider}" must be an http:// or https:// address with no login in it. Correct ${key}, or the variable that sets it.`,
    );
  }
  return url;
}

function usualApi({ provider, listed }: ModelEntry, hasOwnUrl: boolean, isOfficial: boolean): ModelApi {
  const api = BUILTIN_PROVIDERS.get(provider.toLowerCase())?.api ?? "openai-completions";
  // Nearly every OpenAI-compatible server has Chat Completions. Few have Responses.
  if (api === "openai-responses" && !isOfficial) return "openai-completions";
  // A provider's models may differ in API, each under its own path, so a given URL implies the provider's main API.
  return listed && !hasOwnUrl && APIS.has(listed.api) ? (listed.api as ModelApi) : api;
}
