import { type AgentSettings, chooseModel, type Settings } from "@herdcall/core";
import type { AgentId, ModelChoice, Thinking } from "@herdcall/protocol";
import type { Config } from "../../../config/types.ts";
import { resolveAccess } from "../auth.ts";
import { findEndpoint } from "../index.ts";

/** One way in which a model is called. */
export interface Target {
  readonly model: string;
  readonly thinking?: Thinking;
  /** They all call it with the same credential. */
  readonly agents: readonly [AgentId, ...AgentId[]];
}

/** Every model that these agents and their sub-agents use, once for each credential and thinking level. */
export async function targetsOf(config: Config, agents: readonly AgentSettings[]): Promise<Target[]> {
  const targets = new Map<string, Target>();
  for (const agent of agents) {
    for (const { model, thinking } of usesOf(config.settings, agent)) {
      const key = JSON.stringify([model, thinking, await credentialOf(config, agent.id, model)]);
      const known = targets.get(key);
      if (!known) targets.set(key, { model, thinking, agents: [agent.id] });
      else if (!known.agents.includes(agent.id)) targets.set(key, { ...known, agents: [...known.agents, agent.id] });
    }
  }
  return [...targets.values()];
}

function usesOf(settings: Settings, agent: AgentSettings): Omit<Target, "agents">[] {
  const uses = (candidates: (ModelChoice | undefined)[], thinking: Thinking | undefined): Omit<Target, "agents">[] => {
    const choice = chooseModel(settings, agent, candidates);
    return choice ? [choice.primary, ...choice.fallbacks].map((model) => ({ model, thinking })) : [];
  };
  const [own, shared] = [agent.subagents, settings.subagents];
  return [
    ...uses([agent.model], agent.thinking),
    ...uses([own.model, shared.model, agent.model], own.thinking ?? shared.thinking ?? agent.thinking),
  ];
}

/** Only for comparing. An agent that has no usable credential is checked by itself, and the check says why. */
async function credentialOf(config: Config, agentId: AgentId, model: string): Promise<unknown> {
  try {
    const { key, headers } = resolveAccess(config, agentId, await findEndpoint(config, model));
    return { key, headers };
  } catch {
    return agentId;
  }
}
