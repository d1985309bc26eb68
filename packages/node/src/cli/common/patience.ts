import { setTimeout as sleep } from "node:timers/promises";
import { HerdcallError } from "@herdcall/protocol";

const PATIENCE_MS = 60_000;
const PAUSE_MS = 250;

/** Repeats a read through a restart of the nodes or of NATS: the work outlives those, so the wait for it should. */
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
