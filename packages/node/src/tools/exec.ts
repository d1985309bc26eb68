import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import type { Tool } from "@herdcall/core";
import { HerdcallError } from "@herdcall/protocol";
import { z } from "zod";
import type { AgentConfig } from "../config/types.ts";
import { defineTool } from "./define-tool.ts";
import { guardingConfig } from "./config-guard.ts";
import type { Folder } from "./folder.ts";
import { HeadAndTail } from "./output.ts";
import { SANDBOX_ENV, sandboxArguments } from "./sandbox.ts";

const DEFAULT_TIMEOUT_SECONDS = 120;
/** Linux takes at most 128 KiB in one argument. */
const MAX_COMMAND_BYTES = 100_000;
const MAX_PRINTED_CHARS = 200_000_000;
/** How long output may trail the shell's exit. A process that left the group could hold the pipe for ever. */
const DRAIN_MS = 1000;

/**
 * Runs its arguments with stderr joined to stdout, beside a watcher that kills the process group when descriptor 3
 * closes. The node holds the other end, so that happens however the node dies.
 */
const SUPERVISOR = '({ read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 &); exec "$@" 2>&1 3<&-';

export interface ExecOptions {
  openFolder(): Promise<Folder>;
  readonly access: AgentConfig["workspaceAccess"];
  /** Without it, commands run bare. */
  readonly bwrap: string | undefined;
  /** The node's PATH, for bare commands. */
  readonly searchPath: string | undefined;
  /** Fires when the node closes. */
  readonly closed: AbortSignal;
}

export function execTool(options: ExecOptions): Tool {
  const { access, bwrap, searchPath = SANDBOX_ENV.PATH, closed } = options;
  const shell = existsSync("/bin/bash") ? "/bin/bash" : "/bin/sh";
  const place = { rw: "the workspace", ro: "the workspace (read-only)", none: "an empty folder" }[access];
  return defineTool({
    name: "exec",
    description: `Run a shell command in ${place}.${bwrap ? " No network." : ""} Background processes end with it.`,
    parameters: z.object({
      command: z.string(),
      timeoutSeconds: z.number().positive().max(3600).optional().describe(`Default ${DEFAULT_TIMEOUT_SECONDS}`),
    }),
    async run({ command, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS }, { signal }) {
      if (Buffer.byteLength(command) > MAX_COMMAND_BYTES || command.includes("\0")) {
        throw new HerdcallError("invalid", "The command is over 100 kB or holds a NUL. Write a script and run that.");
      }
      const folder = await options.openFolder();
      const argv = [...(bwrap ? [bwrap, ...sandboxArguments(folder, access)] : []), shell, "-c", command];
      const env = bwrap ? SANDBOX_ENV : { ...SANDBOX_ENV, PATH: searchPath, HOME: folder.root };
      return guardingConfig(folder, () =>
        runGroup(argv, { cwd: folder.root, env }, timeoutSeconds, AbortSignal.any([signal, closed])),
      );
    },
  });
}

async function runGroup(
  argv: readonly string[],
  place: { cwd: string; env: NodeJS.ProcessEnv },
  timeoutSeconds: number,
  signal: AbortSignal,
): Promise<string> {
  signal.throwIfAborted();
  const child = spawn("/bin/sh", ["-c", SUPERVISOR, "sh", ...argv], {
    ...place,
    detached: true,
    stdio: ["ignore", "pipe", "ignore", "pipe"],
  });
  const output = new HeadAndTail();
  let killedFor: string | undefined;
  let killed = false;
  const kill = (): void => {
    if (killed || child.pid === undefined) return;
    killed = true;
    try {
      process.kill(-child.pid, "SIGKILL");
    } catch {
      // The group has ended already.
    }
  };
  const stop = (why: string): void => {
    killedFor ??= why;
    kill();
  };

  const timer = setTimeout(stop, timeoutSeconds * 1000, `it ran past the time limit of ${timeoutSeconds} s`);
  signal.addEventListener("abort", kill);
  child.stdout?.setEncoding("utf8").on("data", (text: string) => {
    output.add(text);
    if (output.chars > MAX_PRINTED_CHARS) stop("it printed over 200 MB");
  });
  child.once("exit", () => {
    clearTimeout(timer);
    kill();
    setTimeout(() => child.stdout?.destroy(), DRAIN_MS).unref();
  });
  try {
    await once(child, "close");
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", kill);
  }

  signal.throwIfAborted();
  const text = output.toString().trimEnd() || "(no output)";
  if (killedFor) throw new HerdcallError("expired", `${text}\n[Killed: ${killedFor}.]`);
  return child.exitCode === 0
    ? text
    : `${text}\n[Exit ${child.exitCode === null ? `by ${child.signalCode}` : `code ${child.exitCode}`}]`;
}
