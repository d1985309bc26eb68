import { hash } from "node:crypto";
import { lstatSync, readlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, parse, relative, resolve, sep } from "node:path";

/** Takes `~` and either kind of slash, since one file serves nodes on every system. */
export function resolvePath(base: string, written: string): string {
  return resolve(
    base,
    written
      .trim()
      .replaceAll("\\", "/")
      .replace(/^~(?=\/|$)/, () => homedir()),
  );
}

/** Whether this is a Windows path, such as `C:\work`, on another system, which would take it for a relative one. */
export function isForeignPath(written: string): boolean {
  return process.platform !== "win32" && /^(?:[a-z]:[\\/]|\\\\|%\w+%)/i.test(written);
}

/** Whether `path` is `folder` or lies under it. */
export function contains(folder: string, path: string): boolean {
  const rest = relative(folder, path);
  return rest !== ".." && !rest.startsWith(`..${sep}`) && !isAbsolute(rest);
}

/** What a link points to, or nothing if the path is no link that this process may see. */
export function linkTarget(path: string): string | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : undefined;
  } catch {
    return undefined;
  }
}

/** As in Linux. */
const MAX_LINKS = 40;

/** Where an absolute path leads, also if nothing is there yet, and the links on the way. */
export function followLinks(path: string): { real: string; links: string[] } {
  const links: string[] = [];
  const walk = (from: string, written: string): string => {
    const { root } = parse(written);
    let here = root || from;
    for (const part of written.slice(root.length).split(sep)) {
      here = join(here, part);
      const target = links.length < MAX_LINKS ? linkTarget(here) : undefined;
      if (target === undefined) continue;
      links.push(here);
      here = walk(dirname(here), target);
    }
    return here;
  };
  return { real: walk(sep, path), links };
}

/** The config file that is loaded from the current folder when none is named. */
export const USUAL_CONFIG = "herdcall.json5";

/**
 * The path of a marker file. It exists while an agent's command is running that could create this config. If the node
 * is killed meanwhile the marker stays, and the config is refused until a person has checked it.
 */
export function uncheckedMarker(stateDir: string, config: string): string {
  return resolve(stateDir, "unchecked", hash("sha256", followLinks(dirname(config)).real).slice(0, 16));
}
