import type { Api, Model } from "@earendil-works/pi-ai";
import { calculateCost } from "@earendil-works/pi-ai/models";
import {
  applyOpenRouterReportedCost,
  isOpenRouterModel,
  type OpenRouterUsageAccounting,
} from "@earendil-works/pi-ai/utils/openrouter-cost";
import type { Usage } from "@herdcall/protocol";
import type { Endpoint } from "./endpoint.ts";
import { countOf, type Fields, fieldsOf } from "./json.ts";
import { NO_USAGE } from "./messages.ts";

const KINDS = ["prompt", "uncached", "output", "cacheRead", "cacheWrite", "cacheWrite1h"] as const;

/** A server gives either the whole `prompt` or its `uncached` part. */
type Counts = Record<(typeof KINDS)[number], number>;

/** The tokens that a server has reported for one call. */
export class Meter {
  /** Undefined until the server reports something. */
  usage?: Usage;

  readonly #counts: Counts = { prompt: 0, uncached: 0, output: 0, cacheRead: 0, cacheWrite: 0, cacheWrite1h: 0 };
  readonly #model: Model<Api>;
  readonly #isPriced: boolean;

  constructor({ model, entry }: Endpoint) {
    this.#model = model;
    this.#isPriced = entry.prices !== undefined;
  }

  get usageOrZero(): Usage {
    return this.usage ?? { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, ...(this.#isPriced && { costUsd: 0 }) };
  }

  /** Reports are running totals, and a later one may leave out what an earlier one gave. */
  report(reported: Partial<Record<keyof Counts, unknown>>, source: Fields): void {
    const counts = this.#counts;
    for (const kind of KINDS) counts[kind] = countOf(reported[kind]) || counts[kind];
    const { prompt, uncached, output, cacheRead, cacheWrite, cacheWrite1h } = counts;
    // A cached count above the prompt's shows that the server left it out of the prompt's.
    const cached = cacheRead + cacheWrite;
    const input = prompt ? (cached > prompt ? prompt : prompt - cached) : uncached;
    if (input + output + cached === 0) return;
    this.usage = { input, output, cacheRead, cacheWrite };
    if (!this.#isPriced) return;
    const priced = {
      ...NO_USAGE,
      ...this.usage,
      cacheWrite1h: Math.min(cacheWrite1h, cacheWrite),
      cost: { ...NO_USAGE.cost },
    };
    calculateCost(this.#model, priced);
    if (isOpenRouterModel(this.#model))
      applyOpenRouterReportedCost(priced, source as unknown as OpenRouterUsageAccounting);
    this.usage.costUsd = priced.cost.total;
  }

  /** Takes `usage` as either OpenAI API or an imitator writes it. */
  reportOpenAi(usage: Fields): void {
    const prompt = countOf(usage.prompt_tokens ?? usage.input_tokens);
    const written = countOf(usage.completion_tokens ?? usage.output_tokens);
    const ofPrompt = fieldsOf(usage.prompt_tokens_details ?? usage.input_tokens_details);
    const ofOutput = fieldsOf(usage.completion_tokens_details ?? usage.output_tokens_details);
    const reasoning = countOf(ofOutput.reasoning_tokens ?? usage.reasoning_tokens);
    // xAI and Gemini leave reasoning out of the completion's count, but bill it and put it in the total.
    const output = Math.max(
      reasoning > written ? written + reasoning : written,
      prompt && countOf(usage.total_tokens) - prompt,
    );
    const cacheRead = [
      ofPrompt.cached_tokens,
      usage.prompt_cache_hit_tokens,
      usage.cached_tokens,
      usage.cache_read_input_tokens,
    ];
    const cacheWrite = ofPrompt.cache_write_tokens ?? usage.cache_creation_input_tokens;
    const uncached = usage.prompt_cache_miss_tokens;
    this.report({ prompt, uncached, output, cacheRead: cacheRead.find(countOf), cacheWrite }, usage);
  }
}
