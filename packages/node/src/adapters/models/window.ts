import type { Env } from "../../system/env.ts";
import { fetchFor } from "../../system/proxy.ts";
import type { Access } from "./auth.ts";
import type { Endpoint } from "./response/endpoint.ts";
import { countOf, type Fields, fieldsOf, listOf, parseJson, stringOf } from "./response/json.ts";

const OLLAMA_PORT = "11434";
const OLLAMA_DEFAULT_WINDOW = 4096;
const QUESTION_TIMEOUT_MS = 5000;
const LOAD_TIMEOUT_MS = 120_000;

/** Resolves to undefined for any status but 2xx, and rejects when the server does not answer. */
type Ask = (path: string, body?: object, timeoutMs?: number) => Promise<Fields | undefined>;

export function looksLikeOllama({ entry, model }: Endpoint): boolean {
  const isNamed = entry.providerConfig?.isOllama === true || /ollama/i.test(entry.provider);
  return isNamed || new URL(model.baseUrl).port === OLLAMA_PORT;
}

/**
 * The context window that Ollama, llama.cpp or vLLM runs the model with. Undefined if the server does not say, or
 * cannot be reached. A hosted provider is not asked.
 */
export async function askWindow(
  endpoint: Endpoint,
  access: Access,
  env: Env,
  signal?: AbortSignal,
): Promise<number | undefined> {
  if (endpoint.needsKey) return undefined;
  if (looksLikeOllama(endpoint)) return askOllamaWindow(endpoint, access, env, signal);
  const ask = asker(endpoint, access, env, signal);
  const { id } = endpoint.entry;
  try {
    const props = await ask(`/props?model=${encodeURIComponent(id)}`);
    const ofSlot = countOf(fieldsOf(props?.default_generation_settings).n_ctx);
    if (ofSlot) return ofSlot;
    const served = listOf((await ask("/v1/models"))?.data).find((model) => model.id === id);
    if (served?.owned_by === "library") return await askOllamaWindow(endpoint, access, env, signal);
    return countOf(served?.max_model_len) || undefined;
  } catch {
    return undefined;
  }
}

/** Ollama picks the window when it loads a model, by its own settings and the memory that it finds. */
export async function askOllamaWindow(
  endpoint: Endpoint,
  access: Access,
  env: Env,
  signal?: AbortSignal,
): Promise<number | undefined> {
  const ask = asker(endpoint, access, env, signal);
  const { id, configured } = endpoint.entry;
  const windowIn = (running: Fields | undefined): number =>
    countOf(listOf(running?.models).find(({ name, model }) => tagged(model ?? name) === tagged(id))?.context_length);
  try {
    const running = await ask("/api/ps");
    if (windowIn(running)) return windowIn(running);

    const shown = await ask("/api/show", { model: id });
    // Either there is no such model, which the call will report, or a proxy hides Ollama's own API.
    if (!shown) return running ? undefined : (configured?.contextWindow ?? OLLAMA_DEFAULT_WINDOW);
    const [, longest] =
      Object.entries(fieldsOf(shown.model_info)).find(([key]) => /^[^.]+\.context_length$/.test(key)) ?? [];
    const isCloud = shown.remote_host || /[:-]cloud$/.test(id) || new URL(endpoint.model.baseUrl).host === "ollama.com";
    if (isCloud) return countOf(longest) || undefined;

    // A request with no prompt only loads the model, as the call itself is about to do.
    await ask("/api/generate", { model: id, stream: false }, LOAD_TIMEOUT_MS);
    const ofModelfile = countOf(/^num_ctx\s+(\d+)/m.exec(stringOf(shown.parameters))?.[1]);
    return (
      windowIn(await ask("/api/ps")) || Math.min(ofModelfile || OLLAMA_DEFAULT_WINDOW, countOf(longest) || Infinity)
    );
  } catch {
    return undefined;
  }
}

function tagged(name: unknown): string {
  const lower = stringOf(name).toLowerCase();
  return /:[^/]+$/.test(lower) ? lower : `${lower}:latest`;
}

function asker({ model }: Endpoint, { key, headers }: Access, env: Env, signal: AbortSignal | undefined): Ask {
  const root = model.baseUrl.replace(/\/v1$/, "");
  const sent = new Headers({ "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) });
  for (const [name, value] of Object.entries(headers)) sent.set(name, value);
  return async (path, body, timeoutMs = QUESTION_TIMEOUT_MS) => {
    const response = await fetchFor(env)(root + path, {
      ...(body && { method: "POST", body: JSON.stringify(body) }),
      headers: Object.fromEntries(sent),
      // A redirect would carry the key to another host.
      redirect: "manual",
      signal: AbortSignal.any([AbortSignal.timeout(timeoutMs), ...(signal ? [signal] : [])]),
    });
    const text = await response.text();
    return response.ok ? fieldsOf(parseJson(text)) : undefined;
  };
}
