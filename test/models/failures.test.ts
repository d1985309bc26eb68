import type { ModelRequest } from "@herdcall/core";
import type { Message } from "@herdcall/protocol";
import { expect, test } from "vitest";
import { chat, chunk, type Raw, refusal, serve, type Served, sse } from "./raw-server.ts";
import { assistant, user } from "./setup.ts";

const overflow = (contextWindow?: number, promptTokens?: number) => ({
  reason: "overflow",
  contextWindow,
  promptTokens,
});
const [TRANSIENT, FATAL] = [{ reason: "transient" }, { reason: "fatal" }];
const RATE_LIMIT = { ...TRANSIENT, cause: "rateLimit" };
const BAD_REPLY = { ...TRANSIENT, cause: "badReply" };
const tooLarge = (requested: number) =>
  refusal(
    413,
    `Request too large for model \`m\` on tokens per minute (TPM): Limit 8000, Requested ${requested}, please reduce your message size`,
    { code: "rate_limit_exceeded" },
  );

// oxfmt-ignore
test.each<[string, Raw, object]>([
  ["Anthropic's prompt and cap", refusal(400, "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000, decrease input length"), overflow(200_000, 190_000)],
  ["Anthropic's prompt", refusal(400, "prompt is too long: 210000 tokens > 200000 maximum"), overflow(200_000, 210_000)],
  ["llama.cpp's overflow", refusal(400, "the request exceeds the available context size", { type: "exceed_context_size_error", n_prompt_tokens: 5000, n_ctx: 4096 }), overflow(4096, 5000)],
  ["llama.cpp's error field", 'error: {"code":400,"message":"the request exceeds the available context size"}\n\n', overflow()],
  ["vLLM's overflow", { status: 400, body: { object: "error", message: "This model's maximum context length is 8192 tokens. However, your request has 9000 input tokens." } }, overflow(8192, 9000)],
  ["LM Studio's overflow", { status: 400, body: { error: "The number of tokens to keep from the initial prompt is greater than the context length (n_keep: 5000 >= n_ctx: 4096)" } }, overflow(4096, 5000)],
  ["OpenRouter's overflow", refusal(400, "This endpoint's maximum context length is 8192 tokens. However, you requested about 41500 tokens (9000 of text input, 500 of tool input, 32000 in the output)."), overflow(8192, 9500)],
  ["Mistral's overflow", { status: 400, body: { object: "error", message: "Prompt contains 40000 tokens and 0 draft tokens, too large for model with 32768 maximum context length" } }, overflow(32_768, 40_000)],
  ["Gemini's overflow, in a list", { status: 400, body: [{ error: { code: 400, message: "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)." } }] }, overflow(1_048_576, 1_200_000)],
  ["an overflow that a router quotes", refusal(400, "Provider returned error", { metadata: { raw: '{"error":{"message":"prompt is too long: 210000 tokens > 200000 maximum"}}' } }), overflow(200_000, 210_000)],
  ["an overflow by its code alone", refusal(400, "No", { code: "context_length_exceeded" }), overflow()],
  ["a 503 that speaks of tokens", refusal(503, "Too many tokens in flight"), TRANSIENT],
  ["a 400 that speaks of a timeout", refusal(400, "Invalid schema for property timeout"), FATAL],
  ["credit held for running calls", { status: 402, headers: { "retry-after": "3" }, body: { error: { message: "Add credits", metadata: { reason: "in_flight_budget_exhausted" } } } }, { ...RATE_LIMIT, retryAfterMs: 3000 }],
  ["no credit", refusal(402, "You requested up to 32000 tokens, but can only afford 12"), { ...FATAL, error: expect.stringContaining("Add credit") }],
  ["a prompt above the tokens a minute", tooLarge(50_000), { ...FATAL, error: expect.stringContaining("rate limit") }],
  ["tokens a minute used up", refusal(429, "Rate limit reached on tokens per minute (TPM): Limit 8000, Used 7000, Requested 3000"), RATE_LIMIT],
  ["Groq's failed tool call", refusal(400, "Failed to call a function.", { code: "tool_use_failed" }), BAD_REPLY],
  ["the same in mid-stream", `event: error\n${sse({ error: { message: "Failed", type: "invalid_request_error", code: "tool_use_failed", status_code: 400 } })}`, BAD_REPLY],
  ["Azure's content filter", refusal(400, "Filtered", { code: "content_filter" }), { ...FATAL, error: expect.stringContaining("content filter") }],
  ["a 429 inside a 200", JSON.stringify({ error: { code: 429, message: "Too many tokens" } }), RATE_LIMIT],
  ["Anthropic's rate limit in mid-stream", sse({ error: { type: "rate_limit_error", message: "Slow down" } }), RATE_LIMIT],
  ["a malformed tool call as the finish reason", sse({ choices: [{ delta: {}, finish_reason: "malformed_function_call" }] }), BAD_REPLY],
  ["a web page in place of a reply", "<html><title>Sign in</title></html>", BAD_REPLY],
  ["a 401 inside a 200", JSON.stringify({ error: { code: "401", message: "Try your request again" } }), { ...FATAL, error: expect.stringContaining("credential") }],
  ["a 400 in mid-stream", sse(chunk({ content: "Hi" }), { error: { code: 400, message: "timeout is not valid" } }), FATAL],
  ["a 502 in a choice", sse({ choices: [{ error: { code: 502, message: "Invalid upstream" }, finish_reason: "error" }] }), { ...TRANSIENT, error: expect.stringContaining("Invalid upstream") }],
  ["an error with no code in mid-stream", sse(chunk({ content: "Hi" }), { error: "The runner stopped" }), TRANSIENT],
  ["LM Studio's wrong path", JSON.stringify({ error: "Unexpected endpoint or method." }), FATAL],
  ["a gateway's page", { status: 502, body: "<html><title>Bad Gateway</title><body>…</body></html>" }, { ...TRANSIENT, error: "lab/model answered HTTP 502: Bad Gateway." }],
])("%s", async (_, response, expected) => {
  const { call, requests } = await serve(() => response);
  expect(await call()).toMatchObject(expected);
  expect(requests).toHaveLength(1);
});

