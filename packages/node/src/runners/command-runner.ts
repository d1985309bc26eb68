import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import type { Runner, RunnerContext } from "@herdcall/core";
import { errorMessage, LIMITS } from "@herdcall/protocol";

export interface CommandRunnerOptions {
  /** A program on `PATH`, or its path. No shell reads it or its arguments. */
  readonly command: string;
  readonly args?: readonly string[];
  readonly cwd?: string;
  /** The program's keys and settings. Of the node's own environment it gets only `PATH`, `HOME` and the like. */
  readonly env?: Readonly<Record<string, string | undefined>>;
}

const INHERITED = ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR"];
const STDERR_KEPT_CHARS = 64_000;
const STDERR_SHOWN_CHARS = 2000;
/** Shorter values are settings, and hiding them would garble the message. */
const MIN_SECRET_CHARS = 8;

/**
 * Starts the program beside a watchdog that kills their process group once descriptor 3 closes. The kernel closes it
 * when a node dies, so the program does not go on beside the copy that another node starts.
 */
const GUARD = '(read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-';

/** Runs a command-line agent as a sub-agent: the task on stdin, the result on stdout, and failure by exit status. */
export function commandRunner(options: CommandRunnerOptions): Runner {
  return (context) => runCommand(options, context);
}

async function runCommand(options: CommandRunnerOptions, context: RunnerContext): Promise<string> {
  const { command, args = [], cwd, env = {} } = options;
  const { signal } = context;
  signal.throwIfAborted();
  const child = spawn("/bin/sh", ["-c", GUARD, "herdcall", command, ...args], {
    cwd,
    env: {
      ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
      ...env,
      HERDCALL_RUN_ID: context.runId,
      HERDCALL_SESSION_KEY: context.sessionKey,
    },
    detached: true,
    stdio: ["pipe", "pipe", "pipe", "pipe"],
  });
  const [stdin, stdout, stderr] = child.stdio as unknown as [Writable, Readable, Readable];

  function abandon(): void {
    killGroup(child.pid);
    // A process that left the group may still hold the pipes.
    for (const pipe of child.stdio) pipe?.destroy();
  }

  let output = "";
  let complaints = "";
  stdout.setEncoding("utf8").on("data", (text: string) => {
    output += text;
    if (output.length > LIMITS.textChars) abandon();
    else context.emitText(text);
  });
  stderr.setEncoding("utf8").on("data", (text: string) => {
    complaints = (complaints + text).slice(-STDERR_KEPT_CHARS);
  });
  // A program need not read its input; its exit status tells how it went.
  stdin.on("error", () => {}).end(context.task);
  child.once("exit", () => killGroup(child.pid));
  signal.addEventListener("abort", abandon);

  const [code, killedBy] = await once(child, "close")
    .catch((error: unknown) => {
      throw new Error(`Cannot start ${command} in ${cwd ?? process.cwd()}: ${errorMessage(error)}. Check the folder.`);
    })
    .finally(() => signal.removeEventListener("abort", abandon));

  signal.throwIfAborted();
  if (output.length > LIMITS.textChars) {
    throw new Error(`${command} wrote more than ${LIMITS.textChars} characters. Have it print only its result.`);
  }
  if (code === 0) return output.trim();
  const ending = code === null ? `was killed by ${killedBy}` : `exited with status ${code}`;
  const detail = withoutSecrets(complaints, env).trim().slice(-STDERR_SHOWN_CHARS);
  throw new Error(`${command} ${ending}${detail && `: ${detail}`}`);
}

function killGroup(pid: number | undefined): void {
  try {
    if (pid !== undefined) process.kill(-pid, "SIGKILL");
  } catch {
    // The group has already gone.
  }
}

function withoutSecrets(text: string, env: NonNullable<CommandRunnerOptions["env"]>): string {
  return Object.entries(env).reduce(
    (rest, [name, value = ""]) => (value.length < MIN_SECRET_CHARS ? rest : rest.replaceAll(value, `[${name}]`)),
    text,
  );
}
