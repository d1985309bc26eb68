import { textOf } from "@herdcall/protocol";
import { afterAll, beforeEach, expect, test } from "vitest";
import { cleanUpCli, type NodeProcess, runCli, writeConfig } from "../support/cli.ts";
import { startNats } from "../support/nats.ts";
import { chain, Herd, nodeOf, STALL, stepOf, taskOf } from "./herd.ts";

const EVENTUALLY = { timeout: 45_000 };
const agents = [{ id: "main" }, { id: "near" }, { id: "far", model: "mock/own" }];
const argsOf = (own: string): string[] => ["--agents", `main,${own}`, "--max-turns", "3"];

const nats = await startNats();
const herd = await Herd.open({ nats: nats.url, agents, subagents: { maxConcurrent: 4 } });
const { model } = herd;
const startFar = (): Promise<NodeProcess> => herd.start("far", { args: argsOf("far") });
const [near, firstFar] = await Promise.all([herd.start("near", { args: argsOf("near") }), startFar()]);
let far = firstFar;
const lane = async () => (await herd.client.backend.status()).lanes.subagent;

beforeEach(() => model.reset());
afterAll(async () => {
  await herd[Symbol.asyncDispose]();
  await cleanUpCli();
  await nats.close();
});

test("the quota is exact over both nodes, and config apply changes it", async () => {
  const key = "agent:main:quota";
  const gate = Promise.withResolvers<string>();
  model.script = () => gate.promise;
  const runs = await Promise.all(Array.from({ length: 12 }, (_, index) => herd.spawn(`job ${index}`, {}, key)));
  await expect.poll(lane, EVENTUALLY).toEqual({ quota: 4, running: 4, queued: 8 });
  await model.waitFor(() => model.open === 4);
  expect([model.peak, new Set(model.requests.map(nodeOf)).size]).toEqual([4, 2]);

  const config = writeConfig(herd.config({ maxConcurrent: 5 }));
  const where = ["--nats", nats.url, "--namespace", herd.namespace];
  const { code } = await runCli(["config", "apply", "--config", config, ...where], { env: { NODE_KEY: "unused" } });
  expect(code).toBe(0);
  await model.waitFor(() => model.open === 5);
  gate.resolve("done");
  await Promise.all(runs.map((run) => herd.announceOf(run)));
  expect([model.peak, model.requests.length]).toEqual([5, 12]);
  await expect.poll(lane, EVENTUALLY).toEqual({ quota: 5, running: 0, queued: 0 });
});

/** Leaves a request open at each of three levels, the middle one on the far node. */
async function growTree(key: string): Promise<{ runId: string }> {
  model.script = chain(["near", "far", "near"]);
  const top = await herd.spawn("level 1", { agentId: "near" }, key);
  await model.waitFor(() => model.requests.length === 5 && model.open === 3);
  expect(model.requests.filter(({ closedAt }) => !closedAt).map(nodeOf)).toContain("far");
  return top;
}

async function expectStopped(key: string): Promise<void> {
  await model.waitFor(() => model.open === 0);
  const stopped = { state: "ended", status: "error" };
  expect(await herd.sessions.tree(key)).toMatchObject([
    { ...stopped, children: [{ ...stopped, children: [stopped] }] },
  ]);
  // The lane is first in, first out, so whatever was left of the tree would go ahead of this run.
  model.script = () => "done";
  await herd.announceOf(await herd.spawn("afterwards", { agentId: "far" }, key));
  expect(model.requests.slice(5).map(taskOf)).toEqual(["afterwards"]);
  await expect.poll(lane, EVENTUALLY).toMatchObject({ running: 0, queued: 0 });
}

test("a stop closes every request of a tree that spans the nodes", async () => {
  const key = "agent:main:stop";
  const top = await growTree(key);
  expect((await far.request(`/v1/sessions/${key}/stop`, {})).status).toBe(200);
  expect(await herd.announceOf(top)).toMatchObject({ stopped: true, stats: { subtree: { runs: 3 } } });
  await expectStopped(key);
});

