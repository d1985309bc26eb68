// Limits are kept by looking, because the kernel's own do not fit. An rlimit on memory counts what a program reserves,
// which stops JVMs and sanitizers from starting, and binds each process alone. A cgroup needs rights that a node seldom has.
import { readdirSync, readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import type { ExecLimits } from "../../config/types.ts";

const LOOK_EVERY_MS = 100;

/** Resolves to the limit that a process and its descendants have passed, in words, or to nothing once `ended` fires. */
export async function watchUsage(pid: number, limits: ExecLimits, ended: AbortSignal): Promise<string | undefined> {
  const { maxMemoryMb, maxProcesses } = limits;
  while (await delay(LOOK_EVERY_MS, true, { signal: ended }).catch(() => false)) {
    const pids = [String(pid)];
    let threads = 0;
    let residentKb = 0;
    for (const one of pids) {
      const tasks = unlessGone(() => readdirSync(`/proc/${one}/task`)) ?? [];
      threads += tasks.length;
      if (Math.max(threads, pids.length) > maxProcesses)
        return `it had over ${maxProcesses} processes and threads (tools.exec.maxProcesses)`;
      for (const task of tasks) pids.push(...(read(`/proc/${one}/task/${task}/children`).match(/\d+/g) ?? []));
      residentKb += sumKb(read(`/proc/${one}/status`), /^Rss(?:Anon|Shmem):\s*(\d+)/gm);
    }
    if (residentKb > maxMemoryMb * 1024 && (await sharedOutKb(pids)) > maxMemoryMb * 1024)
      return `it used over ${maxMemoryMb} MB of memory (tools.exec.maxMemoryMb)`;
  }
  return undefined;
}

/** Counts a page that forked processes share only once. It is slow, so it only confirms the quick count. */
async function sharedOutKb(pids: readonly string[]): Promise<number> {
  let total = 0;
  for (const pid of pids) {
    const rollup = await readFile(`/proc/${pid}/smaps_rollup`, "utf8").catch(() => read(`/proc/${pid}/status`));
    total += sumKb(rollup, /^(?:Pss_|Rss)(?:Anon|Shmem):\s*(\d+)/gm);
  }
  return total;
}

function sumKb(text: string, field: RegExp): number {
  return [...text.matchAll(field)].reduce((sum, [, kb]) => sum + Number(kb), 0);
}

function read(path: string): string {
  return unlessGone(() => readFileSync(path, "utf8")) ?? "";
}

/** A process may end at any moment. */
function unlessGone<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
