import type { AssistantMessage } from "@herdcall/protocol";
import { backoffMs } from "../backoff.ts";
import type { ModelRequest, ModelResult } from "../ports/index.ts";
import type { RunningSession } from "../session/state.ts";
import { clip } from "../text/format.ts";
import { tokensOf } from "../usage.ts";
import { sleep } from "../waiting.ts";
import type { Equipment } from "./equipment.ts";
import { LimitReached } from "./limit-reached.ts";
import type { Turn } from "./turn.ts";

const MAX_RETRIES = 3;
const RETRY_BACKOFF = { firstMs: 500, maxMs: 8000 };
/** A provider that asks for a longer wait than this is given up on. */
const MAX_RETRY_AFTER_MS = 300_000;
const MAX_ERROR_CHARS = 1000;

export type Prompt = Pick<ModelRequest, "purpose" | "system" | "messages" | "tools">;

type Failure = Extract<ModelResult, { type: "failed" }>;

export type Completion = { readonly type: "reply"; readonly message: AssistantMessage } | Failure;

const ABORTED: Failure = { type: "failed", reason: "aborted", error: "The call was aborted." };

/** Asks the turn's model, with retries, and then each of its fallbacks. */
export async function callModel(
  turn: Turn,
  session: RunningSession,
  equipment: Equipment,
  prompt: Prompt,
): Promise<Completion> {
  for (;;) {
    const [model, next] = equipment.models;
    if (model === undefined) {
      const error = `Agent ${turn.agentId} has no model that it may use. Set its model, or a provider's API key.`;
      return { type: "failed", reason: "fatal", error };
    }
    const result = await withRetries(turn, () =>
      callOnce(turn, session, { ...prompt, model, thinking: equipment.thinking }),
    );
    if (result.type === "reply" || result.reason === "aborted" || result.reason === "overflow" || !next) return result;
    equipment.models.shift();
    turn.host.log.warn(
      { sessionKey: session.key, runId: session.run?.spec.runId, model, next, error: result.error },
      "falling back to the next model",
    );
    await turn.commit({ type: "noted", note: `Model changed from ${model} to ${next}: ${result.error}` });
  }
}

async function withRetries(turn: Turn, call: () => Promise<Completion>): Promise<Completion> {
  const { clock, ids } = turn.host;
  for (let retries = 0; ; retries++) {
    const result = await call();
    if (result.type === "reply" || result.reason !== "transient" || retries === MAX_RETRIES) return result;
    const waitMs = result.retryAfterMs ?? backoffMs(RETRY_BACKOFF, retries, ids.random());
    if (waitMs > MAX_RETRY_AFTER_MS) return result;
    await turn.call(() => sleep(clock, waitMs, turn.signal));
    if (turn.mustHandOver) return ABORTED;
  }
}

async function callOnce(
  turn: Turn,
  { sessionId, run }: RunningSession,
  prompt: Prompt & Pick<ModelRequest, "model" | "thinking">,
): Promise<Completion> {
  const { clock, models } = turn.host;
  const { agentId, signal } = turn;
  const { model } = prompt;
  const began = clock.now();
  const onText = prompt.purpose === "step" ? turn.emitText : (): void => undefined;
  const result =
    (await turn.call(() => models.call({ ...prompt, agentId, sessionId, signal, onText, onProgress() {} }))) ?? ABORTED;
  const timestamp = clock.now();
  // Charged before it is committed: the money is spent either way.
  const exhausted = result.usage && run?.spec.ledgers.length ? await turn.charge(run.spec, result.usage) : undefined;
  if (result.type === "reply") {
    const { content, usage, stopReason } = result;
    const message = {
      role: "assistant",
      content,
      model,
      usage,
      stopReason,
      durationMs: timestamp - began,
      timestamp,
    } as const;
    return { type: "reply", message };
  }
  if (result.usage && tokensOf(result.usage) > 0) await turn.commit({ type: "spent", model, usage: result.usage });
  if (exhausted) throw new LimitReached(exhausted);
  return { ...result, error: clip(result.error, MAX_ERROR_CHARS) };
}
