import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "@herdcall/core";
import { hasCode } from "../../system/error-codes.ts";
import type { ServerFiles } from "./files.ts";

const LOCK_RETRY_MS = 25;
/** Whoever holds the lock may be fetching the binary or recovering a large store. */
const LOCK_WAIT_MS = 600_000;

/** Runs `work` while no other process may start, stop or restart this server. */
export async function exclusively<Result>(
  files: ServerFiles,
  log: Logger,
  work: () => Promise<Result>,
): Promise<Result> {
  const release = await takeLock(files, log);
  try {
    return await work();
  } finally {
    // Fails only for a lock that was lost, which `onCompromised` has logged.
    await release().catch(() => {});
  }
}

/**
 * Retries only while another process holds the lock. The library's own retries would also repeat permanent errors, such
 * as a deleted directory.
 */
async function takeLock(files: ServerFiles, log: Logger): Promise<() => Promise<void>> {
  const { lock } = await import("proper-lockfile");
  const deadline = Date.now() + LOCK_WAIT_MS;
  for (;;) {
    try {
      return await lock(files.directory, {
        lockfilePath: files.lock,
        stale: 5000,
        update: 1000,
        onCompromised: (error) => log.warn({ error: error.message }, "Lost the lock on the embedded NATS server"),
      });
    } catch (error) {
      if (!hasCode(error, "ELOCKED") || Date.now() > deadline) throw error;
    }
    await sleep(LOCK_RETRY_MS);
  }
}