const NONE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const resultOf = (toolCallId: string): Message => ({
  role: "toolResult",
  toolCallId,
  toolName: "read",
  content: "x",
  isError: false,
  durationMs: 1,
  timestamp: 3,
});
const FOREIGN_TURN = [
  user("one"),
  user("two"),
  assistant(
    {
      type: "reply",
      content: [{ type: "toolCall", id: "toolu_0123456789", name: "read", arguments: {} }],
      usage: NONE,
      stopReason: "toolUse",
    },
    "other/model",
  ),
  resultOf("toolu_0123456789"),
  user("three"),
];
const OK: Record<string, string> = {
  "openai-completions": chat("Hi"),
  "anthropic-messages": sse({ type: "message_stop" }),
  "openai-responses": sse({ type: "response.completed" }),
  "google-generative-ai": sse({ candidates: [{ finishReason: "STOP" }] }),
};
const CLAUDE = { api: "anthropic-messages" };
const OPENAI = { provider: "openai", model: { id: "gpt-6.1-terra" } };
const HIGH = { thinking: "high" } as const;

interface Cure {
  /** The server's answer to a request that it does not take. */
  refuses(body: any): Raw | false;
  readonly served?: Served;
  readonly request?: Partial<ModelRequest>;
  /** Part of the request that is taken. */
  readonly sent?: object;
  readonly note?: string;
}

