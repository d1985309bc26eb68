import { encodeToken } from "@herdcall/protocol";
import { afterAll, expect, test } from "vitest";
import { cleanUpCli } from "../support/cli.ts";
import { startNats } from "../support/nats.ts";
import { Herd, nodeOf, ROOT, taskOf } from "./herd.ts";

const EVENTUALLY = { timeout: 45_000 };

const nats = await startNats();
const herd = await Herd.open({ nats: nats.url, maxCalls: 3 });
const { model } = herd;
const start = (name: string) => herd.start(name, { args: ["--max-turns", "4"] });
const nodes = { a: await start("a"), b: await start("b") };

afterAll(async () => {
  await herd[Symbol.asyncDispose]();
  await cleanUpCli();
  await nats.close();
});

async function statusesOf(runs: { runId: string }[]): Promise<Set<string>> {
  return new Set(await Promise.all(runs.map(async (run) => (await herd.announceOf(run)).status)));
}

test("a run that is told to come back later holds no slot meanwhile, and a stop ends its wait", async () => {
  model.script = () => ({ status: 503, headers: { "retry-after": "600" } });
  const { runId } = await herd.spawn("later");
  await expect
    .poll(() => herd.sessions.run(runId), EVENTUALLY)
    .toMatchObject({ state: "waiting", waitingFor: "provider" });
  await expect.poll(async () => (await herd.client.backend.status()).lanes.subagent.running, EVENTUALLY).toBe(0);
  await herd.sessions.kill(ROOT, runId);
  expect(await herd.sessions.run(runId)).toMatchObject({ state: "ended" });
  expect(model.requests).toHaveLength(1);
});

test("both nodes come through a run of 429s", async () => {
  model.reset();
  model.script = ({ index }) => (index < 4 ? { status: 429, headers: { "retry-after": "0" } } : "done");
  expect(await statusesOf(await herd.spawnMany(8, "refused"))).toEqual(new Set(["success"]));
  expect(model.requests).toHaveLength(12);
});

test("maxConcurrent holds over both nodes and both lanes, and through kill -9 of a node with open calls", async () => {
  model.reset();
  const [first, held] = [Promise.withResolvers<string>(), Promise.withResolvers<string>()];
  model.script = ({ index }) => (index === 0 ? first : held).promise;
  const runs = await herd.spawnMany(12, "capped");
  await model.waitFor(() => model.open === 3, EVENTUALLY.timeout);

  await herd.sessions.message("agent:main:chat", "from a person");
  const board = async () => JSON.stringify(await herd.client.backend.values.get(`provider.${encodeToken("mock")}`));
  await expect.poll(board, EVENTUALLY).toContain('"isRoot":true');
  first.resolve("done");
  const next = await model.waitFor(({ index }) => index === 3, EVENTUALLY.timeout);
  expect(taskOf(next)).toBe("from a person");

  await nodes[nodeOf(next) as keyof typeof nodes].kill("SIGKILL");
  await model.waitFor(() => model.requests.length > 4 && model.open === 3, EVENTUALLY.timeout);
  held.resolve("done");
  expect(await statusesOf(runs)).toEqual(new Set(["success"]));
  expect(model.peak).toBe(3);
});
