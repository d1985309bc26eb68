// Two `herdcall start` nodes against a scripted provider that is down, refuses calls, or has a cap set for it.
import { setTimeout as sleep } from "node:timers/promises";
import { Herd, type HerdOptions } from "../../failover/herd.ts";
import { cleanUpCli } from "../../support/cli.ts";
import type { ScriptedReply } from "../../support/model-server.ts";
import { startNats } from "../../support/nats.ts";
import { type Options, scaled } from "../options.ts";
import { within } from "../support/measure.ts";
import { printTable, progress } from "../support/table.ts";

const CALL_MS = 500;
const QUOTA = 30;
const TOO_MANY: ScriptedReply = { status: 429, headers: { "retry-after": "1" } };

interface Case extends Pick<HerdOptions, "maxCalls"> {
  readonly runs: number;
  /** Root turns that are asked for beside the runs. */
  readonly rootTurns?: number;
  /** The most calls a second that the provider allows. */
  readonly idealRate?: number;
  /** Given the time since the first request, the calls that are open, and those accepted in the last second. */
  readonly refuse?: (atMs: number, open: number, lastSecond: number) => ScriptedReply | false;
  /** This node gets `kill -9` a third of the way through. */
  readonly victim?: 0 | 1;
}

const CAPPED = { runs: 120, rootTurns: 12, maxCalls: 3, idealRate: 3000 / CALL_MS };
const CASES: Record<string, Case> = {
  "503 for 20 s": { runs: 60, refuse: (atMs) => atMs < 20_000 && { status: 503 } },
  "429 above 6 calls at once": { runs: 200, idealRate: 6000 / CALL_MS, refuse: (_, open) => open >= 6 && TOO_MANY },
  "429 above 5 calls a second": { runs: 200, idealRate: 5, refuse: (_, __, lastSecond) => lastSecond >= 5 && TOO_MANY },
  "maxConcurrent 3": CAPPED,
  "maxConcurrent 3, first node killed": { ...CAPPED, victim: 0 },
  "maxConcurrent 3, second node killed": { ...CAPPED, victim: 1 },
};

interface Figures {
  readonly runs: number;
  readonly failed: number;
  readonly refused: number;
  readonly mostOpen: number;
  readonly seconds: number;
  readonly shareOfIdeal?: number;
}

async function measure(nats: string, given: Case, options: Options): Promise<Figures> {
  const { rootTurns = 0, idealRate, refuse, victim, maxCalls } = given;
  const runs = scaled(given.runs, options);
  await using herd = await Herd.open({ nats, maxCalls, subagents: { maxConcurrent: QUOTA } });
  const { model } = herd;
  const nodes = [await herd.start("first"), await herd.start("second")];
  const acceptedAt: number[] = [];
  let [open, mostOpen] = [0, 0];
  model.script = async ({ openedAt, signal }) => {
    const lastSecond = acceptedAt.filter((at) => at > openedAt - 1000).length;
    const refusal = refuse?.(openedAt - model.requests[0]!.openedAt, open, lastSecond);
    if (refusal) return refusal;
    acceptedAt.push(openedAt);
    mostOpen = Math.max(mostOpen, ++open);
    await sleep(CALL_MS, undefined, { signal }).catch(() => undefined);
    open--;
    return "done";
  };

  const spawned = await herd.spawnMany(runs, "run");
  const roots = Array.from({ length: rootTurns }, (_, index) => `agent:main:person-${index}`);
  await Promise.all(roots.map((key) => herd.sessions.message(key, "Hello")));
  if (victim !== undefined) {
    await model.waitFor(() => acceptedAt.length > runs / 3, 60_000);
    await nodes[victim]!.kill("SIGKILL");
  }
  let failed = 0;
  for (const { runId } of spawned)
    if ((await herd.sessions.run(runId, { waitMs: Infinity })).announce?.status !== "success") failed++;

  const seconds = (acceptedAt.at(-1)! + CALL_MS - model.requests[0]!.openedAt) / 1000;
  const shareOfIdeal = idealRate && (runs + rootTurns) / seconds / idealRate;
  return { runs, failed, refused: model.requests.length - acceptedAt.length, mostOpen, seconds, shareOfIdeal };
}

export async function run(options: Options): Promise<object> {
  await using nats = await startNats();
  const results: Record<string, Figures> = {};
  try {
    for (const [name, each] of Object.entries(CASES)) {
      progress(name);
      results[name] = await within(300, name, measure(nats.url, each, options));
    }
  } finally {
    await cleanUpCli();
  }
  printTable([
    [
      `Calls of ${CALL_MS} ms, quota ${QUOTA}`,
      "Runs",
      "Failed",
      "Refused",
      "Most open",
      "Seconds",
      "Share of ideal rate",
    ],
    ...Object.entries(results).map(([name, { runs, failed, refused, mostOpen, seconds, shareOfIdeal }]) => [
      name,
      ...[runs, failed, refused, mostOpen].map(String),
      seconds,
      shareOfIdeal?.toFixed(2) ?? "",
    ]),
  ]);
  return results;
}
