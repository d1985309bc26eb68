import type { Usage } from "@herdcall/protocol";
import type { wrapLanguageModel } from "ai";

export type Model = ReturnType<typeof wrapLanguageModel>;
type ModelUsage = Awaited<ReturnType<Model["doGenerate"]>>["usage"];

const CHARS_PER_TOKEN = 4;

/** The SDK's providers are named like `openai.responses`, and its gateway's models like `openai/gpt-5`. */
export function modelName({ provider, modelId }: Pick<Model, "provider" | "modelId">): string {
  const [name] = provider.split(".");
  return name === "gateway" ? modelId : `${name}/${modelId}`;
}

/** Files are left out, as their bytes say little about their tokens. */
function estimate(content: unknown): number {
  const json = JSON.stringify(content, function (this: { mediaType?: string }, key, value: unknown) {
    return key === "data" && this.mediaType ? undefined : value;
  });
  return Math.ceil(json.length / CHARS_PER_TOKEN);
}

/** The SDK's total of input tokens includes cached ones, and ours does not. A count that is missing is estimated. */
export function usageOf(usage: ModelUsage | undefined, prompt: unknown, reply: unknown): Usage {
  const { total, noCache, cacheRead = 0, cacheWrite = 0 } = usage?.inputTokens ?? {};
  const input = noCache ?? Math.max(0, (total ?? estimate(prompt)) - cacheRead - cacheWrite);
  return { input, output: usage?.outputTokens.total ?? estimate(reply), cacheRead, cacheWrite };
}
