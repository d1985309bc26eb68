import { agentIdOf, type RunSpec, type Usage } from "@herdcall/protocol";
import type { MessageCaps, Settings } from "../../common/settings.ts";
import { addUsage, NO_USAGE, tokensOf } from "../../common/usage.ts";
import { formatCost } from "../../text/format.ts";
import { type OpenSession, workOf } from "../state/session.ts";
import { tallyOf } from "../state/tallies.ts";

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

function readsOnlySuccesses({ turn, children }: OpenSession): boolean {
  return (workOf(turn)?.inputs ?? []).every(({ message }) =>
    [...children.ended, ...children.archived].some(
      ({ spec, status }) => spec.runId === message.runId && status === "success",
    ),
  );
}

function usageOfLastReplies({ context }: OpenSession, count: number): Usage {
  const usages = context.flatMap((message) => (message.role === "assistant" ? message.usage : []));
  return usages.slice(Math.max(0, usages.length - count)).reduce((sum, usage) => addUsage(sum, usage), NO_USAGE);
}

/** Why the root's turn may start no further run for its message, if it may not. */
export function spawnRefusal(
  settings: Settings,
  session: OpenSession,
  { id, origin = id }: { readonly id: string; readonly origin?: string },
): string | undefined {
  const { maxDescendants, maxTokens = Infinity, maxCostUsd = Infinity } = capsOf(settings, session.key);
  const { runs, steps, ...spent } = tallyOf(session, origin);
  // Caps that were set for one run must not forbid the first round of runs, only further rounds.
  const isFirstRound = id === origin;
  if (runs >= maxDescendants && (!isFirstRound || ownCaps(settings, session.key).maxDescendants !== undefined)) {
    return hitMessageCap("maxDescendants", maxDescendants, `${runs} runs`);
  }
  if (isFirstRound) return undefined;
  // A root reads its whole history at each step. That must not stop work which is getting on, only tries that fail.
  const own = readsOnlySuccesses(session) ? usageOfLastReplies(session, steps) : NO_USAGE;
  const [tokens, costUsd] = [spent.tokens - tokensOf(own), spent.costUsd - (own.costUsd ?? 0)];
  if (tokens >= maxTokens) return hitMessageCap("maxTokens", maxTokens, `the use of ${tokens} tokens`);
  if (costUsd >= maxCostUsd) return hitMessageCap("maxCostUsd", maxCostUsd, `a cost of ${formatCost(costUsd)}`);
  return undefined;
}
