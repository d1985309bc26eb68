import { parseInput, type Usage } from "@herdcall/protocol";
import { z } from "zod";
import { costOf, NO_USAGE, tokensOf } from "../common/usage.ts";
import type { RunnerContext } from "../ports/index.ts";
import { digestOf } from "../session/state/answers.ts";
import type { RunningSession } from "../session/state/session.ts";
import { LimitReached } from "./limit-reached.ts";
import type { Replay } from "./replay.ts";
import { enclosingStep } from "./runner-steps.ts";
import type { Turn } from "./turn.ts";

const amount = z.number().nonnegative();
const tokens = amount.default(0);
const ReportedUsage = z.object({
  input: tokens,
  output: tokens,
  cacheRead: tokens,
  cacheWrite: tokens,
  costUsd: amount.optional(),
});

/** Committed here, so that the run ends even if the runner swallows the error. */
async function endAtLimit(turn: Turn, error: string): Promise<never> {
  await turn.commit({ type: "failed", cause: "limit", error });
  throw new LimitReached(error);
}

export async function enforceBudget(turn: Turn, session: RunningSession, usage = NO_USAGE): Promise<void> {
  const { exhausted } = await turn.charge(session, usage);
  if (exhausted) await endAtLimit(turn, exhausted);
}

function priced({ host }: Turn, model: string, usage: Usage): Usage {
  const prices = usage.costUsd === undefined ? host.settings.findModel(model)?.prices : undefined;
  return prices ? { ...usage, costUsd: costOf(usage, prices) } : usage;
}

export function usageReporter(turn: Turn, session: RunningSession, replay: Replay): RunnerContext["reportUsage"] {
  const reports = new Map<string, number>();
  let wasOverCap = false;

  /** Code between steps runs again in each call of the runner, so it may report a step's usage again. */
  function nameOf(model: string, usage: Usage): string | undefined {
    if (enclosingStep(replay) !== undefined || replay.work.results.length === 0) return undefined;
    const digest = digestOf([model, usage]);
    reports.set(digest, (reports.get(digest) ?? 0) + 1);
    return `${digest}-${reports.get(digest)}`;
  }

  async function report(model: string, usage: Usage, id: string | undefined): Promise<void> {
    await Promise.all([
      turn.commit({ type: "spent", model, usage }),
      id && turn.commit({ type: "recorded", result: { kind: "usage", id } }),
    ]);
    if (
      usage.costUsd === undefined &&
      tokensOf(usage) > 0 &&
      [turn.account, ...turn.ledgers(session)].some((budget) => budget?.capsCost)
    ) {
      await endAtLimit(
        turn,
        `maxCostUsd cannot be enforced, because ${model} has no price. Report costUsd, or set its cost under models.providers.`,
      );
    }
    await enforceBudget(turn, session, usage);
  }

  /** A runner that can go on from where it is, is left waiting for a result that never comes, and is handed over. */
  async function stopAtCap(): Promise<void> {
    const { results, checkpoint } = turn.session?.turn.work ?? replay.work;
    const canResume = enclosingStep(replay) === undefined && (results.length > 0 || checkpoint !== undefined);
    if (canResume) await replay.result("usage", "never");
    else await endAtLimit(turn, "Hit the tenant's maxCostUsdPerDay. Make each call a step, so that the run can wait.");
  }

  return async (given, reported) => {
    const model = parseInput(z.string().min(1), given, "model");
    const usage = parseInput(ReportedUsage, reported, "usage");
    const id = nameOf(model, usage);
    if (id && replay.hasReplayed && replay.find("usage", id)) return;
    // The call that crosses the day's cap may be the runner's last, so it is stopped only when it reports a later one.
    const isPastCap = wasOverCap;
    await replay.track(report(model, priced(turn, model, usage), id));
    wasOverCap = !(await replay.track(turn.maySpend()));
    if (isPastCap) await stopAtCap();
  };
}
