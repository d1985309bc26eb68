import { MockLanguageModelV4 } from "ai/test";

export const CONFIG = {
  models: {
    providers: {
      acme: {
        baseUrl: "http://127.0.0.1/unused",
        api: "openai-completions",
        apiKey: "unused",
        models: [{ id: "m", cost: { input: 1000, output: 2000, cacheRead: 100, cacheWrite: 0 } }],
      },
    },
  },
};

/** At the prices above, $0.084 a call. */
const usage = {
  inputTokens: { total: 100, noCache: undefined, cacheRead: 40, cacheWrite: undefined },
  outputTokens: { total: 10, text: 10, reasoning: 0 },
};

/** Text, or tool calls as pairs of a name and an input. Every call has the same id, as with some providers. */
type Reply = string | [string, object][];
type Script = (request: { results: any[]; prompt: any[]; abortSignal?: AbortSignal }) => Reply | Promise<Reply>;

export function scriptedModel(script: Script, modelId = "m") {
  async function generate({ prompt, abortSignal }: any): Promise<any> {
    const results = prompt.flatMap(({ role, content }: any) =>
      role === "tool" ? content.map(({ output }: any) => output) : [],
    );
    const reply = await script({ results, prompt, abortSignal });
    const content =
      typeof reply === "string"
        ? [{ type: "text", text: reply }]
        : reply.map(([toolName, input]) => ({
            type: "tool-call",
            toolCallId: "call_0",
            toolName,
            input: JSON.stringify(input),
          }));
    const finishReason = { unified: typeof reply === "string" ? "stop" : "tool-calls", raw: undefined };
    return { content, finishReason, usage, warnings: [], request: { body: "the raw request" } };
  }
  async function doStream(options: any): Promise<any> {
    const { content, finishReason } = await generate(options);
    const parts = content.flatMap((part: any) => {
      if (part.type !== "text") return part;
      const deltas = Array.from(part.text, (delta) => ({ type: "text-delta", id: "t", delta }));
      return [{ type: "text-start", id: "t" }, ...deltas, { type: "text-end", id: "t" }];
    });
    return { stream: ReadableStream.from([...parts, { type: "finish", finishReason, usage }]) };
  }
  return new MockLanguageModelV4({ provider: "acme.chat", modelId, doGenerate: generate, doStream });
}
