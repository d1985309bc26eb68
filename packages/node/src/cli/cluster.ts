import type { Sessions } from "@herdcall/core";
import type { SessionKey } from "@herdcall/protocol";
import type { Logger } from "pino";
import { loadConfig } from "../config/index.ts";
import type { Config } from "../config/types.ts";
import { runningEmbeddedServer } from "../nats-server/index.ts";
import type { Backend, ClusterStatus } from "../nats/types.ts";
import { openCluster } from "../runtime/open-cluster.ts";
import { resolveStateDir } from "../runtime/state-dir.ts";
import { createLogger } from "../runtime/system.ts";
import { type Claim, Claims, DEFAULT_NAMESPACE } from "./claims.ts";
import type { LocationFlags, ModelFlag, SessionFlags } from "./flags.ts";
import { namedAgent, sessionKeyOf } from "./input.ts";

export interface Cluster {
  readonly backend: Backend;
  readonly sessions: Sessions;
  close(): Promise<void>;
}

/** For commands that a person watches, where a log line would break up the screen. */
export function quietLogger(): Logger {
  return createLogger(process.env.HERDCALL_LOG_LEVEL || "error");
}

export function configOf({ config, stateDir, model }: LocationFlags & ModelFlag): Promise<Config> {
  return loadConfig({
    source: config,
    stateDir: resolveStateDir(stateDir),
    env: process.env,
    cwd: process.cwd(),
    model,
  });
}

export function connect({ nats, stateDir, namespace }: Omit<LocationFlags, "config">): Promise<Cluster> {
  return openCluster({ nats, stateDir, namespace }, quietLogger());
}

/** The status of a namespace on a state directory's server, if that is running. */
export async function peek(stateDir: string, namespace: string): Promise<ClusterStatus | undefined> {
  if (!(await runningEmbeddedServer(stateDir))) return undefined;
  return using(await connect({ stateDir, namespace }), ({ backend }) => backend.status());
}

/** Joins the nodes that work in this folder, if they have a namespace of their own, and else the usual ones. */
export async function joinCluster(flags: LocationFlags): Promise<Cluster> {
  if (flags.nats !== undefined || flags.namespace !== undefined) return connect(flags);
  const stateDir = resolveStateDir(flags.stateDir);
  for (const namespace of await new Claims(stateDir).madeHere()) {
    if ((await peek(stateDir, namespace))?.nodes.length) return connect({ stateDir, namespace });
  }
  return connect({ stateDir, namespace: DEFAULT_NAMESPACE });
}

export async function claimOf(flags: LocationFlags, namespace: string): Promise<Claim | undefined> {
  return flags.nats === undefined ? new Claims(resolveStateDir(flags.stateDir)).read(namespace) : undefined;
}

/** Runs a command against a session of a cluster that is already up. */
export async function inSession(
  flags: SessionFlags,
  work: (cluster: Cluster, key: SessionKey) => Promise<void>,
): Promise<void> {
  const named = namedAgent(flags);
  const config = await configOf({ config: flags.config, stateDir: flags.stateDir });
  await using(await joinCluster(flags), async (cluster) => {
    const claim = config.file === undefined ? await claimOf(flags, cluster.backend.namespace) : undefined;
    await work(cluster, sessionKeyOf(flags, named ?? claim?.defaultAgent ?? config.settings.defaultAgent));
  });
}

/** Closes the resource once the work is over, however it ends. */
export async function using<Resource extends { close(): Promise<void> }, Result>(
  resource: Resource,
  work: (resource: Resource) => Promise<Result>,
): Promise<Result> {
  try {
    return await work(resource);
  } finally {
    await resource.close();
  }
}
