import { randomUUID } from "node:crypto";
import type { Clock, Ids, System } from "@herdcall/core";
import { HerdcallError } from "@herdcall/protocol";
import { customAlphabet } from "nanoid";
import { destination, levels, type Logger, pino } from "pino";
import { escapeJsonLine } from "../common/deceptive-text.ts";

/** The longest delay that `setTimeout` takes. Given more, it fires at once. */
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

export const clock: Clock = {
  now: Date.now,
  after(delayMs, callback) {
    if (delayMs <= 0) {
      // `setTimeout` would wait a millisecond.
      const immediate = setImmediate(callback);
      return () => clearImmediate(immediate);
    }
    const timer = setTimeout(callback, Math.min(delayMs, MAX_TIMEOUT_MS));
    return () => clearTimeout(timer);
  },
};

export const ids: Ids = {
  token: customAlphabet("abcdefghijklmnopqrstuvwxyz0123456789"),
  uuid: () => randomUUID(),
  random: Math.random,
};

export function createSystem(log: Logger): System {
  return { clock, ids, log };
}

/** JSON lines on stderr, since stdout is for results. */
export function createLogger(level = process.env.HERDCALL_LOG_LEVEL || "info"): Logger {
  const known = [...Object.keys(levels.values), "silent"];
  if (!known.includes(level.toLowerCase())) {
    throw new HerdcallError("config", `HERDCALL_LOG_LEVEL is "${level}". Use one of: ${known.join(", ")}.`);
  }
  return pino(
    { level: level.toLowerCase(), hooks: { streamWrite: escapeJsonLine } },
    destination({ dest: 2, sync: true }),
  );
}
