import type { PeerCommand, Replies, RunId } from "@herdcall/protocol";
import type { MessageCaps } from "../../common/settings.ts";
import { formatCost } from "../../text/format.ts";
import { hitMessageCap, ownCaps } from "../policy/message-caps.ts";
import { type Charges, isLive } from "../state/session.ts";
import type { Draft } from "./draft.ts";

/** Counts a spawn against a depth-1 run's `maxDescendants`. */
export function reserve(draft: Draft, { runId, id }: { runId: RunId; id: string }): Replies["reserve"] {
  const { run } = draft.session;
  if (run?.spec.runId !== runId || !isLive(run)) return { refusal: "The run at the top of this tree has ended." };
  if (run.reserved.includes(id)) return {};
  const { maxDescendants } = run.spec.limits;
  if (run.reserved.length >= maxDescendants) {
    return { refusal: `This tree has used its maxDescendants (${maxDescendants} runs). Finish without spawning.` };
  }
  draft.emit({ type: "reserved", id });
  return {};
}

interface Budget extends Pick<MessageCaps, "maxTokens" | "maxCostUsd"> {
  readonly charges: Charges;
}

/** A sub-agent keeps the budget of its run, and a root that of each message. */
function budgetOf({ session, env }: Draft, ledgerId: string): Budget | undefined {
  const { key, run, tallies } = session;
  if (run) return run.spec.runId === ledgerId ? { ...run.spec.limits, charges: run.charges } : undefined;
  const tally = tallies[ledgerId];
  return tally && { ...ownCaps(env.settings, key), charges: tally.charges };
}

/** Each charge is a turn's running total, so repeats and late arrivals change nothing. */
export function charge(draft: Draft, command: Extract<PeerCommand, { type: "charge" }>): Replies["charge"] {
  const { runId, id, tokens, costUsd } = command;
  const { run, children } = draft.session;
  const budget = budgetOf(draft, runId);
  const before = budget?.charges[id] ?? { tokens: 0, costUsd: 0 };
  const item = run?.spec.batch && command.item;
  // A batch has already counted all of an item that has ended.
  const isOpen = budget && (!item || children.active.some(({ spec }) => spec.runId === item));
  if (isOpen && (tokens > before.tokens || costUsd > before.costUsd)) {
    draft.emit({ type: "charged", id, tokens, costUsd, origin: run ? undefined : runId, item });
  }
  return budgetLeft(draft, runId);
}

export function budgetLeft(draft: Draft, runId: string): Replies["charge"] {
  const { run } = draft.session;
  const { maxTokens, maxCostUsd, charges = {} } = budgetOf(draft, runId) ?? {};
  const ended = run?.spec.batch && run.descendants;
  const total = (field: "tokens" | "costUsd", from = 0): number =>
    Object.values(charges).reduce((sum, each) => sum + each[field], from);
  const [used, spent] = [total("tokens", ended?.totalTokens), total("costUsd", ended?.costUsd)];
  const whose = `run ${runId.slice(0, 8)} and its subtree`;
  if (maxTokens !== undefined && used >= maxTokens) {
    if (run) return { exhausted: `Hit maxTokens (${maxTokens}): ${whose} used ${used}.` };
    return { exhausted: hitMessageCap("maxTokens", maxTokens, `the use of ${used} tokens`) };
  }
  if (maxCostUsd !== undefined && spent >= maxCostUsd) {
    if (run) return { exhausted: `Hit maxCostUsd (${maxCostUsd}): ${whose} spent ${formatCost(spent)}.` };
    return { exhausted: hitMessageCap("maxCostUsd", maxCostUsd, `a cost of ${formatCost(spent)}`) };
  }
  return { tokensLeft: maxTokens && maxTokens - used, costLeftUsd: maxCostUsd && maxCostUsd - spent };
}
