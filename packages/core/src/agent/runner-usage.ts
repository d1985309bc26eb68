import { parseInput, type Usage } from "@herdcall/protocol";
import { z } from "zod";
import { NO_USAGE, tokensOf } from "../common/usage.ts";
import type { RunnerContext } from "../ports/index.ts";
import { digestOf } from "../session/state/answers.ts";
import type { RunningSession } from "../session/state/session.ts";
import { LimitReached } from "./limit-reached.ts";
import { TOKENS_PER_PRICE } from "./meter.ts";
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
  if (!prices) return usage;
  const kinds = ["input", "output", "cacheRead", "cacheWrite"] as const;
  return { ...usage, costUsd: kinds.reduce((sum, kind) => sum + usage[kind] * prices[kind], 0) / TOKENS_PER_PRICE };
}

export function usageReporter(turn: Turn, session: RunningSession, replay: Replay): RunnerContext["reportUsage"] {
  const reports = new Map<string, number>();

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

  return async (given, reported) => {
    const model = parseInput(z.string().min(1), given, "model");
    const usage = parseInput(ReportedUsage, reported, "usage");
    const id = nameOf(model, usage);
    if (id && replay.hasReplayed && replay.find("usage", id)) return;
    const reporting = report(model, priced(turn, model, usage), id);
    void replay.begin(() => reporting.catch(() => undefined));
    await reporting;
  };
}
