import { homedir } from "node:os";
import { join, resolve } from "node:path";

export function resolveStateDir(given?: string): string {
  return resolve(given || process.env.HERDCALL_STATE_DIR || join(homedir(), ".herdcall"));
}
