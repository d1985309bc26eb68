import type { Api, Model } from "@earendil-works/pi-ai";
import { DEFAULT_CONTEXT_WINDOW, type ModelFacts, type Prices } from "@herdcall/core";
import type { Env } from "../system/env.ts";
import { BUILTIN_PROVIDERS, keyFromEnv } from "./builtin-providers.ts";
import { newest, SHORT_NAMES, usualId, usualProvider } from "./model-refs.ts";
import type { ModelConfig, ModelsConfig, ProviderConfig } from "./types.ts";

export interface Catalog {
  /** Takes a reference, an alias or a bare name, in any letter case. */
  find(name: string): ModelFacts | undefined;
  /** All that is known of the model that `find` gives. */
  describe(name: string): ModelEntry | undefined;
  /** The ids in the bundled catalogue. */
  idsOf(provider: string): string[];
}

/** What the config and the bundled catalogue say about one model. Either may be silent. */
export interface ModelEntry extends ModelFacts {
  readonly provider: string;
  readonly id: string;
  readonly providerConfig?: ProviderConfig;
  readonly configured?: ModelConfig;
  readonly listed?: Model<Api>;
}

/** By lower-cased reference. */
type Listings = ReadonlyMap<string, Model<Api>>;

let listings: Promise<Listings> | undefined;

export function loadListings(): Promise<Listings> {
  listings ??= Promise.all(
    [...BUILTIN_PROVIDERS].map(async ([provider, builtin]) =>
      Object.values((await builtin.catalogue?.()) ?? {}).map(
        (model) => [`${provider}/${model.id}`.toLowerCase(), model] as const,
      ),
    ),
  ).then((groups) => new Map(groups.flat()));
  return listings;
}

function sameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

/** A provider of the config under any of its spellings, or else the usual spelling. */
export function findProvider(models: ModelsConfig, written: string): Pick<ModelEntry, "provider" | "providerConfig"> {
  const all = [...models.providers];
  const usual = usualProvider(written);
  const [provider = usual, providerConfig] =
    all.find(([name]) => sameName(name, written.trim())) ?? all.find(([name]) => usualProvider(name) === usual) ?? [];
  return { provider, providerConfig };
}

/** OpenRouter's suffixes that choose who serves a model, and leave the model as it is. */
const ROUTING = /(?<=^openrouter\/.+):(?:nitro|floor|exacto|online)$/i;
const FREE = /^openrouter\/(?:free|.+:free)$/i;

/** Describes any `provider/model`, listed or not. A reference splits at its first slash. */
export function describeModel(models: ModelsConfig, listed: Listings, written: string): ModelEntry {
  const slash = written.indexOf("/");
  const { provider, providerConfig } = findProvider(models, written.slice(0, slash));
  const writtenId = written.slice(slash + 1).trim();
  const usual = usualId(provider, writtenId, listed.keys());
  const declared = providerConfig?.models ?? [];
  const configured =
    declared.find((model) => sameName(model.id, writtenId)) ??
    declared.find((model) => sameName(usualId(provider, model.id, []), usual));
  // An id that the config declares is sent as it is, except to OpenRouter, which has none without a maker.
  const wanted =
    configured && provider !== "openrouter" ? configured.id : usualId(provider, configured?.id ?? usual, []);
  const key = `${provider}/${wanted}`.toLowerCase();
  const id = (configured ? undefined : listed.get(key)?.id) ?? wanted;
  const listing = listed.get(key) ?? listed.get(key.replace(ROUTING, ""));
  const ref = `${provider}/${id}`.replace(/^openrouter\/(?=openrouter\/[^/]+$)/i, "");
  return {
    ref,
    provider,
    id,
    providerConfig,
    configured,
    listed: listing,
    contextWindow: configured?.contextWindow ?? listing?.contextWindow ?? DEFAULT_CONTEXT_WINDOW,
    prices:
      pricesOf(configured, listing) ??
      (FREE.test(ref) ? { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } : undefined),
  };
}

/** Cached tokens with no price of their own count as input, so that a budget errs on the safe side. */
function pricesOf(configured: ModelConfig | undefined, listed: Model<Api> | undefined): Prices | undefined {
  // The catalogue writes zero for a price that it does not know. A zero in the config means free.
  if ((configured?.cost?.input ?? configured?.cost?.output) === undefined && !listed?.cost.output) return undefined;
  const price = (kind: keyof Prices): number | undefined => configured?.cost?.[kind] ?? listed?.cost[kind];
  const input = price("input") ?? 0;
  return {
    input,
    output: price("output") ?? 0,
    cacheRead: price("cacheRead") ?? input,
    cacheWrite: price("cacheWrite") ?? input,
  };
}

