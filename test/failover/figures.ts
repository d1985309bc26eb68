// Measures how fast a cluster with default settings reacts. Every time is taken at the model server.
import { cleanUpCli, type NodeProcess } from "../support/cli.ts";
import { startNats } from "../support/nats.ts";
import { chain, Herd, nodeOf, STALL, taskOf } from "./herd.ts";

type Trial = (herd: Herd) => Promise<number>;

const AGENTS = [{ id: "main" }, ...["near", "far"].map((id) => ({ id, pinned: true }))];
const WAIT_MS = 60_000;

/** A node in use has loaded its provider's client, which takes a while the first time. */
async function warmUp(herd: Herd, agentId: string): Promise<void> {
  await herd.announceOf(await herd.spawn("warm up", { agentId }));
}

async function startPair(herd: Herd): Promise<Record<string, NodeProcess>> {
  const start = async (name: string): Promise<[string, NodeProcess]> => {
    const node = await herd.start(name, { args: ["--agents", `main,${name}`] });
    await warmUp(herd, name);
    return [name, node];
  };
  return Object.fromEntries([await start("near"), await start("far")]);
}

/** Starts a run whose request stays open, and gives the name of its node. */
async function hang(herd: Herd): Promise<string> {
  herd.model.reset();
  herd.model.script = () => STALL;
  await herd.spawn("hang");
  return nodeOf(await herd.model.waitFor(() => true));
}

async function untilNextRequest({ model }: Herd, node: NodeProcess, signal: NodeJS.Signals): Promise<number> {
  const sentAt = Date.now();
  node.child.kill(signal);
  return (await model.waitFor(({ index }) => index === 1, WAIT_MS)).openedAt - sentAt;
}

function takeover(signal: NodeJS.Signals): Trial {
  return async (herd) => {
    const nodes = await startPair(herd);
    return untilNextRequest(herd, nodes[await hang(herd)]!, signal);
  };
}

const FIGURES: { name: string; targetMs: number; trial: Trial }[] = [
  { name: "kill -9, to the next model request", targetMs: 1000, trial: takeover("SIGKILL") },
  {
    name: "the same, on a node that has just joined",
    targetMs: 1000,
    async trial(herd) {
      const first = await herd.start("first");
      await hang(herd);
      await herd.start("late");
      return untilNextRequest(herd, first, "SIGKILL");
    },
  },
  { name: "a freeze, to the next model request", targetMs: 20_000, trial: takeover("SIGSTOP") },
  {
    name: "a stop, to the last request of a 3-level tree closed",
    targetMs: 50,
    async trial(herd) {
      await startPair(herd);
      const { model, sessions } = herd;
      model.reset();
      model.script = chain(["near", "far", "near"]);
      await herd.spawn("level 1", { agentId: "near" }, "agent:main:tree");
      await model.waitFor(() => model.requests.length === 5 && model.open === 3);
      const sentAt = Date.now();
      await Promise.all([sessions.stop("agent:main:tree"), model.waitFor(() => model.open === 0)]);
      return Math.max(...model.requests.map(({ closedAt }) => closedAt!)) - sentAt;
    },
  },
  {
    name: "a host is ready, to its parked run's request",
    targetMs: 1000,
    async trial(herd) {
      await herd.start("gateway");
      await herd.spawn("parked", { agentId: "far" });
      const deadline = Date.now() + WAIT_MS;
      while ((await herd.client.backend.status()).parked.length === 0) {
        if (Date.now() > deadline) throw new Error("The run was never parked.");
      }
      await herd.start("far", { args: ["--agents", "far"] });
      const readyAt = Date.now();
      return (await herd.model.waitFor((request) => taskOf(request) === "parked")).openedAt - readyAt;
    },
  },
];

export async function printFigures(trials: number): Promise<void> {
  console.log(`| Figure (${trials} trials) | Servers | Median | Worst | Target |\n| --- | --- | --- | --- | --- |`);
  try {
    for (const servers of [1, 3] as const) {
      await using nats = await startNats({ servers });
      for (const { name, targetMs, trial } of FIGURES) {
        const times: number[] = [];
        while (times.length < trials) {
          await using herd = await Herd.open({ nats: nats.url, agents: AGENTS });
          times.push(await trial(herd));
        }
        times.sort((a, b) => a - b);
        console.log(`| ${name} | ${servers} | ${times[trials >> 1]} ms | ${times.at(-1)} ms | ${targetMs} ms |`);
      }
    }
  } finally {
    await cleanUpCli();
  }
}
