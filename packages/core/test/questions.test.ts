import { LIMITS } from "@herdcall/protocol";
import { describe, expect, test } from "vitest";
import { remoteRouter } from "../src/api/router.ts";
import { createHerd, delegate, forever, startHerd, use } from "./herd.ts";
import { only, testSettings } from "./settings.ts";
import { ROOT } from "./stage.ts";

describe("a caller's id", () => {
  test("is refused with another request, and not for another order of keys", async () => {
    const herd = startHerd({ script: () => "ok" });
    const { runId } = await herd.spawn("t", { metadata: { a: 1, b: 2 } }, { id: "k" });
    expect((await herd.spawn("t", { metadata: { b: 2, a: 1 } }, { id: "k" })).runId).toBe(runId);
    await expect(herd.spawn("other", {}, { id: "k" })).rejects.toMatchObject({ code: "conflict" });
    const say = (text: string) => herd.clock.resolve(herd.sessions.message(ROOT, text, { id: "m" }));
    await say("one");
    await expect(say("two")).rejects.toMatchObject({ code: "conflict" });
  });

  test.each([1, 2] as const)("outlasts thousands of commands and its node, in format %i", async (format) => {
    const herd = startHerd({ script: () => "ok" }, { format: () => format });
    const { runId } = await herd.spawn("t", {}, { id: "first" });
    for (let round = 0; round < 8; round++) {
      const stops = Array.from({ length: 500 }, (_, i) => herd.sessions.stop(ROOT, { id: `${round}-${i}` }));
      await herd.clock.resolve(Promise.all(stops));
    }
    herd.node.crash();
    herd.addNode("n2", { format: () => format });
    await herd.clock.advance(LIMITS.commandIdMs - 600_000);
    expect((await herd.spawn("t", {}, { id: "first" })).runId).toBe(runId);
    await expect(herd.spawn("other", {}, { id: "first" })).rejects.toMatchObject({ code: "conflict" });
    const entries = herd.cluster.log(ROOT).map(({ entry }: any) => entry);
    expect(new Set(entries.map(({ v }) => v))).toEqual(new Set([format]));
    expect(entries.some(({ events }) => events[0]?.type === "answersStored")).toBe(format === 2);
    await herd.clock.advance(1_200_000);
    expect((await herd.spawn("t", {}, { id: "first" })).runId).not.toBe(runId);
  });
});

test("a deep session counts the spawns that it accepts against maxDescendants, whoever sends them", async () => {
  const herd = startHerd({
    maxSpawnDepth: 3,
    maxDescendants: 3,
    script: ({ task, step }) => (task === "top" && step === 0 ? delegate("mid") : forever()),
  });
  const top = await herd.spawn("top");
  await herd.until(() => herd.calls.some(({ task }) => task === "mid"));
  const [mid] = await herd.clock.resolve(herd.sessions.list(top.childSessionKey));
  const { bus, clock } = herd.cluster.connect("raw");
  const spawn = (params: object, id: number) =>
    remoteRouter(bus, clock).send(mid!.childSessionKey, {
      type: "spawn",
      id: `raw-${id}`,
      params: { task: "leaf", ...params },
    });
  const statuses = async (all: object[], from: number) =>
    (await herd.clock.resolve(Promise.all(all.map((params, i) => spawn(params, from + i)))))
      .map(({ status }) => status)
      .toSorted();
  expect(await statuses([{ thinking: "?" }, { agentId: "nobody" }], 0)).toEqual(["error", "forbidden"]);
  expect(await statuses([{}, {}, {}, {}], 2)).toEqual(["accepted", "accepted", "forbidden", "forbidden"]);
});

test("a stop of an ended run leaves a later run of its session alone", async () => {
  const herd = startHerd({ script: ({ last }) => (last.endsWith("again") ? forever() : "ok") });
  const first = await herd.spawn("t");
  await herd.announceOf(first);
  const second = await herd.clock.resolve(herd.sessions.steer(ROOT, first.runId, "again"));
  for (const target of [first.runId, "1"])
    expect((await herd.clock.resolve(herd.sessions.kill(ROOT, target))).runs).toEqual([]);
  expect((await herd.clock.resolve(herd.sessions.kill(ROOT, "t"))).runs).toMatchObject([{ runId: second.runId }]);
});

test("a run waits for a host that is merely full, and times out once that host is gone", async () => {
  const herd = createHerd({ queueTimeoutSeconds: 2, script: () => herd.sleep(10_000).then(() => "ok") });
  herd.addNode("gateway", { hostedAgents: [] });
  const worker = herd.addNode("worker", { maxTurns: 1 });
  const runs = [await herd.spawn("a"), await herd.spawn("b"), await herd.spawn("c")];
  for (const run of runs) expect((await herd.announceOf(run)).status).toBe("success");
  const last = [await herd.spawn("d"), await herd.spawn("e")];
  await herd.clock.advance(5000);
  worker.crash();
  for (const run of last) expect((await herd.announceOf(run)).status).toBe("timeout");
});

describe("while a config that adds an agent and a model is rolled out", () => {
  async function rolling() {
    const herd = createHerd({
      script: ({ last }) => (last === "go" ? [use("sessions_spawn", { task: "by tool", agentId: "added" })] : "ok"),
    });
    const old = testSettings();
    herd.addNode("old", {
      settings: { ...old, findModel: (name) => (name === "mock/new" ? undefined : old.findModel(name)) },
    });
    await herd.announceOf(await herd.spawn("so that the old node has the session"));
    const settings = testSettings({ allowAgents: ["*"], agents: { added: { model: only("mock/new") } } });
    herd.addNode("new", { settings, hostedAgents: ["main", "added"] });
    await herd.clock.advance(100);
    return herd;
  }

  test("spawns get them, on a node that has them", async () => {
    const herd = await rolling();
    for (const params of [{ agentId: "added" }, { model: "mock/new" }, { model: "mock/new" }, { model: "mock/new" }]) {
      const run = await herd.spawn("t", params);
      expect([run.warning, (await herd.announceOf(run)).status]).toEqual([undefined, "success"]);
    }
    await herd.converse("go");
    const calls = herd.calls.filter(({ task }) => task === "t" || task === "by tool");
    expect([calls.length, ...new Set(calls.map(({ node, model }) => `${model} on ${node}`))]).toEqual([
      10,
      "mock/new on new",
    ]);
  });

  test("what no node has is still refused", async () => {
    const herd = await rolling();
    await expect(herd.spawn("t", { agentId: "nobody" })).rejects.toThrow("not allowed");
    expect((await herd.spawn("t", { model: "nobody/model" })).warning).toContain("is unknown");
  });
});