/** Unless it is told otherwise, Ollama serves one request at a time. Its hosted service has no such limit. */
function capOf({ provider, providerConfig }: ModelEntry): number | undefined {
  const { maxConcurrent, isOllama, baseUrl = "" } = providerConfig ?? {};
  const isSerial = (provider === "ollama" || isOllama) && URL.parse(baseUrl)?.hostname !== "ollama.com";
  return maxConcurrent ?? (isSerial ? 1 : undefined);
}

/** The provider of a bare name that nothing lists. */
function guessProvider(models: ModelsConfig, id: string): string {
  const [only, ...others] = models.providers.keys();
  if (only !== undefined && others.length === 0) return only;
  if (/^(gpt-|o\d)/i.test(id)) return "openai";
  return /^gemini-/i.test(id) ? "google" : "anthropic";
}

/** The models that a spawn may ask for. Those in `named`, which the config mentions, are known even if unlisted. */
export async function createCatalog(models: ModelsConfig, named: readonly string[]): Promise<Catalog> {
  const listed = await loadListings();
  /** Lower-cased reference or bare id to reference. The first to claim a name keeps it. */
  const refs = new Map<string, string>();
  const claim = (name: string, ref: string): void => {
    if (!refs.has(name.toLowerCase())) refs.set(name.toLowerCase(), ref);
  };

  const configured = [...models.providers].flatMap(([name, provider]) =>
    provider.models.map(({ id }) => `${name}/${id}`),
  );
  const mentioned = [...named, ...models.aliases.values()].map((name) => name.trim());
  const known = [...configured, ...mentioned.filter((name) => name.includes("/")), ...listed.keys()];
  const canonical = (ref: string): string => describeModel(models, listed, ref).ref;
  for (const ref of known) claim(canonical(ref), ref);
  for (const ref of known) {
    const id = ref.slice(ref.indexOf("/") + 1);
    // `anthropic/x` is never the bare id of a reseller's model: that would send a prompt to another company.
    if (!id.includes("/")) claim(id, ref);
  }
  for (const name of mentioned) {
    if (name === "" || refs.has(name.toLowerCase()) || models.aliases.has(name.toLowerCase())) continue;
    const kind = SHORT_NAMES.get(name.toLowerCase());
    const own = [...configured, ...mentioned.filter((other) => other.includes("/"))].map(canonical);
    // Where the config has providers of its own, a short name does not reach past them to a hosted model.
    const hosted = models.providers.size === 0 || name.includes(":") ? listed.keys() : [];
    const ref = (kind && (newest(own, kind) ?? newest(hosted, kind))) ?? `${guessProvider(models, name)}/${name}`;
    claim(canonical(ref), ref);
    claim(name, ref);
  }

  function describe(written: string): ModelEntry | undefined {
    const name = (models.aliases.get(written.trim().toLowerCase()) ?? written).trim();
    const asked = name.includes("/") ? describeModel(models, listed, name) : undefined;
    const ref = refs.get((asked?.ref ?? name).toLowerCase());
    if (ref !== undefined) return describeModel(models, listed, ref);
    // Ollama serves whatever has been pulled, so no list of its models can be complete.
    return /^ollama\/\S+$/i.test(name) ? asked : undefined;
  }

  function find(written: string): ModelFacts | undefined {
    const entry = describe(written);
    return (
      entry && { ref: entry.ref, contextWindow: entry.contextWindow, prices: entry.prices, maxConcurrent: capOf(entry) }
    );
  }
  // Every step of a run looks its model up, so those that the config names are found in advance.
  const usual = new Map([...configured, ...mentioned].map((name) => [name, find(name)]));

  return {
    describe,
    find: (written) => usual.get(written) ?? find(written),
    idsOf: (provider) => [...listed].filter(([ref]) => ref.startsWith(`${provider}/`)).map(([, { id }]) => id),
  };
}

/** The default model of the first provider whose key is set. */
export function defaultModelFromEnv(env: Env): string | undefined {
  for (const [provider, { defaultModel }] of BUILTIN_PROVIDERS) {
    if (defaultModel && keyFromEnv(provider, env)) return `${provider}/${defaultModel}`;
  }
  return undefined;
}
