import type { PeerCommand, Replies, RunId } from "@herdcall/protocol";
import { formatCost } from "../../text/format.ts";
import { isLive } from "../state.ts";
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

/** Each charge is a turn's running total, so repeats and late arrivals change nothing. */
export function charge(draft: Draft, command: Extract<PeerCommand, { type: "charge" }>): Replies["charge"] {
  const { runId, id, tokens, costUsd } = command;
  if (draft.session.run?.spec.runId !== runId) return {};
  const before = draft.session.run.charges[id] ?? { tokens: 0, costUsd: 0 };
  if (tokens > before.tokens || costUsd > before.costUsd) draft.emit({ type: "charged", id, tokens, costUsd });

  const { charges, spec } = draft.session.run;
  const { maxTokens = Infinity, maxCostUsd = Infinity } = spec.limits;
  const total = (field: "tokens" | "costUsd"): number => Object.values(charges).reduce((sum, c) => sum + c[field], 0);
  const whose = `run ${runId.slice(0, 8)} and its subtree`;
  if (total("tokens") >= maxTokens) {
    return { exhausted: `Hit maxTokens (${maxTokens}): ${whose} used ${total("tokens")}.` };
  }
  if (total("costUsd") >= maxCostUsd) {
    return { exhausted: `Hit maxCostUsd (${maxCostUsd}): ${whose} spent ${formatCost(total("costUsd"))}.` };
  }
  return {};
}
