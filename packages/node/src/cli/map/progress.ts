import { type Sessions, describeItems, formatCost, formatCount, formatDuration } from "@herdcall/core";
import { type Announce, BatchCounts, type RunLookup, type Totals } from "@herdcall/protocol";
import type { LiveArea } from "../common/live-area.ts";
import { paint } from "../common/output.ts";
import { patiently } from "../common/patience.ts";
import { describeReason, lastingReasons } from "../common/waits.ts";

const REFRESH_MS = 500;
/** How often a pipe or a file gets a line of progress. */
const LINE_EVERY_MS = 10_000;

/** How many items had ended at some time. */
export interface Mark {
  readonly at: number;
  readonly ended: number;
}

function endedOf({ succeeded, failed, stopped }: BatchCounts): number {
  return succeeded + failed + stopped;
}

function spendOf(totals: Totals | undefined): string[] {
  if (!totals?.totalTokens) return [];
  const { totalTokens, costUsd } = totals;
  return [`${formatCount(totalTokens)} tokens`, ...(costUsd === undefined ? [] : [formatCost(costUsd)])];
}

/** The time left is judged from the pace since `first`, because the batch may have been paused before that. */
export function describeProgress(counts: BatchCounts, totals: Totals | undefined, first: Mark, now: number): string {
  const ended = endedOf(counts);
  const msPerItem = (now - first.at) / (ended - first.ended);
  const left = ended > first.ended ? [`about ${formatDuration((counts.total - ended) * msPerItem)} left`] : [];
  return [describeItems(counts), ...spendOf(totals), ...left].join(" · ");
}

export function describeEnd({ data, stats }: Announce): string {
  return [describeItems(BatchCounts.parse(data)), ...spendOf(stats.subtree), formatDuration(stats.runtimeMs)].join(
    " · ",
  );
}

/** Shows how far the batch is until it ends. Absent if the signal aborts first. */
export async function showProgress(
  sessions: Sessions,
  runId: string,
  area: LiveArea,
  signal: AbortSignal,
): Promise<Announce | undefined> {
  const newReason = lastingReasons();
  let first: Mark | undefined;
  let endedBefore = 0;
  let loggedAt = Date.now();
  for (;;) {
    const run = await patiently(() => sessions.run(runId, { waitMs: first ? REFRESH_MS : 0, signal }), signal);
    if (run.announce || signal.aborted) return run.announce;
    const now = Date.now();
    const ended = run.batch ? endedOf(run.batch) : 0;
    first ??= { at: now, ended };
    if (!run.batch) continue;
    const holdUp = (ended === endedBefore ? await oldestItem(sessions, run) : undefined) ?? {};
    endedBefore = ended;

    const progress = describeProgress(run.batch, run.totals, first, now);
    if (area.redraws) {
      const why = holdUp.reason && paint("yellow", `\nOldest item: ${describeReason(holdUp.reason)}`, process.stderr);
      area.draw(progress + (why ?? ""));
      continue;
    }
    const reason = newReason(holdUp);
    if (reason) area.log(`Oldest item: ${reason}`);
    if (now - loggedAt < LINE_EVERY_MS) continue;
    area.log(progress);
    loggedAt = now;
  }
}

/** A batch only knows that it waits for its items, and each item knows why. This is a hint, so a failure is no matter. */
async function oldestItem(
  sessions: Sessions,
  { childSessionKey }: RunLookup,
): Promise<Pick<RunLookup, "waitingFor" | "reason"> | undefined> {
  try {
    const [oldest] = (await sessions.inspect(childSessionKey))?.activeRunIds ?? [];
    return oldest === undefined ? undefined : await sessions.run(oldest);
  } catch {
    return undefined;
  }
}
