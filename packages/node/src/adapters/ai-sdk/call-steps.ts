import type { RunnerContext } from "@herdcall/core";
import { fromStored, toStored } from "./stored-value.ts";

/**
 * The steps of one call of `generateText` or `streamText`. They are named by position, as in `draft/model-2` and
 * `draft/send_email-2.1`: a prompt may hold the time, and some providers give every tool call the same id.
 */
export class CallSteps {
  readonly run: RunnerContext;
  readonly #id: string;
  #modelCalls = 0;
  /** By tool call id: the number of the model call that last used it, and its place in that reply. */
  readonly #positions = new Map<string, string>();

  constructor(run: RunnerContext, id: string) {
    this.run = run;
    this.#id = id;
  }

  nextModelCall(): { id: string; madeCalls(toolCallIds: readonly string[]): void } {
    const number = ++this.#modelCalls;
    return {
      id: `${this.#id}/model-${number}`,
      madeCalls: (toolCallIds) => toolCallIds.forEach((id, at) => this.#positions.set(id, `${number}.${at + 1}`)),
    };
  }

  /** A call that came with the prompt has no position, and its id is the same each time. */
  toolCallId(toolName: string, toolCallId: string): string {
    return `${this.#id}/${toolName}-${this.#positions.get(toolCallId) ?? toolCallId}`;
  }

  /** As `run.step`, for values that are not all JSON. */
  async step<Value>(id: string, work: () => Promise<Value>, idempotent: boolean): Promise<Value> {
    return fromStored(await this.run.step(id, async () => toStored(await work()), { idempotent })) as Value;
  }

  /** Fires when the run is stopped, or when any of the others does. */
  signal(...others: (AbortSignal | undefined)[]): AbortSignal {
    return AbortSignal.any([this.run.signal, ...others.filter((other) => other !== undefined)]);
  }
}
