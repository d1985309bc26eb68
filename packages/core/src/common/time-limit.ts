import { createContext, Script } from "node:vm";

export class TooSlow extends Error {}

const context = createContext({ work: undefined });
const callWork = new Script("work()");

/** Runs synchronous work, and throws `TooSlow` once it has held the thread for `limitMs`, even inside a RegExp. */
export function withinTime<T>(limitMs: number, work: () => T): T {
  for (let allowedMs = limitMs; ; allowedMs *= 2) {
    const before = process.threadCpuUsage();
    context.work = work;
    try {
      return callWork.runInContext(context, { timeout: allowedMs }) as T;
    } catch (error) {
      if ((error as { code?: string }).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      // If the machine was busy or the process paused, the work has not had its time, and is tried again with longer.
      const { user, system } = process.threadCpuUsage(before);
      if ((user + system) / 1000 > limitMs * 0.8) throw new TooSlow();
    } finally {
      context.work = undefined;
    }
  }
}
