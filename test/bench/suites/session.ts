// A turn late in a long session against an early one. The turns are short enough that nothing is compacted, so the
// last carries the whole conversation. Through a provider, wall time includes the model server's reading of it.
import { type Options, scaled } from "../options.ts";
import { type BenchNode, startCluster } from "../support/cluster.ts";
import { herdConfig } from "../support/herd.ts";
import { median, noise, repeat, time, within } from "../support/measure.ts";
import type { NodeSetup, TurnCost } from "../support/node.ts";
import { startProvider } from "../support/provider.ts";
import { type Cell, printColumns, ratio } from "../support/table.ts";

const [EARLY_TURN, LATE_TURN] = [10, 1000];
const [MESSAGE_CHARS, REPLY_CHARS] = [100, 200];
const SAMPLES = 25;
const HANDOVERS = 3;
const LONG = "agent:main:long";

interface Figures {
  readonly early: TurnCost;
  readonly late: TurnCost;
  readonly activationMs: number;
  readonly nextTurnMs: number;
}

const typical = (costs: readonly TurnCost[]): TurnCost => ({
  wallMs: median(costs.map(({ wallMs }) => wallMs)),
  cpuMs: median(costs.map(({ cpuMs }) => cpuMs)),
});

async function measure(options: Options, turns: number, setup: NodeSetup): Promise<Figures> {
  await using cluster = await startCluster(options.replicas, setup);
  let { node } = cluster;
  const converse = (on: BenchNode, key: string, count: number): Promise<TurnCost[]> =>
    on.call("converse", key, count, MESSAGE_CHARS);

  await converse(node, LONG, turns - Math.ceil(SAMPLES / 2));
  // In alternation, so that both see the same warmth and the same noise.
  const early: TurnCost[] = [];
  const late: TurnCost[] = [];
  for (let index = 0; index < SAMPLES; index++) {
    early.push(...(await converse(node, `agent:main:short-${index}`, EARLY_TURN)).slice(-1));
    late.push(...(await converse(node, LONG, 1)));
  }

  const handovers = await repeat(HANDOVERS, async (index) => {
    await node.call("close");
    node = await cluster.addNode();
    await converse(node, `agent:main:warm-up-${index}`, EARLY_TURN);
    const activationMs = await time(async () => {
      if (!(await cluster.client.sessions.inspect(LONG))) throw new Error("The session is gone.");
    });
    return { activationMs, nextTurnMs: typical(await converse(node, LONG, 1)).wallMs };
  });
  return {
    early: typical(early),
    late: typical(late),
    activationMs: median(handovers.map(({ activationMs }) => activationMs)),
    nextTurnMs: median(handovers.map(({ nextTurnMs }) => nextTurnMs)),
  };
}

export async function run(options: Options): Promise<object> {
  const turns = scaled(LATE_TURN, options, SAMPLES + EARLY_TURN);
  await using server = await startProvider(() => {
    // Its record of every request would grow with the square of the turns.
    server.reset();
    return noise(REPLY_CHARS);
  });
  const bounded = (setup: NodeSetup): Promise<Figures> =>
    within(120 + turns, "The session", measure(options, turns, setup));
  const inProcess = await bounded({ config: herdConfig(), replyChars: REPLY_CHARS });
  const provider = await bounded({ config: herdConfig({}, server.providers) });

  const labels = {
    earlyWall: `Turn ${EARLY_TURN}, ms`,
    lateWall: `Turn ${turns}, ms`,
    wallRatio: "  ratio",
    earlyCpu: `Turn ${EARLY_TURN}, node's CPU ms`,
    lateCpu: `Turn ${turns}, node's CPU ms`,
    cpuRatio: "  ratio",
    activationMs: "Activation on another node, ms",
    nextTurnMs: "Its next turn there, ms",
  };
  const column = ({ early, late, ...handover }: Figures): Record<keyof typeof labels, Cell> => ({
    earlyWall: early.wallMs,
    lateWall: late.wallMs,
    wallRatio: ratio(late.wallMs, early.wallMs),
    earlyCpu: early.cpuMs,
    lateCpu: late.cpuMs,
    cpuRatio: ratio(late.cpuMs, early.cpuMs),
    ...handover,
  });
  printColumns(labels, { "in-process model": column(inProcess), "provider client": column(provider) });
  return { turns, inProcess, provider };
}
