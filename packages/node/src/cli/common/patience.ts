import { setTimeout as sleep } from "node:timers/promises";
import { HerdcallError } from "@herdcall/protocol";

const PATIENCE_MS = 60_000;
const PAUSE_MS = 250;

/**
 * Retries a read for up to a minute. Runs survive a restart of the nodes or of NATS, so waiting for them should too.
 */
export async function patiently<Result>(read: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
  let deadline: number | undefined;
  for (;;) {
    try {
      return await read();
    } catch (error) {
      deadline ??= Date.now() + PATIENCE_MS;
      if (!(error instanceof HerdcallError && error.retryable) || signal.aborted || Date.now() > deadline) throw error;
      await sleep(PAUSE_MS);
    }
  }
}
