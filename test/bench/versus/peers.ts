// The peers' packages and servers. They are installed into a cache on first use, never with the project.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join } from "node:path";
import { progress } from "../support/table.ts";

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "herdcall", "bench");
const REDIS_VERSION = "8.8.0";

export interface Packages {
  readonly modules: string;
  install(): void;
  /** `Api` is the caller's description of the little that it uses. */
  load<Api>(name: string): Api;
}

export function pinnedPackages(dependencies: Readonly<Record<string, string>>): Packages {
  const pins = Object.entries(dependencies).map(([name, version]) => `${name.replace(/.*\//, "")}-${version}`);
  const directory = join(CACHE, pins.join("+"));
  const manifest = join(directory, "package.json");
  const stamp = join(directory, "installed");
  return {
    modules: join(directory, "node_modules"),
    install() {
      if (existsSync(stamp)) return;
      progress(`Installing into ${directory}`);
      mkdirSync(directory, { recursive: true });
      writeFileSync(manifest, JSON.stringify({ private: true, dependencies }));
      const flags = ["--prefix", directory, "--ignore-scripts", "--no-audit", "--no-fund"];
      execFileSync("npm", ["install", ...flags], { cwd: directory, stdio: ["ignore", 2, 2] });
      writeFileSync(stamp, "");
    },
    load: (name) => createRequire(manifest)(name),
  };
}

const works = (program: string): boolean => spawnSync(program, ["--version"]).status === 0;

export function findRedis(): string {
  const prefix = join(CACHE, `redis-${REDIS_VERSION}`);
  const cached = join(prefix, "bin", "redis-server");
  const found = ["redis-server", cached].find(works);
  if (found) return found;
  if (!works("micromamba")) {
    throw new Error(
      "BullMQ needs redis-server. Put it on PATH (apt install redis-server), or install micromamba so that it can be " +
        "fetched from conda-forge, or leave BullMQ out with --only herdcall,restate.",
    );
  }
  progress(`Installing into ${prefix}`);
  const from = ["--override-channels", "--channel", "conda-forge", `redis-server=${REDIS_VERSION}`];
  execFileSync("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, ...from], { stdio: ["ignore", 2, 2] });
  return cached;
}

/** Starts a server that ends with this process at the latest. What it says is shown only if it fails. */
export async function launch(
  command: readonly string[],
  options: { cwd: string; env?: NodeJS.ProcessEnv },
): Promise<{ pids: number[] } & AsyncDisposable> {
  const { WATCHDOG } = await import("@herdcall/node/adapters/nats-server/process");
  const child = spawn("/bin/sh", ["-c", WATCHDOG, "watchdog", ...command], { ...options, detached: true });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk: Buffer) => (output = (output + chunk.toString()).slice(-3000)));
  }
  const exited = once(child, "exit").then(() => {
    child.stdin.destroy();
    if (!child.killed) console.error(`${command[0]} stopped:\n${output}`);
  });
  return {
    pids: [child.pid ?? Number.NaN],
    [Symbol.asyncDispose]() {
      child.kill("SIGKILL");
      return exited;
    },
  };
}
