// Limits hold for a whole tree, across nodes and crashes, and its totals add up.
import { isSubagentKey } from "@herdcall/protocol";
import { ESTIMATE, type History, isOutside, type Run, sum } from "./history.ts";
import type { ModelCall } from "./observations.ts";

function answered(run: Run): ModelCall[] {
  return run.calls.filter((call) => call.kind === "model").filter(({ usage }) => usage);
}

export function* stepsWithinLimit(history: History): Iterable<string> {
  for (const run of history.runs.values()) {
    const steps = run.events.filter(
      (event) =>
        event.type === "messageAdded" && event.message.role === "assistant" && event.message.model !== "runner",
    ).length;
    if (steps > run.spec.limits.maxSteps) yield `${run.id} took ${steps} steps, past ${run.spec.limits.maxSteps}`;
  }
}

export function* descendantsWithinLimit(history: History): Iterable<string> {
  for (const run of history.runs.values()) {
    const count = history.subtree(run).length - 1;
    const { maxDescendants } = run.spec.limits;
    const isTop = run.parent ? run.parent.spec.batch : !run.spec.batch;
    if (isTop && count > maxDescendants) yield `${run.id} has ${count} descendants, past ${maxDescendants}`;
  }
}

/** Overshoot is at most the calls in flight: one for each run, and no more than the quota lets run at once. */
export function* spendingWithinLimit(history: History): Iterable<string> {
  for (const run of history.runs.values()) {
    const { maxTokens, maxCostUsd } = run.spec.limits;
    for (const [unit, cap] of [
      ["tokens", maxTokens],
      ["costUsd", maxCostUsd],
    ] as const) {
      if (cap === undefined) continue;
      const byRun = history
        .subtree(run)
        .map((member) =>
          answered(member).flatMap(({ id, usage }) =>
            history.committedAt.has(id) ? usage![unit] * (usage!.unreported ? ESTIMATE.low : 1) : [],
          ),
        );
      const largest = byRun.map((amounts) => Math.max(0, ...amounts)).toSorted((a, b) => b - a);
      const inFlight = sum(largest.slice(0, history.seen.quotas.subagent));
      const spent = sum(byRun.flat());
      if (spent > cap + inFlight + 1e-9)
        yield `${run.id} spent ${spent} ${unit}, with a cap of ${cap} and ${inFlight} in flight`;
    }
  }
}

export function* subtreesAddUp(history: History): Iterable<string> {
  const lostEnds = history.lostEnds();
  for (const { id, announce, children } of history.runs.values()) {
    // A report that went down with its parent's entry cannot be made again once the session has moved on.
    if (!announce || (announce.status === "unknown" && lostEnds.has(id))) continue;
    if (children.some((child) => lostEnds.has(child.id))) continue;
    const { totalTokens, subtree } = announce.stats;
    const below = children.flatMap((child) => child.announce?.stats.subtree ?? []);
    const tokens = totalTokens + sum(below.map((each) => each.totalTokens));
    const runs = 1 + sum(below.map((each) => each.runs));
    if (subtree.totalTokens !== tokens || subtree.runs !== runs) {
      yield `${id} reports ${subtree.totalTokens} tokens in ${subtree.runs} runs, and its parts make ${tokens} in ${runs}`;
    }
  }
}

/**
 * Each token is billed, those of failed and stopped calls too. Only a fault can lose a bill, and so can a runner that
 * reports its usage after its run has ended.
 */
export function* totalsMatchTheModel(history: History): Iterable<string> {
  const { faults, entries, slackMs } = history.seen;
  const faultless = faults.every((fault) => isOutside(fault) || fault.kind === "repeat");
  function* compare(whose: string, billed: number, calls: ModelCall[], certain = calls): Iterable<string> {
    const tokens = (some: ModelCall[], factor: number): number =>
      sum(some.map(({ usage }) => usage!.tokens * (usage!.unreported ? factor : 1)));
    if (billed > tokens(calls, ESTIMATE.high) || (faultless && billed < tokens(certain, ESTIMATE.low))) {
      yield `${whose} was billed ${billed} tokens, and the model saw ${tokens(calls, 1)}`;
    }
  }

  for (const run of history.runs.values()) {
    if (!run.announce) continue;
    const endings = run.events.filter(({ type }) => type === "runEnding");
    const mayBeLate = ({ id, prompt, endedAt }: ModelCall): boolean =>
      !prompt &&
      !history.committedAt.has(id) &&
      endings.some(({ storedAt }) => Math.abs(storedAt - endedAt!) <= slackMs);
    const calls = answered(run);
    const { totalTokens, estimated = false } = run.announce.stats;
    yield* compare(
      run.id,
      totalTokens,
      calls,
      calls.filter((call) => !mayBeLate(call)),
    );
    if (faultless && estimated !== calls.some(({ usage }) => usage!.unreported)) {
      yield `the bill of ${run.id} is wrongly marked as ${estimated ? "estimated" : "exact"}`;
    }
  }

  const records = entries
    .filter(({ entry }) => !history.isLost(entry))
    .flatMap(({ entry }) => entry.effects.flatMap((each) => (each.type === "usage" ? each.usage : [])));
  const calls = [...history.modelCalls.values()].filter((call) => call.usage && !isSubagentKey(history.keyOf(call)));
  const byTurn = new Map(records.map(({ turnId, totalTokens }) => [turnId, totalTokens]));
  yield* compare("the roots' usage", sum([...byTurn.values()]), calls);
}
