import { type AgentId, DEFAULT_NAMESPACE, HerdcallError, errorMessage } from "@herdcall/protocol";
import type { Logger } from "pino";
import { checkModelAccess } from "../../adapters/models/index.ts";
import { embeddedServer } from "../../adapters/nats-server/index.ts";
import type { RunningNode } from "../../app/options.ts";
import { hostedAgents, startNode } from "../../app/start-node.ts";
import type { Config } from "../../config/types.ts";
import { tokenPath } from "../../fronts/http/token.ts";
import { resolveStateDir } from "../../system/state-dir.ts";
import { createLogger } from "../../system/system.ts";
import { type Claim, Claims, claimFor, disputedAgent } from "../common/claims.ts";
import { configOf, peek, using } from "../common/cluster.ts";
import type { JsonFlag, LocationFlags, ModelFlag } from "../common/flags.ts";
import { print, printJson } from "../common/output.ts";
import { interrupted, untilAborted } from "../common/process.ts";

interface StartFlags extends LocationFlags, ModelFlag, JsonFlag {
  readonly port: number;
  readonly host?: string;
  readonly agents?: readonly AgentId[];
  readonly drainSeconds: number;
  readonly maxTurns?: number;
}

export async function start(flags: StartFlags): Promise<void> {
  const signal = interrupted();
  const logger = createLogger();
  const stateDir = resolveStateDir(flags.stateDir);
  const config = await configOf(flags);
  const agents = hostedAgents(config, flags.agents);
  await checkAgents(config, agents, logger);

  const { nats, namespace = DEFAULT_NAMESPACE, model, maxTurns, port, host } = flags;
  const launch = (): Promise<RunningNode> =>
    startNode({
      config: flags.config,
      stateDir,
      nats,
      namespace,
      model,
      agents,
      maxTurns,
      http: { port, host },
      logger,
    });
  const node =
    nats === undefined
      ? await withClaim(stateDir, namespace, claimFor(config, agents, true), logger, launch)
      : await launch();

  const url = node.http?.url;
  if (flags.json) printJson({ url, nodeId: node.nodeId, pid: process.pid, agents });
  else print(banner(node, agents));
  await untilAborted(signal);
  logger.info({ drainSeconds: flags.drainSeconds }, "Draining. A second signal exits at once");
  await node.close({ drainMs: flags.drainSeconds * 1000 });
}

/** A node that could run none of its agents is of no use. One that could run some only warns of the others. */
async function checkAgents(config: Config, agents: readonly AgentId[], log: Logger): Promise<void> {
  const checks = await Promise.allSettled(agents.map((id) => checkModelAccess(config, id)));
  const failures = checks.flatMap((check, index) =>
    check.status === "rejected" ? { agentId: agents[index], error: errorMessage(check.reason) } : [],
  );
  if (failures[0] && failures.length === agents.length) throw new HerdcallError("config", failures[0].error);
  for (const failure of failures) log.warn(failure, "This agent's runs will fail on this node");
}

/** Claims the namespace for our workspaces, unless that would give this node turns that are meant for another folder. */
async function withClaim(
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
    // From the same place, a different workspace is an edit of the config, and meant.
    if (!status?.nodes.length && (!unfinished || standing.cwd === ours.cwd)) return take();
    throw new HerdcallError(
      "conflict",
      `In ${stateDir}, agent ${agentId} has ${status?.nodes.length ? "a live node" : "unfinished runs"} in ` +
        `${standing.workspaces[agentId]}, and this node would carry on its work in ${ours.workspaces[agentId]}. ` +
        `Start it from ${standing.cwd}, or pass another --state-dir or --namespace.`,
    );
  });
}

/** Output that is not a terminal ends up in logs, so only a terminal gets the token, and only a generated one. */
function banner({ nodeId, http, stateDir, config }: RunningNode, agents: readonly AgentId[]): string {
  const given = Boolean(config.env.HERDCALL_TOKEN);
  const dashboard =
    process.stdout.isTTY && !given
      ? `${http?.url}/#token=${http?.token}`
      : `${http?.url}/ (sign in with ${given ? "HERDCALL_TOKEN" : `the token in ${tokenPath(stateDir)}`})`;
  return [
    `Node ${nodeId} is ready at ${http?.url}`,
    `Agents:    ${agents.join(", ") || "none (a gateway)"}`,
    `Dashboard: ${dashboard}`,
  ].join("\n");
}
