// Limits hold for a whole tree, across nodes and crashes, and its totals add up.
import { type History, type Run, sum } from "./history.ts";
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
    if (!run.parent && count > maxDescendants) yield `${run.id} has ${count} descendants, past ${maxDescendants}`;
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
          answered(member).flatMap(({ id, usage }) => (history.committedAt.has(id) ? usage![unit] : [])),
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
  for (const { id, spec, announce, children } of history.runs.values()) {
    if (!announce || history.isDamaged(spec.sessionKey)) continue;
    const { totalTokens, subtree } = announce.stats;
    const below = children.flatMap((child) => child.announce?.stats.subtree ?? []);
    const tokens = totalTokens + sum(below.map((each) => each.totalTokens));
    const runs = 1 + sum(below.map((each) => each.runs));
    if (subtree.totalTokens !== tokens || subtree.runs !== runs) {
      yield `${id} reports ${subtree.totalTokens} tokens in ${subtree.runs} runs, and its parts make ${tokens} in ${runs}`;
    }
  }
}

/** With no fault, a run is billed what the model saw. A reply that arrives as the run is being ended may be left out. */
export function* totalsMatchTheModel(history: History): Iterable<string> {
  const faultless = history.seen.faults.every(({ kind }) => kind === "chat" || kind === "repeat");
  for (const run of history.runs.values()) {
    if (!run.announce) continue;
    const billed = run.announce.stats.totalTokens;
    const tokens = (calls: ModelCall[]): number => sum(calls.map(({ usage }) => usage!.tokens));
    const endings = run.events.filter(({ type }) => type === "runEnding");
    const raced = ({ id, endedAt }: ModelCall): boolean =>
      !history.committedAt.has(id) &&
      endings.some(({ storedAt }) => Math.abs(storedAt - endedAt!) <= history.seen.slackMs);
    const calls = answered(run);
    if (billed > tokens(calls) || (faultless && billed < tokens(calls.filter((call) => !raced(call))))) {
      yield `${run.id} was billed ${billed} tokens, and the model saw ${tokens(calls)}`;
    }
  }
}
