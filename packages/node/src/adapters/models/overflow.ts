import { getOverflowPatterns } from "@earendil-works/pi-ai/utils/overflow";
import { figureIn, type ServerError } from "./response/server-error.ts";

/** A prompt that outgrew the context window, with the figures that the server gave. */
export interface Overflow {
  readonly contextWindow?: number;
  readonly promptTokens?: number;
}

const OVERFLOW_CODE = /context_length_exceeded|exceed_context_size|context_?window_?exceeded|request_too_large/i;
const RATE_LIMIT = /rate.?limit|too many requests|tokens per (?:min|hour|day)/i;
/** Words that can mean nothing else. */
const NAMES_THE_WINDOW =
  /(?:exceeds?|(?:greater|longer|larger) than|overflows) [^.]{0,40}(?:context (?:limit|length|window|size)|model length|max_model_len)|maximum context length|context (?:length|window) (?:is|of) only|prompt (?:is )?too long/i;
const LOOSER_WORDS = [
  ...getOverflowPatterns(),
  /`inputs` tokens \+ `max_new_tokens` must be/,
  /reduce the length of the (?:input|prompt)/i,
];

const WINDOW = [
  /\bn_ctx\\*"?: ?(\d+)/, // llama.cpp, LM Studio
  /context limit: \d+ \+ \d+ > (\d+)/, // Anthropic
  /tokens > (\d+) maximum/, // Anthropic
  /(\d+) maximum context length/, // Mistral
  /(?:context (?:length|size|window)|(?:prompt|model|input) length)(?: is| of)?(?: only)? \(?(\d[\d,]*)/i,
  /number of tokens allowed \((\d+)/, // Gemini
  /model token limit: (\d+)/, // Kimi
  /while limit is (\d+)/, // Cerebras
  /configured limit of (\d+) tokens/, // OpenAI
  /`max_new_tokens` must be <= (\d+)/, // Text Generation Inference
];

const PROMPT = [
  /\bn_prompt_tokens\\*"?: ?(\d+)/,
  /context limit: (\d+) \+/,
  /(\d+) tokens > \d+ maximum/,
  /(\d+) (?:in the messages|in your prompt|input tokens|tokens from the input|`inputs` tokens)/,
  /(?:resulted in|(?:prompt|request) (?:contains|has)|keep the first) (\d[\d,]*) tokens/i,
  /(?:input token count|input length|input|request|prompt) \((?:length )?(\d+)/i,
  /(?:n_keep:|current length is) (\d+)/i,
];

export function readOverflow({ status = 400, code, message, raw }: ServerError): Overflow | undefined {
  const isRefusedRequest = [400, 413, 422].includes(status) && !RATE_LIMIT.test(`${code} ${message}`);
  const isOverflow =
    OVERFLOW_CODE.test(code) ||
    (isRefusedRequest && (status === 413 || LOOSER_WORDS.some((words) => words.test(message)))) ||
    // Local servers and gateways pass it on as their own failure.
    ((isRefusedRequest || status === 500) && NAMES_THE_WINDOW.test(message));
  if (!isOverflow) return undefined;
  const text = `${message} ${raw}`;
  // OpenRouter counts the tools apart.
  const routed = (figureIn(message, [/(\d+) of text input/]) ?? 0) + (figureIn(message, [/(\d+) of tool input/]) ?? 0);
  return { contextWindow: figureIn(text, WINDOW), promptTokens: routed || figureIn(text, PROMPT) };
}
