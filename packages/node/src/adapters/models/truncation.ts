import type { ModelRequest } from "@herdcall/core";
import { type Message, textOf, toolCallsOf, type Usage } from "@herdcall/protocol";
import { type Failure, failed } from "./failure.ts";

const BYTES_PER_TOKEN = 4;
/** How far a real count may be from the estimate, as a factor either way. */
const ESTIMATE_ERROR = 1.5;
/** Ollama drops whole messages until the rest fits, so a prompt that all but fills the window may have lost one. */
const FULL = 0.95;
/** Given one message that is too long, it keeps half a window and up to this many tokens. */
const KEPT_TOKENS = 4;

/**
 * Ollama drops the start of a prompt that is too long and answers as if nothing had happened. This finds such a prompt
 * by its size before it is sent, and by the count in `usage` afterwards.
 */
export function findTruncation(request: ModelRequest, contextWindow: number, usage?: Usage): Failure | undefined {
  const estimate = estimatePrompt(request);
  const read = usage ? usage.input + usage.cacheRead : 0;
  const isHalved = read >= contextWindow / 2 && read <= contextWindow / 2 + KEPT_TOKENS;
  const mayNotFit = estimate * ESTIMATE_ERROR > contextWindow;
  const isShort = read > 0 && mayNotFit && (isHalved || read * ESTIMATE_ERROR < estimate);
  if (estimate < contextWindow && read < contextWindow * FULL && !isShort) return undefined;
  const error = `The prompt does not fit the ${contextWindow} tokens that Ollama gives ${request.model}, and Ollama would drop its start. For more room, start Ollama with a larger OLLAMA_CONTEXT_LENGTH.`;
  return { ...failed("overflow", error), ...(usage && { usage }) };
}

function estimatePrompt({ system, tools, messages }: ModelRequest): number {
  const render = (message: Message): string =>
    textOf(message) +
    (message.role === "assistant"
      ? toolCallsOf(message)
          .map((call) => JSON.stringify(call.arguments))
          .join("")
      : "");
  const text = [system, JSON.stringify(tools), ...messages.map(render)].join("\n");
  // Local models spend a token on every one to three digits.
  const digits = text.length - text.replaceAll(/\d+/g, "").length;
  return (Buffer.byteLength(text) - digits) / BYTES_PER_TOKEN + digits / 2;
}
