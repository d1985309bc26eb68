import { HerdcallError, SpawnParams, agentIdOf, parseInput } from "@herdcall/protocol";
import { inSession } from "../common/cluster.ts";
import type { JsonFlag, SessionFlags } from "../common/flags.ts";
import { textOfArguments } from "../common/input.ts";
import { note, print, printJson, warn } from "../common/output.ts";
import { patiently } from "../common/patience.ts";
import { interrupted, markInterrupted } from "../common/process.ts";

interface SpawnFlags
  extends
    SessionFlags,
    JsonFlag,
    Pick<SpawnParams, "label" | "model" | "thinking" | "cleanup" | "notify" | "maxTokens"> {
  readonly as?: string;
  readonly timeout?: number;
  readonly maxCost?: number;
  readonly announceStep: boolean;
  readonly metadata?: string;
  readonly id?: string;
  readonly wait?: boolean;
}

export async function spawn(words: readonly string[], flags: SpawnFlags): Promise<void> {
  const params = paramsOf(await textOfArguments(words, "task"), flags);
  await inSession(flags, async ({ sessions }, key, nodes) => {
    const result = await sessions.spawn(key, params, { id: flags.id });
    if (flags.json && (result.status !== "accepted" || !flags.wait)) printJson(result);
    if (result.status !== "accepted") throw new HerdcallError("invalid", result.error);
    if (result.warning) warn(result.warning);
    const agentId = agentIdOf(result.childSessionKey);
    const folder = nodes.find(({ agents }) => agents.includes(agentId))?.workspaces?.[agentId];
    if (folder !== undefined && folder !== process.cwd()) note(`It works in ${folder}.`);
    if (!flags.wait) return flags.json ? undefined : print(result.runId);

    const signal = interrupted();
    const { announce } = await patiently(() => sessions.run(result.runId, { waitMs: Infinity, signal }), signal);
    if (!announce) {
      note(`Run ${result.runId} goes on. To stop it: herdcall subagents --session ${key} kill ${result.runId}`);
      return markInterrupted();
    }
    if (flags.json) printJson(announce);
    else print(announce.text);
    if (announce.status !== "success") process.exitCode = 1;
  });
}

function paramsOf(task: string, flags: SpawnFlags): SpawnParams {
  const { label, model, thinking, cleanup, notify, maxTokens } = flags;
  const params = {
    task,
    label,
    agentId: flags.as,
    model,
    thinking,
    runTimeoutSeconds: flags.timeout,
    cleanup,
    notify,
    // Commander defaults it to true, which would override the config.
    announceStep: flags.announceStep ? undefined : false,
    maxTokens,
    maxCostUsd: flags.maxCost,
    metadata: flags.metadata === undefined ? undefined : parseMetadata(flags.metadata),
  };
  return parseInput(SpawnParams, params, "spawn");
}

function parseMetadata(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new HerdcallError("invalid", `--metadata is not JSON. Pass an object, such as '{"customer":"c1"}'.`);
  }
}
