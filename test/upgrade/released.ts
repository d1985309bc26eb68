import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** The last commit that wrote format 1. */
const RELEASED = "d19af53";

/** Builds the released commit from this repository's history, once, and returns its folder. */
export function buildReleased(): string {
  const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "herdcall", `release-${RELEASED}`);
  if (existsSync(join(folder, "dist", "herdcall.js"))) return folder;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const repository = join(import.meta.dirname, "..", "..");
  const sources = execFileSync("git", ["archive", RELEASED], { cwd: repository, maxBuffer: 2 ** 28 });
  execFileSync("tar", ["-x"], { cwd: folder, input: sources });
  execFileSync(process.execPath, ["scripts/run.js", "build"], { cwd: folder, stdio: ["ignore", 2, 2] });
  return folder;
}
