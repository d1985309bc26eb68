import {
  agentIdOf,
  type AgentId,
  HerdcallError,
  LIMITS,
  type ModelChoice,
  normalizeAgentId,
  parseThinking,
  type RunLimits,
  type RunSpec,
  type SpawnParams,
  Thinking,
} from "@herdcall/protocol";
import type { AgentSettings, Settings, SubagentSettings } from "../../common/settings.ts";
import { oneLine } from "../../text/format.ts";
import { isLive, type OpenSession } from "../state/session.ts";
import { messageLedgers } from "./message-caps.ts";
import { allowsModel, chooseModel } from "./models.ts";

const DEFAULT_LABEL_CHARS = 48;

/** The part of a spawn record that policy decides. */
export interface SpawnPlan extends Omit<
  RunSpec,
  "runId" | "sessionKey" | "sessionId" | "ancestors" | "ledgers" | "createdAt"
> {
  readonly agentId: AgentId;
  readonly warning?: string;
}

export function agentOf(settings: Settings, session: { readonly key: string }): AgentSettings {
  const id = agentIdOf(session.key);
  const agent = settings.agents.get(id);
  if (agent) return agent;
  const known = [...settings.agents.keys()].join(", ");
  throw new HerdcallError("not_found", `No agent "${id}" is configured. Use one of: ${known}.`);
}

/** The agents that a requester may spawn as, itself first. */
export function spawnableAgents(settings: Settings, requester: AgentSettings): AgentSettings[] {
  const allowed = requester.subagents.allowAgents ?? settings.subagents.allowAgents;
  const others = [...settings.agents.values()].filter(
    ({ id }) => id !== requester.id && (allowed.includes("*") || allowed.includes(id)),
  );
  return [requester, ...others.toSorted((a, b) => a.id.localeCompare(b.id))];
}

/** Refuses a further run under this session when its state or its limits leave no room for one. */
export function assertRoomForChild(settings: Settings, session: OpenSession): void {
  const { run, children } = session;
  if (run && run.spec.ancestors.length >= run.spec.maxDepth) {
    const depths = `current depth: ${run.spec.ancestors.length}, max: ${run.spec.maxDepth}`;
    throw forbidden(`sessions_spawn is not allowed at this depth (${depths}). Raise subagents.maxSpawnDepth to nest.`);
  }
  if (run && (!isLive(run) || run.phase === "announcing")) {
    throw forbidden(
      `The run of ${session.key} has ended, so nothing more can run under it. Spawn the work from its root.`,
    );
  }
  const limit = agentOf(settings, session).subagents.maxChildrenPerAgent ?? settings.subagents.maxChildrenPerAgent;
  if (children.active.length >= limit) {
    throw forbidden(
      `sessions_spawn has reached max active children for this session (${children.active.length}/${limit}). ` +
        "Wait for one to end, kill one, or raise subagents.maxChildrenPerAgent.",
    );
  }
}

