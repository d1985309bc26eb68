import { type ModelProgress, type ModelRequest, type ModelResult, type Models, tokensOf } from "@herdcall/core";
import type { AssistantMessage, Message, Usage } from "@herdcall/protocol";
import { nanoid } from "nanoid";
import type { Target } from "./targets.ts";

/** A reply with more characters than this for each allowed token shows a server that ignores the limit. */
const MAX_CHARS_PER_TOKEN = 16;
const RETRIES = 2;

export type Question = Pick<ModelRequest, "system" | "messages" | "tools"> & { readonly maxOutputTokens: number };
export type Outcome = { readonly reply: AssistantMessage } | { readonly error: string };

/** The calls of one check. Each is bounded in time and output, and what the server told is kept. */
export class CheckCalls {
  readonly replies: AssistantMessage[] = [];
  /** What the server reported, for failed calls too. */
  readonly usages: Usage[] = [];
  readonly notes = new Set<string>();
  contextWindow?: number;

  readonly #models: Models;
  readonly #target: Target;
  readonly #timeoutMs: number;
  readonly #sessionId = `check-${nanoid()}`;

  constructor(models: Models, target: Target, timeoutMs: number) {
    this.#models = models;
    this.#target = target;
    this.#timeoutMs = timeoutMs;
  }

  async ask(question: Question): Promise<Outcome> {
    const { model } = this.#target;
    const cutOff = new AbortController();
    const timer = setTimeout(() => {
      const remedy = "Check the server. If it is only slow, or still loading the model, raise --timeout.";
      cutOff.abort(`No whole reply came within ${this.#timeoutMs / 1000} s. ${remedy}`);
    }, this.#timeoutMs);
    const timestamp = Date.now();
    let result = await this.#call(question, cutOff);
    // Agents retry these too, so one dropped connection must not fail a model.
    for (let retry = 0; retry < RETRIES && canRetryAtOnce(result); retry++) result = await this.#call(question, cutOff);
    clearTimeout(timer);

    if (result.type === "failed") return { error: cutOff.signal.aborted ? String(cutOff.signal.reason) : result.error };
    const { content, usage, stopReason } = result;
    const durationMs = Date.now() - timestamp;
    const reply: AssistantMessage = { role: "assistant", content, usage, stopReason, model, durationMs, timestamp };
    this.replies.push(reply);
    return { reply };
  }

  async #call(question: Question, cutOff: AbortController): Promise<ModelResult> {
    const { model, thinking, agents } = this.#target;
    let progress: ModelProgress | undefined;
    const result = await this.#models.call({
      ...question,
      agentId: agents[0],
      sessionId: this.#sessionId,
      model,
      thinking,
      purpose: "step",
      signal: cutOff.signal,
      onText() {},
      onProgress(latest) {
        progress = latest;
        if (latest.outputChars <= question.maxOutputTokens * MAX_CHARS_PER_TOKEN) return;
        const remedy = "Check the server's chat template and stop tokens.";
        cutOff.abort(`The reply ran on past the ${question.maxOutputTokens} tokens that were allowed. ${remedy}`);
      },
    });
    this.contextWindow = result.contextWindow ?? this.contextWindow;
    if (result.note !== undefined) this.notes.add(result.note);
    const usage = result.usage ?? progress?.usage;
    if (usage && tokensOf(usage) > 0) this.usages.push(usage);
    return result;
  }
}

function canRetryAtOnce(result: ModelResult): boolean {
  return result.type === "failed" && result.reason === "transient" && !result.retryAfterMs;
}

export function said(content: string): Message {
  return { role: "user", kind: "message", content, timestamp: Date.now() };
}
