import type { Subtree, Totals, Usage, UsageByModel } from "@herdcall/protocol";
import type { Prices } from "./settings.ts";

export const NO_USAGE: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
export const NO_RUNS: Subtree = { runs: 0, inputTokens: 0, outputTokens: 0, totalTokens: 0 };

export function tokensOf(usage: Usage): number {
  return usage.input + usage.output + usage.cacheRead + usage.cacheWrite;
}

/** A cost stays unknown until some part of it has a price. */
function addCost(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined ? b : a + (b ?? 0);
}

function estimatedIfAny(...parts: { readonly estimated?: boolean }[]): { estimated?: true } {
  return parts.some(({ estimated }) => estimated) ? { estimated: true } : {};
}

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    input: a.input + b.input,
    output: a.output + b.output,
    cacheRead: a.cacheRead + b.cacheRead,
    cacheWrite: a.cacheWrite + b.cacheWrite,
    costUsd: addCost(a.costUsd, b.costUsd),
    ...estimatedIfAny(a, b),
  };
}

export function addModelUsage(byModel: UsageByModel, model: string, usage: Usage): UsageByModel {
  const before = Object.hasOwn(byModel, model) ? byModel[model] : undefined;
  return { ...byModel, [model]: before ? addUsage(before, usage) : usage };
}

export function totalsOf(byModel: UsageByModel): Totals {
  const usage = Object.values(byModel).reduce(addUsage, NO_USAGE);
  const totalTokens = tokensOf(usage);
  return {
    inputTokens: totalTokens - usage.output,
    outputTokens: usage.output,
    totalTokens,
    costUsd: usage.costUsd,
    ...estimatedIfAny(usage),
  };
}

export function addSubtree(a: Subtree, b: Subtree): Subtree {
  return {
    runs: a.runs + b.runs,
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    totalTokens: a.totalTokens + b.totalTokens,
    costUsd: addCost(a.costUsd, b.costUsd),
    ...estimatedIfAny(a, b),
  };
}

export const TOKENS_PER_PRICE = 1_000_000;

export function costOf(usage: Usage, prices: Prices): number {
  const kinds = ["input", "output", "cacheRead", "cacheWrite"] as const;
  return kinds.reduce((sum, kind) => sum + usage[kind] * prices[kind], 0) / TOKENS_PER_PRICE;
}
