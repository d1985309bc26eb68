// The sandbox can mask only what exists, and cannot hold a link in place. This covers the rest. It is synchronous, so
// that no other command on this node starts or ends between a look at a path and what is done about it.
import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, relative } from "node:path";
import { contains, linkTarget, uncheckedMarker, USUAL_CONFIG } from "../../config/paths.ts";
import { ignoring } from "../../system/error-codes.ts";
import { type Folder } from "./folder.ts";

/** A path that must be as it was when the commands that could change it have ended. */
interface Watch {
  commands: number;
  /** What the link pointed to. Without it, the path was absent. */
  readonly target?: string;
  /** An empty folder stands in for the absent file, so that the sandbox has something to mask. */
  readonly hasStandIn?: boolean;
  readonly marker?: string;
}

/** Shared by commands that overlap, or the second would take what the first has planted for the operator's. */
const watches = new Map<string, Watch>();

/** Where this process cannot make or move a path, a command cannot either. */
const NOT_WRITABLE = ["EACCES", "EPERM", "EROFS"];

interface Options {
  readonly access: "rw" | "ro";
  readonly sandboxed: boolean;
  readonly stateDir: string;
}

/** Runs a command so that it leaves nothing of its own at a protected path of its workspace. */
export async function guardingPaths(folder: Folder, options: Options, command: () => Promise<string>): Promise<string> {
  const { root, hidden, links } = folder;
  const isExposed = (path: string): boolean =>
    contains(root, path) && !hidden.some((secret) => secret !== path && contains(secret, path));
  const joined = new Map<string, Watch>();
  const notes: string[] = [];
  let output: string;
  try {
    for (const { path, kind } of [...links.map((link) => ({ path: link, kind: "link" })), ...folder.protected]) {
      if (!isExposed(path) || joined.has(path)) continue;
      const isFolder = kind === "folder" || kind === "openWorkspace";
      // It stays afterwards, as to remove it would unmask it for a command of another node.
      if (isFolder && options.sandboxed && !watches.has(path)) makeFolder(path, kind === "folder" ? 0o700 : 0o777);
      if (options.access === "ro") continue;
      const watch = watches.get(path) ?? (isFolder ? undefined : startWatch(path, kind, options));
      if (!watch) continue;
      watch.commands++;
      watches.set(path, watch);
      joined.set(path, watch);
    }
    // A link that another command has replaced leads elsewhere now, so it was not found above.
    for (const [path, watch] of watches) {
      if (options.access === "ro" || !contains(root, path) || joined.has(path)) continue;
      watch.commands++;
      joined.set(path, watch);
    }
    output = await command();
  } finally {
    for (const [path, watch] of joined) if (--watch.commands === 0) watches.delete(path);
    for (const [path, watch] of joined) {
      const inert = restore(path, watch);
      if (inert)
        notes.push(`[Renamed ${relative(root, path)} to ${basename(inert)}: that path is private to the runtime.]`);
    }
  }
  return [output, ...notes].join("\n");
}

/** If a file is in the way, the sandbox holds that file in place. */
function makeFolder(path: string, mode: number): void {
  try {
    mkdirSync(dirname(path), { recursive: true });
    mkdirSync(path, { mode });
  } catch (error) {
    ignoring("EEXIST", "ENOTDIR", ...NOT_WRITABLE)(error);
  }
}

function startWatch(path: string, kind: string, { sandboxed, stateDir }: Options): Watch | undefined {
  if (kind === "link") return { commands: 0, target: linkTarget(path) };
  // A folder in a file's place is the stand-in of another node, or of one that was killed.
  if (existsSync(path) && (kind === "usualFile" || !isEmptyFolder(path))) return undefined;
  // A stand-in for a usual file would show in the listings of nearly every workspace.
  const hasStandIn = sandboxed && kind === "file";
  if (hasStandIn) makeFolder(path, 0o700);
  if (kind !== "usualFile" || basename(path) !== USUAL_CONFIG) return { commands: 0, hasStandIn };
  const marker = uncheckedMarker(stateDir, path);
  mkdirSync(dirname(marker), { recursive: true, mode: 0o700 });
  writeFileSync(marker, path);
  return { commands: 0, marker };
}

function isEmptyFolder(path: string): boolean {
  return existsSync(path) && lstatSync(path).isDirectory() && readdirSync(path).length === 0;
}

/** What is found there is renamed and not removed, since a person may have saved it meanwhile. Returns its new name. */
function restore(path: string, { commands, target, hasStandIn, marker }: Watch): string | undefined {
  let inert: string | undefined;
  try {
    if (hasStandIn && isEmptyFolder(path)) {
      if (commands === 0) rmdirSync(path);
    } else if (target === undefined || linkTarget(path) !== target) {
      if (lstatSync(path, { throwIfNoEntry: false })) renameSync(path, (inert = `${path}.untrusted.${Date.now()}`));
      if (target !== undefined) symlinkSync(target, path);
    }
  } catch (error) {
    ignoring("ENOENT", "ENOTDIR", "EROFS")(error);
    return undefined;
  }
  if (marker !== undefined && commands === 0) rmSync(marker, { force: true });
  return inert;
}
