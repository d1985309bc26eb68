import type { AgentId, ModelChoice } from "@herdcall/protocol";
import type { AgentSettings, Settings } from "../../common/settings.ts";
import { matchesGlob } from "./glob.ts";

export function allowsModel(agent: AgentSettings, ref: string): boolean {
  return agent.allowModels?.some((glob) => matchesGlob(glob, ref)) ?? true;
}

/** Whether the config has the agent, and a model by that name which the agent may use. */
export function hasAgentAndModel(settings: Settings, agentId: AgentId, model: string | undefined): boolean {
  const agent = settings.agents.get(agentId);
  if (!agent || model === undefined) return agent !== undefined;
  const ref = settings.findModel(model)?.ref;
  return ref !== undefined && allowsModel(agent, ref);
}

/**
 * The first of the candidates that the agent may use, with that entry's permitted fallbacks.
 * When `allowModels` rules out every one, the first model that it names stands in.
 */
export function chooseModel(
  settings: Settings,
  agent: AgentSettings,
  candidates: readonly (ModelChoice | undefined)[],
): ModelChoice | undefined {
  const chosen = candidates.find((choice) => choice && allowsModel(agent, choice.primary));
  if (chosen && !agent.allowModels) return chosen;
  if (chosen) return { primary: chosen.primary, fallbacks: chosen.fallbacks.filter((ref) => allowsModel(agent, ref)) };
  const primary = agent.allowModels?.find((ref) => !ref.includes("*") && settings.findModel(ref));
  return primary === undefined ? undefined : { primary, fallbacks: [] };
}
