import { existsSync, realpathSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { resolvePath } from "../config/paths.ts";
import type { Config } from "../config/types.ts";
import { USUAL_CONFIG } from "./config-guard.ts";
import { contains } from "./folder.ts";

/** Named one by one as well, for an agent whose workspace is the state directory itself. */
const STATE_ENTRIES = ["agents", "folders", "nats", "token"];
const CREDENTIAL_FILE_VARIABLES = ["NATS_CREDS", "NATS_NKEY", "NATS_KEY"];

/** The files and folders that hold the node's secrets, and that no work tool may see. */
export function secretPaths(config: Config, stateDir: string): string[] {
  const state = resolve(stateDir);
  const agentDirs = [...config.agents.values()].flatMap((agent) => onThisHost(() => agent.agentDir()));
  const { telegram } = config.chat.channels;
  const tokenFiles = [telegram, ...Object.values(telegram?.accounts ?? {})]
    .flatMap((account) => onThisHost(() => account?.tokenFile?.reveal()))
    .map((file) => resolvePath(process.cwd(), file));
  const configFiles = config.file === undefined ? [] : [config.file, join(dirname(config.file), ".env")];
  return [
    state,
    ...STATE_ENTRIES.map((name) => join(state, name)),
    ...agentDirs
      .filter((dir) => !contains(join(state, "agents"), dir))
      .flatMap((dir) => [dir, join(dir, "auth-profiles.json")]),
    ...configFiles,
    ...(config.files ?? []),
    ...tokenFiles,
    // Where a node's keys are usually kept, and where its next start would look for a config.
    ".env",
    USUAL_CONFIG,
    ...CREDENTIAL_FILE_VARIABLES.flatMap((name) => config.env[name] || []),
  ].flatMap((path) => {
    // A link's target is noted now, so that it stays hidden if a command removes the link.
    return existsSync(path) ? [...new Set([resolve(path), realpathSync(path)])] : [resolve(path)];
  });
}

/** A path that is named with a variable which this host lacks is another host's. */
function onThisHost(path: () => string | undefined): string | [] {
  try {
    return path() || [];
  } catch {
    return [];
  }
}
