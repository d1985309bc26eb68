import { HerdcallError } from "@herdcall/protocol";
import { resolveConfig } from "./resolve.ts";
import type { Config, ConfigOptions } from "./types.ts";

export { checkConfig, type ConfigReport } from "./check.ts";
export type * from "./types.ts";

/** Throws one `config` error that lists every fault. */
export async function loadConfig(options: ConfigOptions): Promise<Config> {
  const { config, errors } = await resolveConfig(options);
  if (errors.length === 0) return config;
  const list = [`The config has ${errors.length} faults:`, ...errors].join("\n  ");
  throw new HerdcallError("config", errors.length > 1 ? list : errors.join(""));
}
