import { spawn } from "node:child_process";
import { once } from "node:events";

/**
 * How long to keep reading after the program exits. A process that left the group could hold the pipes open for ever.
 */
const DRAIN_MS = 1000;

/**
 * A shell script that starts a background watcher and then execs its arguments. The watcher kills the process group
 * when descriptor 3 closes. The node holds the other end, so that happens however the node dies.
 */
const SUPERVISOR = '({ read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 &); exec "$@" 3<&-';

export interface GroupOptions {
  readonly cwd: string | undefined;
  readonly env: NodeJS.ProcessEnv;
  readonly input?: string;
  /** Kills the group. */
  readonly signal: AbortSignal;
  readonly onStart?: (pid: number) => void;
  readonly onStdout: (text: string) => void;
  /** Without it, stderr is joined to stdout. */
  readonly onStderr?: (text: string) => void;
}

export interface Exit {
  readonly code: number | null;
  readonly killedBy: NodeJS.Signals | null;
}

/**
 * Runs a program in its own process group, which is killed when the program exits or the node dies. Rejects only if the
 * program cannot be started.
 */
export async function runInGroup(argv: readonly string[], options: GroupOptions): Promise<Exit> {
  const { cwd, env, input, signal, onStart, onStdout, onStderr } = options;
  signal.throwIfAborted();
  const child = spawn("/bin/sh", ["-c", onStderr ? SUPERVISOR : `${SUPERVISOR} 2>&1`, "herdcall", ...argv], {
    cwd,
    env,
    detached: true,
    stdio: [input === undefined ? "ignore" : "pipe", "pipe", onStderr ? "pipe" : "ignore", "pipe"],
  });
  const kill = (): void => killGroup(child.pid);
  if (child.pid !== undefined) onStart?.(child.pid);

  // The pipes are absent when the node is out of descriptors.
  child.stdout?.setEncoding("utf8").on("data", onStdout);
  if (onStderr) child.stderr?.setEncoding("utf8").on("data", onStderr);
  // A program need not read its input; its exit status tells how it went.
  child.stdin?.on("error", () => {}).end(input);

  let drain: NodeJS.Timeout | undefined;
  signal.addEventListener("abort", kill);
  child.once("exit", () => {
    signal.removeEventListener("abort", kill);
    kill();
    // Node runs timers before I/O, so on a busy node output may still be unread. `setImmediate` lets it be read first.
    drain = setTimeout(() => setImmediate(() => child.stdio.forEach((pipe) => pipe?.destroy())), DRAIN_MS);
  });
  try {
    await once(child, "close");
  } finally {
    clearTimeout(drain);
    signal.removeEventListener("abort", kill);
  }
  return { code: child.exitCode, killedBy: child.signalCode };
}

function killGroup(pid: number | undefined): void {
  try {
    if (pid !== undefined) process.kill(-pid, "SIGKILL");
  } catch {
    // The group has ended already.
  }
}
