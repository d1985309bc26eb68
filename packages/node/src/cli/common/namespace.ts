// Decides which namespace of the embedded server a command may use. claims.ts says why, and stores the outcome.
import { DEFAULT_NAMESPACE, HerdcallError } from "@herdcall/protocol";
import type { Logger } from "pino";
import { embeddedServer } from "../../adapters/nats-server/index.ts";
import type { RunningNode } from "../../app/options.ts";
import type { Config } from "../../config/types.ts";
import { type Claim, Claims, claimFor, disputedAgent, ownNamespace } from "./claims.ts";
import { hostOf, peek, using } from "./cluster.ts";
import type { LocationFlags } from "./flags.ts";

/** The default namespace, unless another folder has it. Then this folder gets one of its own. */
export async function folderNamespace(flags: LocationFlags, config: Config, stateDir: string): Promise<string> {
  const claims = new Claims(stateDir);
  const ours = claimFor(config, config.agents.keys(), false);
  const { nodes = [] } = (await peek(stateDir, DEFAULT_NAMESPACE)) ?? {};
  if (nodes.some((node) => disputedAgent(ours, node))) {
    // If `herdcall start` runs here and the user named its state directory, they mean to use that node.
    const service = (await claims.read(DEFAULT_NAMESPACE))?.service ?? true;
    if (service && flags.stateDir !== undefined) return DEFAULT_NAMESPACE;
  } else {
    const standing = await claims.stake(DEFAULT_NAMESPACE, ours);
    if (!disputedAgent(ours, standing) || hostOf(nodes, config.settings.defaultAgent)) return DEFAULT_NAMESPACE;
  }
  const namespace = ownNamespace(ours);
  await claims.replace(namespace, ours);
  return namespace;
}

/** Claims the namespace for our workspaces and launches the node. Refuses if it would get another folder's turns. */
export async function withClaim(
  stateDir: string,
  namespace: string,
  ours: Claim,
  log: Logger,
  launch: () => Promise<RunningNode>,
): Promise<RunningNode> {
  const claims = new Claims(stateDir);
  const standing = await claims.stake(namespace, ours);
  const take = async (): Promise<RunningNode> => {
    await claims.replace(namespace, { ...ours, workspaces: { ...standing.workspaces, ...ours.workspaces } });
    return launch();
  };
  const agentId = disputedAgent(ours, standing);
  if (agentId === undefined) return take();

  return using(await embeddedServer({ stateDir, log }), async () => {
    const status = await peek(stateDir, namespace);
    const unfinished = Object.values(status?.lanes ?? {}).some(({ running, queued }) => running + queued > 0);
    // If the earlier claim was made from this same folder, the user has changed the workspace in the config on purpose.
    if (!status?.nodes.length && (!unfinished || standing.cwd === ours.cwd)) return take();
    throw new HerdcallError(
      "conflict",
      `In ${stateDir}, agent ${agentId} has ${status?.nodes.length ? "a live node" : "unfinished runs"} in ` +
        `${standing.workspaces[agentId]}, and this node would carry on its work in ${ours.workspaces[agentId]}. ` +
        `Start it from ${standing.cwd}, or pass another --state-dir or --namespace.`,
    );
  });
}
