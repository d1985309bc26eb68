import type { Observer } from "@herdcall/core";
import type { Announce } from "@herdcall/protocol";
import type { Logger } from "pino";

const MAX_NOTE_CHARS = 500;

/** Logs the course of each run. Tasks, labels and replies stay out: they are the user's text. */
export function runLog(log: Logger): Observer {
  function logEnd({ runId, childSessionKey: sessionKey, status, stopped, notes, stats }: Announce): void {
    const fields = { runId, sessionKey, status, stopped, runtimeMs: stats.runtimeMs, tokens: stats.totalTokens };
    if (status === "success" || stopped) log.debug(fields, "a run ended");
    else log.warn({ ...fields, notes: notes.slice(0, MAX_NOTE_CHARS) }, "a run failed");
  }

  return {
    committed({ entry: { key, events, effects }, run }) {
      for (const event of events) {
        if (event.type === "childSpawned") {
          const { runId, sessionKey } = event.spec;
          log.debug({ runId, sessionKey, requesterSessionKey: key }, "a run was spawned");
        } else if (event.type === "turnStarted") {
          const fields = { runId: run?.runId, sessionKey: key };
          if (event.resumed) log.info(fields, "took over a turn from a node that went silent");
          else log.debug({ ...fields, waitedMs: event.waitedMs }, "a turn started");
        } else if (event.type === "runAssigned" && event.notBefore !== undefined) {
          log.info({ runId: event.spec.runId, sessionKey: key }, "a run failed and will be restarted");
        }
      }
      for (const effect of effects) if (effect.type === "announce") logEnd(effect.announce);
    },
  };
}
