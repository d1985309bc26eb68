import type * as pi from "@earendil-works/pi-ai";
import { normalizeContext } from "@earendil-works/pi-ai/utils/transcript";
import type { ModelRequest, ModelResult } from "@herdcall/core";
import type { ModelApi } from "../config/types.ts";
import type { Access } from "./auth.ts";
import type { Endpoint } from "./endpoint.ts";
import { describeFailure, type Failure } from "./failure.ts";
import { toBlocks, toContext, toUsage } from "./messages.ts";
import { Exchange } from "./transport.ts";

type Stream = (
  model: pi.Model<pi.Api>,
  context: pi.TranscriptContext,
  options: pi.SimpleStreamOptions,
) => pi.AssistantMessageEventStream;

const LOADERS: Readonly<Record<ModelApi, () => Promise<{ streamSimple: unknown }>>> = {
  "anthropic-messages": () => import("@earendil-works/pi-ai/api/anthropic-messages"),
  "google-generative-ai": () => import("@earendil-works/pi-ai/api/google-generative-ai"),
  "openai-completions": () => import("@earendil-works/pi-ai/api/openai-completions"),
  "openai-responses": () => import("@earendil-works/pi-ai/api/openai-responses"),
};

const PLACEHOLDER_KEY = "herdcall-no-key";
/** A server that sends only keep-alives is given this many stall timeouts. */
const KEEP_ALIVE_PATIENCE = 5;
const MAX_TIMER_MS = 2 ** 31 - 1;

const ABORTED: Failure = { type: "failed", reason: "aborted", error: "The model call was aborted." };

const loaded = new Map<ModelApi, Promise<Stream>>();

/** Each API brings its maker's SDK, so a node loads only those that it calls. */
export function loadApi(api: ModelApi): Promise<Stream> {
  const stream = loaded.get(api) ?? LOADERS[api]().then((module) => module.streamSimple as Stream);
  loaded.set(api, stream);
  return stream;
}

export async function callModel(
  request: ModelRequest,
  endpoint: Endpoint,
  access: Access,
  stallTimeoutMs: number,
): Promise<ModelResult> {
  const stream = await loadApi(endpoint.api);
  const { signal, thinking } = request;
  if (signal.aborted) return ABORTED;

  const reasoning = thinking === "off" ? undefined : thinking;
  const model = reasoning ? endpoint.thinkingModel : endpoint.model;
  const auth = authOptions(access);
  const exchange = new Exchange(stallTimeoutMs, auth.apiKey === PLACEHOLDER_KEY ? PLACEHOLDER_KEY : undefined);
  const close = (): void => exchange.close();
  const patience = setTimeout(() => exchange.close({ type: "stalled" }), KEEP_ALIVE_PATIENCE * stallTimeoutMs);
  signal.addEventListener("abort", close);
  try {
    const events = stream(model, normalizeContext(toContext(request, model)), {
      ...auth,
      reasoning,
      toolChoice: request.purpose !== "step" && request.tools.length > 0 ? "none" : undefined,
      sessionId: request.sessionId,
      identity: { userAgent: { custom: "herdcall" } },
      fetch: exchange.fetch,
      maxRetries: 0,
      timeoutMs: MAX_TIMER_MS,
      onProviderStreamEvent: () => void patience.refresh(),
    });
    for await (const event of events) {
      if (event.type === "text_delta" && !signal.aborted) request.onText(event.delta);
    }
    const message = await events.result();
    const usage = toUsage(message.usage, endpoint.entry.prices !== undefined);
    const { stopReason } = message;
    if (!signal.aborted && (stopReason === "stop" || stopReason === "length" || stopReason === "toolUse")) {
      const content = toBlocks(message.content);
      // Some servers say "stop" after a tool call, and some the reverse.
      const ending = content.some((block) => block.type === "toolCall") ? "toolUse" : "stop";
      return { type: "reply", content, usage, stopReason: stopReason === "length" ? stopReason : ending };
    }
    const failure = signal.aborted ? ABORTED : describeFailure(message, exchange, endpoint, access);
    return usage.input + usage.output + usage.cacheRead + usage.cacheWrite > 0 ? { ...failure, usage } : failure;
  } finally {
    clearTimeout(patience);
    signal.removeEventListener("abort", close);
    exchange.finish();
  }
}

function authOptions({ key, headers }: Access): { apiKey: string; headers: Record<string, string> } {
  // Given a Claude subscription token as the key, pi-ai would present itself as another product.
  if (key?.includes("sk-ant-oat"))
    return { apiKey: PLACEHOLDER_KEY, headers: { authorization: `Bearer ${key}`, ...headers } };
  return { apiKey: key ?? PLACEHOLDER_KEY, headers };
}