// oxfmt-ignore
test.each(Object.entries<Cure>({
  "Groq's tokens a minute": { refuses: (body) => body.max_tokens > 7000 && tooLarge(body.max_tokens + 1000), sent: { max_tokens: 6300 } },
  "OpenRouter's credit": { refuses: (body) => body.max_tokens > 4000 && refusal(402, "You requested up to 32000 tokens, but can only afford 4000."), sent: { max_tokens: 3600 } },
  "vLLM's window": { refuses: (body) => body.max_tokens > 8000 && refusal(400, "'max_tokens' is too large: 32000. This model's maximum context length is 8192 tokens and your request has 37 input tokens"), sent: { max_tokens: 2048 } },
  "Anthropic's longest reply": { served: CLAUDE, refuses: (body) => body.max_tokens > 8192 && refusal(400, "max_tokens: 32000 > 8192, which is the maximum allowed number of output tokens for claude-3-5-haiku-20241022"), sent: { max_tokens: 8192 } },
  "DeepSeek's longest reply": { refuses: (body) => body.max_tokens > 8192 && refusal(400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"), sent: { max_tokens: 8192 } },
  "the cap's name": { refuses: (body) => "max_tokens" in body && refusal(400, "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."), sent: { max_completion_tokens: 32_000 } },
  "stream_options": { refuses: (body) => "stream_options" in body && { status: 422, body: { detail: [{ type: "extra_forbidden", loc: ["body", "stream_options"] }] } } },
  "store": { served: { api: "openai-responses" }, refuses: (body) => "store" in body && refusal(400, 'Unknown name "store": Cannot find field.') },
  "the developer role": { served: OPENAI, refuses: (body) => body.messages[0].role === "developer" && refusal(400, "unknown variant `developer`") },
  "turns that must alternate": { request: { messages: FOREIGN_TURN }, refuses: (body) => /(user|tool),user/.test(body.messages.map(({ role }: any) => role).join()) && refusal(500, "Conversation roles must alternate user/assistant/user/assistant/..."), sent: { messages: [{}, { content: "one\n\ntwo" }, {}, {}, { role: "assistant" }, { content: "three" }] } },
  "Mistral's ids": { request: { messages: FOREIGN_TURN }, refuses: (body) => !/^[a-z0-9]{9}$/.test(body.messages[4].tool_call_id) && refusal(400, "Tool call id was toolu_0123456789 but must be a-z, A-Z, 0-9, with a length of 9.") },
  "Gemini under another name": { request: { messages: FOREIGN_TURN }, refuses: (body) => !body.messages[3].tool_calls[0].extra_content && refusal(400, "Function call is missing a thought_signature in functionCall parts.") },
  "a model that cannot think": { request: HIGH, refuses: (body) => "reasoning_effort" in body && refusal(400, '"llama3" does not support thinking'), note: "no level was sent" },
  "a level that the model lacks": { request: { thinking: "xhigh" }, refuses: (body) => body.reasoning_effort === "xhigh" && refusal(400, "'reasoning_effort' does not support 'xhigh' with this model. Supported values are: 'low', 'medium', and 'high'."), sent: { reasoning_effort: "high" }, note: '"high" was used' },
  "OpenAI's tools with thinking": { served: OPENAI, request: HIGH, refuses: (body) => body.reasoning_effort !== "none" && refusal(400, "Function tools with reasoning_effort are not supported in /v1/chat/completions."), note: "thinking was turned off" },
  "a Claude that thinks adaptively": { served: CLAUDE, request: HIGH, refuses: (body) => body.thinking.type === "enabled" && refusal(400, '"thinking.type.enabled" is not supported for this model. Use "thinking.type.adaptive" and "output_config.effort"'), sent: { thinking: { type: "adaptive" }, output_config: { effort: "high" } } },
  "a Gemini that cannot think": { served: { api: "google-generative-ai" }, request: HIGH, refuses: (body) => "thinkingConfig" in body.generationConfig && refusal(400, "Thinking is not enabled for this model"), note: "no level was sent" },
}))("a request is changed for %s, and the change is kept", async (_, { refuses, served, request, sent = {}, note }) => {
  const { call, requests } = await serve((body) => refuses(body) || (OK[served?.api ?? "openai-completions"] ?? ""), served);
  for (const count of [2, 3]) {
    const result = await call(request);
    expect(result).toMatchObject({ type: "reply" });
    expect(result.note).toEqual(note && expect.stringContaining(note));
    expect(requests).toHaveLength(count);
    expect(requests.at(-1)?.body).toMatchObject(sent);
  }
});

test("changes that never help are bounded, and forgotten", async () => {
  const { call, requests } = await serve((body) => refusal(400, `max_tokens must be at most ${body.max_tokens - 1}`));
  expect(await call()).toMatchObject(FATAL);
  expect(requests).toHaveLength(7);
  await call();
  expect(requests[7]?.body.max_tokens).toBe(32_000);
});

test("a signature on a Chat Completions call goes back on it", async () => {
  const extra_content = { google: { thought_signature: "c2ln" } };
  const { call, requests, ref } = await serve(() =>
    chat({ tool_calls: [{ id: "x", function: { name: "read" }, extra_content }] }),
  );
  const again = await call({ messages: [user("go"), assistant(await call(), ref), resultOf("x")] });
  expect(requests[1]?.body.messages[2].tool_calls).toMatchObject([{ id: "x", extra_content }]);
  expect(again).toMatchObject({ content: [{ id: expect.stringMatching(/^call_/) }] });
});

test.each(["openai-completions", "google-generative-ai"])(
  "over %s, Gemini 3 gets a stand-in signature on another model's call",
  async (api) => {
    for (const [id, isSigned] of [
      ["gemini-3-pro", true],
      ["gemini-2.5-pro", false],
    ] as const) {
      const { call, requests } = await serve(() => OK[api] ?? "", { api, model: { id } });
      await call({ messages: FOREIGN_TURN });
      expect(/thought_?signature":"skip_thought_signature_validator"/i.test(JSON.stringify(requests[0]?.body))).toBe(
        isSigned,
      );
    }
  },
);

test("a kept connection that the server has closed is no failure", async () => {
  const used = new Set();
  const { call, requests } = await serve(() => (response) => {
    if (used.has(response.socket)) return void response.destroy();
    used.add(response.socket);
    response.end(chat("Hi"));
  });
  await call();
  expect(await call()).toMatchObject({ type: "reply" });
  expect(requests).toHaveLength(3);
});
