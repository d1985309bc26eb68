import { execFile } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { promisify } from "node:util";
import type { AgentConfig } from "../config/types.ts";
import { contains, type Folder } from "./folder.ts";

export const SANDBOX_ENV = {
  PATH: "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin",
  HOME: "/tmp",
  LANG: "C.UTF-8",
};

const PROGRAM_FOLDERS = ["bin", "sbin", "lib", "lib32", "lib64", "libexec", "share", "include"];

/** Not all of /usr or /etc, since applications and their settings live there too. */
const SYSTEM_PATHS = [
  ...["/", "/usr", "/usr/local"].flatMap((prefix) => PROGRAM_FOLDERS.map((name) => join(prefix, name))),
  ...["alternatives", "ld.so.cache", "localtime", "passwd", "group", "nsswitch.conf"].map((name) => `/etc/${name}`),
];

/** The caller starts it in a session of its own, which is what `--new-session` would be for. */
function systemArguments(): string[] {
  return [
    ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"],
    ...SYSTEM_PATHS.map((path) => ["--ro-bind-try", path, path]),
    ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"],
  ].flat();
}

/** The path of a bubblewrap that works here, or else why there is none. */
export async function findSandbox(searchPath = ""): Promise<{ bwrap: string } | { missing: string }> {
  // npm puts a project's own programs on PATH, and an agent may be able to write those.
  const bwrap = searchPath
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !folder.includes("node_modules"))
    .map((folder) => join(folder, "bwrap"))
    .find((path) => existsSync(path));
  if (!bwrap) return { missing: "bubblewrap (bwrap) is not installed" };
  try {
    await promisify(execFile)(bwrap, [...systemArguments(), "/bin/sh", "-c", ":"], {
      env: SANDBOX_ENV,
      timeout: 10_000,
    });
    return { bwrap };
  } catch (error) {
    return { missing: (error as { stderr?: string }).stderr?.trim() || "bubblewrap did not start" };
  }
}

/** bubblewrap's arguments for a command that sees the system's programs and the workspace, less its secrets. */
export function sandboxArguments({ root, hidden }: Folder, access: AgentConfig["workspaceAccess"]): string[] {
  const bind = access === "rw" ? "--bind" : "--ro-bind";
  const present = hidden.filter((path) => existsSync(path));
  const masked = present.filter((path) => !present.some((other) => other !== path && contains(other, path)));
  const inWorkspace = access === "none" ? [] : masked.filter((path) => contains(root, path));
  const inSystem = masked.filter(
    (path) => !contains(root, path) && SYSTEM_PATHS.some((system) => contains(system, path)),
  );

  // A mount point cannot be renamed. Otherwise one command could move a secret's folder, and the next read it.
  const pinned = new Set<string>();
  for (const path of inWorkspace) {
    for (let parent = dirname(path); parent !== root; parent = dirname(parent)) pinned.add(parent);
  }

  return [
    systemArguments(),
    access === "none" ? ["--tmpfs", root] : [bind, root, root],
    ...[...pinned].sort().map((path) => [bind, path, path]),
    ...[...inWorkspace, ...inSystem].map((path) =>
      statSync(path).isDirectory() ? ["--tmpfs", path, "--remount-ro", path] : ["--ro-bind", "/dev/null", path],
    ),
    ["--remount-ro", "/", "--chdir", root],
  ].flat();
}
