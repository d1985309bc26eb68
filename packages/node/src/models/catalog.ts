import type { Api, Model } from "@earendil-works/pi-ai";
import { DEFAULT_CONTEXT_WINDOW, type ModelFacts, type Prices } from "@herdcall/core";
import type { Env, ModelConfig, ModelsConfig, ProviderConfig } from "../config/types.ts";
import { BUILTIN_PROVIDERS, keyFromEnv } from "./providers.ts";

export interface Catalog {
  /** Takes a reference, an alias or a bare name, in any letter case. */
  find(name: string): ModelFacts | undefined;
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

/** Describes any `provider/model`, listed or not. A reference splits at its first slash. */
export function describeModel(models: ModelsConfig, listed: Listings, ref: string): ModelEntry {
  const slash = ref.indexOf("/");
  const [writtenProvider, writtenId] = [ref.slice(0, slash), ref.slice(slash + 1)];
  const [provider = writtenProvider.toLowerCase(), providerConfig] =
    [...models.providers].find(([name]) => sameName(name, writtenProvider)) ?? [];
  const configured = providerConfig?.models.find((model) => sameName(model.id, writtenId));
  const listing = listed.get(ref.toLowerCase());
  const id = configured?.id ?? listing?.id ?? writtenId;
  return {
    ref: `${provider}/${id}`,
    provider,
    id,
    providerConfig,
    configured,
    listed: listing,
    contextWindow: configured?.contextWindow ?? listing?.contextWindow ?? DEFAULT_CONTEXT_WINDOW,
    prices: pricesOf(configured, listing),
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
  for (const ref of known) claim(ref, ref);
  for (const ref of known) {
    const id = ref.slice(ref.indexOf("/") + 1);
    // `anthropic/x` is never the bare id of a reseller's model: that would send a prompt to another company.
    if (!id.includes("/")) claim(id, ref);
  }
  for (const name of mentioned) {
    if (name === "" || refs.has(name.toLowerCase()) || models.aliases.has(name.toLowerCase())) continue;
    const ref = `${guessProvider(models, name)}/${name}`;
    claim(ref, ref);
    claim(name, ref);
  }

  const facts = new Map<string, ModelFacts>();
  const factsOf = (name: string): ModelFacts => {
    const { ref, contextWindow, prices } = describeModel(models, listed, name);
    return { ref, contextWindow, prices };
  };

  return {
    find(written) {
      const name = (models.aliases.get(written.trim().toLowerCase()) ?? written).trim();
      const ref = refs.get(name.toLowerCase());
      // Ollama serves whatever has been pulled, so no list of its models can be complete.
      if (ref === undefined) return /^ollama\/\S+$/i.test(name) ? factsOf(name) : undefined;
      const found = facts.get(ref) ?? factsOf(ref);
      facts.set(ref, found);
      return found;
    },
  };
}

/** The default model of the first provider whose key is set. */
export function defaultModelFromEnv(env: Env): string | undefined {
  for (const [provider, { defaultModel }] of BUILTIN_PROVIDERS) {
    if (defaultModel && keyFromEnv(provider, env)) return `${provider}/${defaultModel}`;
  }
  return undefined;
}