test("a stop holds for a node that was down when it was sent", async () => {
  const key = "agent:main:down";
  await growTree(key);
  await far.kill("SIGKILL");
  expect((await near.request(`/v1/sessions/${key}/stop`, {})).status).toBe(200);
  far = await startFar();
  await expectStopped(key);
});

test("a task and a reply above the NATS message limit arrive whole", async () => {
  const [task, reply] = ["t".repeat(1_500_000), "r".repeat(1_500_000)];
  model.script = () => reply;
  const run = await herd.spawn(task, { agentId: "far" }, "agent:main:large");
  expect((await herd.announceOf(run)).status).toBe("success");
  expect(model.requests.map((request) => taskOf(request) === task)).toEqual([true]);
  const response = await near.request(`/v1/sessions/${run.childSessionKey}/history`);
  const { messages } = (await response.json()) as { messages: Parameters<typeof textOf>[0][] };
  expect(textOf(messages.at(-1)!) === reply).toBe(true);
});

/** The model and the node that the provider sees, for a spawn that is sent to `spawner`. */
async function seenFor(own: Herd, spawner: NodeProcess, caller: string, params: object): Promise<string[]> {
  const task = JSON.stringify([caller, params]);
  const response = await spawner.request(`/v1/sessions/agent:${caller}:models/spawn`, { task, ...params });
  await own.announceOf((await response.json()) as { runId: string });
  return own.requestsFor(task).map((request) => `${request.model} on ${nodeOf(request)}`);
}

test("with no sub-agent model set, another agent runs on its own model, and a child on its caller's", async () => {
  model.script = () => "done";
  expect(await seenFor(herd, near, "near", { agentId: "far" })).toEqual(["own on far"]);
  expect(await seenFor(herd, near, "far", {})).toEqual(["own on far"]);
  expect(await seenFor(herd, far, "near", {})).toEqual(["model on near"]);
});

test.concurrent("the parameter outranks the agent's sub-agent model, which outranks the default one", async () => {
  await using own = await Herd.open({
    nats: nats.url,
    subagents: { model: "mock/for-all" },
    agents: [{ id: "main" }, { id: "picky", model: "mock/own", subagents: { model: "mock/for-agent" } }, agents[2]!],
  });
  const [gateway] = await Promise.all([own.start("gateway", { args: ["--agents", "none"] }), own.start("worker")]);
  expect(await seenFor(own, gateway, "main", { agentId: "picky", model: "mock/asked" })).toEqual(["asked on worker"]);
  expect(await seenFor(own, gateway, "main", { agentId: "picky" })).toEqual(["for-agent on worker"]);
  expect(await seenFor(own, gateway, "main", { agentId: "far" })).toEqual(["for-all on worker"]);
});

test.concurrent("a stalled stream is retried and then fails its run, while its siblings' results arrive", async () => {
  const spawns = ["stall", "fine", "fine"].map((task) => ({ name: "sessions_spawn", arguments: { task } }));
  await using own = await Herd.open({
    nats: nats.url,
    stallTimeoutSeconds: 0.5,
    patienceSeconds: 0,
    script: (request) => {
      if (taskOf(request) === "stall") return STALL;
      return taskOf(request) === "lead" && stepOf(request) === 0 ? { toolCalls: spawns } : "done";
    },
  });
  await own.start("a");
  const lead = await own.spawn("lead");
  expect((await own.announceOf(lead)).status).toBe("success");

  expect(own.requestsFor("stall").map(({ aborted }) => aborted)).toEqual([true, true, true, true]);
  const { messages } = (await own.sessions.history(lead.childSessionKey))!;
  const results = messages.filter((message) => message.role === "user" && message.kind === "announce").map(textOf);
  expect(results.map((text) => /Status: (\w+)/.exec(text)?.[1] ?? "").toSorted()).toEqual([
    "error",
    "success",
    "success",
  ]);
  expect(results.find((text) => text.includes("Status: error"))).toMatch(/stall|silent|sent nothing/i);
});