/** Applies every rule of a spawn. It throws `forbidden` for a limit or allow-list, and `invalid` for a bad argument. */
export function planSpawn(
  settings: Settings,
  session: OpenSession,
  params: SpawnParams,
  { byModel = false, origin }: { readonly byModel?: boolean; readonly origin?: string } = {},
): SpawnPlan {
  assertRoomForChild(settings, session);
  const requester = agentOf(settings, session);
  const target = chooseAgent(settings, requester, params.agentId);
  const parent = session.run?.spec;
  const setting = <Key extends keyof SubagentSettings>(key: Key): SubagentSettings[Key] =>
    target.subagents[key] ?? requester.subagents[key] ?? settings.subagents[key];
  // When both agents set a cap, neither's is dropped.
  const cap = <Key extends Cap>(key: Key): number | SubagentSettings[Key] =>
    lowest(target.subagents[key], requester.subagents[key]) ?? settings.subagents[key];

  const configured = setting("runTimeoutSeconds");
  const asked = params.runTimeoutSeconds ?? params.timeoutSeconds ?? configured;
  // A model may only lower the operator's limit, and 0 is the highest of all.
  const timeoutSeconds = byModel && configured > 0 ? Math.min(asked || Infinity, configured) : asked;

  const limits: RunLimits = {
    timeoutMs: Math.ceil(timeoutSeconds * 1000),
    queueTimeoutMs: Math.ceil(setting("queueTimeoutSeconds") * 1000),
    maxSteps: cap("maxSteps"),
    maxResumes: setting("maxResumes"),
    maxDescendants: cap("maxDescendants"),
    maxTokens: lowest(params.maxTokens, cap("maxTokens")),
    maxCostUsd: lowest(params.maxCostUsd, cap("maxCostUsd")),
  };
  const callerThinking = parent ? parent.thinking : requester.thinking;
  const { model, warning } = planModel(settings, target, params.model, [
    target.subagents.model,
    settings.subagents.model,
    target === requester ? parent?.model : undefined,
    target.model,
  ]);
  const ledgers = parent?.ledgers ?? messageLedgers(settings, session.key, origin);
  const capsCost = limits.maxCostUsd !== undefined || ledgers.some((ledger) => ledger.capsCost);
  return {
    agentId: target.id,
    warning,
    task: params.task,
    label: oneLine(params.label ?? "", LIMITS.labelChars) || oneLine(params.task, DEFAULT_LABEL_CHARS),
    model: model && capsCost ? pricedOnly(settings, model) : model,
    thinking:
      readThinking(params.thinking) ??
      target.subagents.thinking ??
      settings.subagents.thinking ??
      (target === requester ? callerThinking : (target.thinking ?? callerThinking)),
    maxDepth: Math.min(cap("maxSpawnDepth"), parent?.maxDepth ?? Infinity),
    limits,
    supervision: {
      maxRestarts: 0,
      onFailure: "continue",
      ...settings.subagents.supervision,
      ...target.subagents.supervision,
      ...requester.subagents.supervision,
    },
    announceStep: params.announceStep ?? setting("announceStep"),
    notify: params.notify ?? "post",
    cleanup: params.cleanup ?? "keep",
    archiveAfterMs: Math.ceil(setting("archiveAfterMinutes") * 60_000),
    metadata: parent?.metadata ? { ...params.metadata, ...parent.metadata } : params.metadata,
  };
}

type Cap = "maxSpawnDepth" | "maxSteps" | "maxDescendants" | "maxTokens" | "maxCostUsd";

function lowest(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined ? b : Math.min(a, b ?? a);
}

function forbidden(message: string): HerdcallError {
  return new HerdcallError("forbidden", message);
}

function chooseAgent(settings: Settings, requester: AgentSettings, named: string | undefined): AgentSettings {
  if (!named?.trim()) {
    if (!(requester.subagents.requireAgentId ?? settings.subagents.requireAgentId)) return requester;
    throw forbidden("sessions_spawn needs an agentId here, because subagents.requireAgentId is set.");
  }
  const allowed = spawnableAgents(settings, requester);
  const target = allowed.find(({ id }) => id === normalizeAgentId(named));
  if (target) return target;
  throw forbidden(
    `agentId is not allowed for sessions_spawn (allowed: ${allowed.map(({ id }) => id).join(", ")}). ` +
      "Another agent must be configured, and listed in subagents.allowAgents.",
  );
}

function readThinking(text: string | undefined): Thinking | undefined {
  if (!text?.trim()) return undefined;
  const level = parseThinking(text);
  if (level) return level;
  const message = `Invalid thinking level ${JSON.stringify(text)}. Use one of: ${Thinking.options.join(", ")}.`;
  throw new HerdcallError("invalid", message);
}

function planModel(
  settings: Settings,
  target: AgentSettings,
  named: string | undefined,
  defaults: readonly (ModelChoice | undefined)[],
): { model?: ModelChoice; warning?: string } {
  const wanted = named?.trim();
  const ref = wanted ? settings.findModel(wanted)?.ref : undefined;
  if (ref && allowsModel(target, ref)) return { model: { primary: ref, fallbacks: [] } };
  const model = chooseModel(settings, target, defaults);
  if (!wanted) return { model };
  const problem = ref ? `is not in the allowModels of agent ${target.id}` : "is unknown";
  return { model, warning: `Model ${JSON.stringify(wanted)} ${problem}; using ${model?.primary ?? "the default"}.` };
}

function pricedOnly(settings: Settings, { primary, fallbacks }: ModelChoice): ModelChoice {
  const priced = (ref: string): boolean => settings.findModel(ref)?.prices !== undefined;
  if (priced(primary)) return { primary, fallbacks: fallbacks.filter(priced) };
  throw forbidden(
    `maxCostUsd cannot be enforced, because ${primary} has no price. ` +
      "Set its cost under models.providers, or use maxTokens.",
  );
}
