import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { HerdcallError } from "@herdcall/protocol";
import type { ServerFiles } from "./files.ts";
import { anyonePresent, enter, watch } from "./presence.ts";

const POLL_MS = 10;
const STOP_GRACE_MS = 15_000;

/**
 * A shell script that runs the program in its arguments, and ends it once stdin is closed.
 * A shell costs well under a megabyte, where a second Node would cost forty.
 */
export const WATCHDOG = 'exec 4<&0; (exec 3>&- >/dev/null 2>&1; read -r _ <&4; kill 0) & exec "$@" </dev/null 4<&-';

/** Starts a server that exits when no process holds `files.users` open. The caller must already hold it. */
export async function launch(binary: string, files: ServerFiles): Promise<void> {
  const log = openSync(files.log, "w", 0o600);
  const users = watch(files.users);
  const presence = enter(files.server);
  const child = spawn("/bin/sh", ["-c", WATCHDOG, "herdcall-watchdog", binary, "--config", files.config], {
    cwd: files.directory,
    env: {},
    stdio: [users, log, log, presence],
    // Ctrl-C goes to the terminal's process group, and nodes need the server while they drain.
    detached: true,
  });
  for (const descriptor of [log, users, presence]) closeSync(descriptor);
  child.unref();
  await once(child, "spawn");

  // There is no deadline, because recovering a large store after a crash can take minutes.
  for (;;) {
    const alive = anyonePresent(files.server);
    const output = await readFile(files.log, "utf8");
    if (!alive) {
      const reason = output.trim().split("\n").at(-1);
      throw new HerdcallError("unavailable", `nats-server stopped while starting: ${reason} (see ${files.log}).`);
    }
    if (output.includes("Server is ready")) return;
    await sleep(POLL_MS);
  }
}

export async function serverPid(files: ServerFiles): Promise<number> {
  return Number(await readFile(files.pid, "utf8"));
}

async function exitsInTime(files: ServerFiles): Promise<boolean> {
  const deadline = performance.now() + STOP_GRACE_MS;
  while (anyonePresent(files.server) && performance.now() < deadline) await sleep(POLL_MS);
  return !anyonePresent(files.server);
}

/** Waits for a server that has lost its last user, and kills one that lingers. */
export async function waitForExit(files: ServerFiles): Promise<void> {
  if (!(await exitsInTime(files))) await kill(files);
}

/** This loses nothing, since the server syncs every write before it acknowledges it. */
export async function kill(files: ServerFiles): Promise<void> {
  const pid = await serverPid(files);
  if (pid > 1) process.kill(pid, "SIGKILL");
  if (!(await exitsInTime(files))) {
    throw new HerdcallError("unavailable", `The nats-server in ${files.directory} does not stop. End it, then retry.`);
  }
}
