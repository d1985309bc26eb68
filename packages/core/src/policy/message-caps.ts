import { agentIdOf, type RunSpec } from "@herdcall/protocol";
import type { OpenSession } from "../session/state.ts";
import { tallyOf } from "../session/tallies.ts";
import type { MessageCaps, Settings } from "../settings.ts";
import { formatCost } from "../text/format.ts";

/** The caps that `perMessage` sets for a root. */
export function ownCaps(settings: Settings, key: string): Partial<MessageCaps> {
  return { ...settings.subagents.perMessage, ...settings.agents.get(agentIdOf(key))?.subagents.perMessage };
}

/** Where `perMessage` is silent, the caps of one run stand in. */
function capsOf(settings: Settings, key: string): MessageCaps {
  return { ...settings.subagents, ...settings.agents.get(agentIdOf(key))?.subagents, ...ownCaps(settings, key) };
}

/** The root as the ledger of one message, if `perMessage` caps its spending. */
export function messageLedgers(settings: Settings, key: string, origin: string | undefined): RunSpec["ledgers"] {
  if (origin === undefined) return [];
  const { maxTokens, maxCostUsd } = ownCaps(settings, key);
  return (maxTokens ?? maxCostUsd) === undefined ? [] : [{ key, runId: origin, capsCost: maxCostUsd !== undefined }];
}

export function hitMessageCap(key: keyof MessageCaps, cap: number, used: string): string {
  return `Hit ${key} (${cap}): one message has caused ${used}. Send another to go on, or raise subagents.perMessage.${key}.`;
}

/** Why the root may make no further model call for this message, if it may not. */
export function stepRefusal(settings: Settings, session: OpenSession, origin: string): string | undefined {
  const { maxSteps } = capsOf(settings, session.key);
  const { steps } = tallyOf(session, origin);
  return steps >= maxSteps ? hitMessageCap("maxSteps", maxSteps, `${steps} model calls of this agent`) : undefined;
}

/** Why the root's turn may start no further run for its message, if it may not. */
export function spawnRefusal(
  settings: Settings,
  session: OpenSession,
  { id, origin = id }: { readonly id: string; readonly origin?: string },
): string | undefined {
  const { maxDescendants, maxTokens = Infinity, maxCostUsd = Infinity } = capsOf(settings, session.key);
  const { runs, tokens, costUsd } = tallyOf(session, origin);
  // Caps that were set for one run must not forbid the first round of runs, only further rounds.
  const isFirstRound = id === origin;
  if (runs >= maxDescendants && (!isFirstRound || ownCaps(settings, session.key).maxDescendants !== undefined)) {
    return hitMessageCap("maxDescendants", maxDescendants, `${runs} runs`);
  }
  if (isFirstRound) return undefined;
  if (tokens >= maxTokens) return hitMessageCap("maxTokens", maxTokens, `the use of ${tokens} tokens`);
  if (costUsd >= maxCostUsd) return hitMessageCap("maxCostUsd", maxCostUsd, `a cost of ${formatCost(costUsd)}`);
  return undefined;
}
