import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";

/** @type {NodeJS.Signals[]} */
const FORWARDED = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];

/**
 * Stands in for `exec`, which Node 20 lacks: the program gets this process's terminal and signals, dies if this
 * process is killed, and ends this process the way it ended itself.
 * @param {string} program
 * @param {string[]} args
 * @param {{ cwd?: string, env?: NodeJS.ProcessEnv }} [options]
 * @returns {Promise<never>}
 */
export async function handOver(program, args, options) {
  for (const signal of FORWARDED) process.on(signal, () => child.kill(signal));
  const child = spawn(program, args, { ...options, stdio: "inherit" });
  // Nothing can forward SIGKILL, so a shell waits for this process's end of a pipe to close.
  const watchdog = spawn("/bin/sh", ["-c", 'read -r _; kill -9 "$1"', "herdcall-launcher", String(child.pid)], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  // Windows has no /bin/sh, and ends children with their parent by itself.
  const watchdogGone = once(watchdog, "exit").catch(() => {});

  const [code, signal] = /** @type {[number | null, NodeJS.Signals]} */ (await once(child, "exit"));
  watchdog.kill("SIGKILL");
  await watchdogGone;
  if (code !== null) process.exit(code);
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
  process.exit(128 + constants.signals[signal]);
}
