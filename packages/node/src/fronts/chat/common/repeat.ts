import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import { ChatError } from "./errors.ts";
import type { BotContext } from "./types.ts";

/** Runs a step again and again until the signal aborts, and backs off while it fails. */
export async function repeat(
  what: string,
  { log, credentials }: Pick<BotContext, "log" | "credentials">,
  signal: AbortSignal,
  step: () => Promise<void>,
): Promise<void> {
  async function attempt(): Promise<void> {
    try {
      await step();
    } catch (cause) {
      signal.throwIfAborted();
      const error = credentials.describe(cause);
      const needsOperator = cause instanceof ChatError && cause.kind !== "transient";
      log[needsOperator ? "error" : "warn"]({ error }, `${what} failed, and will be tried again`);
      if (cause instanceof ChatError && cause.afterMs) await sleep(cause.afterMs, undefined, { signal });
      // Thrown afresh, because p-retry gives up on a TypeError.
      throw new Error(error, { cause });
    }
  }

  try {
    for (;;) await pRetry(attempt, { retries: Infinity, minTimeout: 250, maxTimeout: 15_000, randomize: true, signal });
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}
