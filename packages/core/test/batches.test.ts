import type { BatchItem, BatchParams } from "@herdcall/protocol";
import { expect, test } from "vitest";
import { delegate, forever, type HerdOptions, startHerd } from "./herd.ts";
import { ROOT } from "./stage.ts";

const HOUR_MS = 3_600_000;
const numbered = (count: number) => Array.from({ length: count }, (_, i) => `task ${i}`);

function setUp(options: Partial<HerdOptions> = {}) {
  const load = { open: 0, most: 0, mends: false };
  const herd = startHerd({
    announceStep: undefined,
    async script({ task }) {
      if (task === "hang") return forever();
      load.most = Math.max(load.most, ++load.open);
      await herd.sleep(100);
      load.open--;
      return task === "fail" && !load.mends ? { type: "failed", reason: "fatal", error: "no" } : `did ${task}`;
    },
    ...options,
  });
  const batch = (params: BatchParams, more = {}) => herd.clock.resolve(herd.sessions.batch(ROOT, params, more));
  async function items({ runId }: { runId: string }, limit = 7, between = async () => {}) {
    const all: BatchItem[] = [];
    for (let after: string | undefined, done = false; !done; await between()) {
      const page = await herd.clock.resolve(herd.sessions.items(runId, { after, limit, waitMs: HOUR_MS }));
      expect(page.items.length).toBeLessThanOrEqual(limit);
      all.push(...page.items);
      ({ cursor: after, done } = page);
    }
    return all;
  }
  return { ...herd, load, batch, items };
}

const byIndex = (items: BatchItem[]) => items.toSorted((a, b) => a.index - b.index);

test("each task runs once, in one call, at depth 1, and past every limit on children", async () => {
  const herd = setUp({ maxDescendants: 3, quota: 50 });
  // Long enough to fill several pages.
  const tasks = numbered(300).map((task) => task.padEnd(2000, "x"));
  const batch = await herd.batch({
    tasks,
    concurrency: 30,
    metadata: { job: 1 },
    defaults: { metadata: { a: 1 } },
  });
  const items = await herd.items(batch, 1000);
  expect(byIndex(items).map(({ result }) => result)).toEqual(tasks.map((task) => `did ${task}`));
  expect([herd.calls.length, herd.load.most]).toEqual([300, 30]);
  expect(await herd.announceOf(items[0]!)).toMatchObject({
    depth: 1,
    index: items[0]!.index,
    parentRunId: batch.runId,
    metadata: { job: 1, a: 1 },
  });
  expect(await herd.announceOf(batch)).toMatchObject({
    status: "success",
    data: { total: 300, succeeded: 300, failed: 0, stopped: 0 },
    stats: { totalTokens: 0, subtree: { runs: 301, totalTokens: 300 * 110 } },
  });
  expect([(await herd.history(batch.childSessionKey)).length, (await herd.history()).length]).toEqual([1, 1]);
});

test("another session's run waits at most two rounds of the lane, and the batch shows its progress", async () => {
  const herd = setUp();
  const batch = await herd.batch({ tasks: numbered(500) });
  await herd.clock.advance(1050);
  expect(await herd.clock.resolve(herd.sessions.run(batch.runId))).toMatchObject({
    state: "waiting",
    waitingFor: "children",
    batch: { total: 500, succeeded: 80 },
    totals: { totalTokens: 8800 },
  });
  const asked = herd.clock.now();
  expect((await herd.announceOf(await herd.spawn("other"))).startedAt - asked).toBeLessThanOrEqual(200);
});

test("a stop ends what is under way, and counts the rest as stopped", async () => {
  const herd = setUp();
  const batch = await herd.batch({ tasks: ["a", "fail", ...Array(998).fill("hang")] });
  await herd.clock.advance(1000);
  await herd.clock.resolve(herd.sessions.kill(ROOT, batch.runId));
  expect(await herd.announceOf(batch)).toMatchObject({
    stopped: true,
    data: { total: 1000, succeeded: 1, failed: 1, stopped: 998 },
  });
  await herd.clock.advance(60_000);
  expect([herd.calls.length, (await herd.items(batch)).length]).toEqual([10, 10]);
});

test("until makes it a success, and stops the rest", async () => {
  const herd = setUp();
  const batch = await herd.batch({ tasks: ["fail", "hang", "a", "b", ...Array(50).fill("hang")], until: 2 });
  expect(await herd.announceOf(batch)).toMatchObject({
    status: "success",
    data: { succeeded: 2, failed: 1, stopped: 51 },
  });
});

test("a retry runs only what did not succeed, under the same indexes, even from the archive", async () => {
  const herd = setUp({ supervision: { onFailure: "stop-siblings" } });
  const batch = await herd.batch({ tasks: ["a", "fail", "b", { task: "fail", label: "last" }] });
  await expect(herd.clock.resolve(herd.sessions.retry(batch.runId))).rejects.toThrow("has not ended");
  expect(await herd.announceOf(batch)).toMatchObject({ status: "error", data: { succeeded: 2, failed: 2 } });
  await herd.clock.advance(3 * HOUR_MS);
  herd.load.mends = true;
  const again = await herd.clock.resolve(herd.sessions.retry(batch.runId));
  expect(byIndex(await herd.items(again))).toMatchObject([
    { index: 1, status: "success" },
    { index: 3, status: "success" },
  ]);
  expect(await herd.announceOf(again)).toMatchObject({ status: "success", retries: batch.runId, data: { total: 2 } });
  await expect(herd.clock.resolve(herd.sessions.retry(again.runId))).rejects.toThrow("nothing to retry");
});

test("a budget binds the whole batch", async () => {
  const herd = setUp();
  const { notes, data, stats } = await herd.announceOf(await herd.batch({ tasks: numbered(1000), maxCostUsd: 1 }));
  expect(notes).toContain("Hit maxCostUsd");
  expect(stats.subtree.costUsd).toBeGreaterThanOrEqual(0.999);
  expect(stats.subtree.costUsd).toBeLessThan(1 + 8 * 0.01);
  expect((data as { stopped: number }).stopped).toBeGreaterThan(880);
});

test("a reader gets each item once, though the batch is archived meanwhile, and its items go with it", async () => {
  const herd = setUp();
  const batch = await herd.batch({ tasks: numbered(150) });
  const items = await herd.items(batch, 7, () => herd.clock.advance(HOUR_MS / 4));
  expect(byIndex(items).map(({ result }) => result)).toEqual(numbered(150).map((task) => `did ${task}`));
  expect([herd.cluster.keys(), herd.cluster.archive.size]).toEqual([[ROOT], 151]);
  await herd.clock.advance(31 * 24 * HOUR_MS);
  expect(herd.cluster.files()).toEqual([]);
});

test.each([0, 3 * HOUR_MS])("a purge %i ms later erases its tasks, their files and its items", async (laterMs) => {
  const herd = setUp();
  const { fileId } = await herd.clock.resolve(
    herd.sessions.upload({ name: "a", type: "text/plain", bytes: Buffer.from("x") }),
  );
  await herd.announceOf(await herd.batch({ tasks: [...numbered(150), { task: "read", attachments: [fileId] }] }));
  await herd.clock.advance(laterMs);
  await herd.clock.resolve(herd.sessions.delete(ROOT, { purge: true }));
  expect([...herd.cluster.announces.values()].filter(({ erased }) => erased)).toHaveLength(152);
  expect([herd.cluster.files(), herd.cluster.archive.size]).toEqual([[], 0]);
});

test("one item can be purged by itself, long after it ended", async () => {
  const herd = setUp();
  const [first] = await herd.items(await herd.batch({ tasks: numbered(150) }));
  const { childSessionKey } = await herd.announceOf(first!);
  await herd.clock.resolve(herd.sessions.delete(childSessionKey, { purge: true }));
  expect([(await herd.announceOf(first!)).erased, await herd.history(childSessionKey)]).toEqual([true, []]);
});

test("an item may delegate as deep as any child of the root, with a count of its own", async () => {
  const herd = setUp({
    maxSpawnDepth: 2,
    maxDescendants: 1,
    script: ({ task, step }) => (task === "lead" && step === 0 ? delegate("part", "part") : "done"),
  });
  const { stats } = await herd.announceOf(await herd.batch({ tasks: ["lead", "lead"] }));
  expect(stats.subtree.runs).toBe(5);
  expect([...herd.cluster.announces.values()].filter(({ depth }) => depth === 2)).toHaveLength(2);
});

test("a repeat under one id is the same batch, and other tasks under it are a conflict", async () => {
  const herd = setUp();
  const first = await herd.batch({ tasks: ["a"] }, { id: "job" });
  expect(await herd.batch({ tasks: ["a"] }, { id: "job" })).toEqual(first);
  expect(herd.cluster.files()).toHaveLength(1);
  await expect(herd.batch({ tasks: ["b"] }, { id: "job" })).rejects.toMatchObject({ code: "conflict" });
});

test.each<[object, string]>([
  [{ tasks: ["a", " "] }, "tasks.1: task: must not be blank"],
  [{ tasks: ["a", "b", { task: "c", modle: "x" }] }, "tasks.2: Unrecognized key"],
  [{ tasks: ["a", null] }, "tasks.1: "],
  [{ tasks: ["a", { task: "b", agentId: "nobody" }] }, "tasks.1: agentId is not allowed"],
  [{ tasks: ["a", { task: "b", thinking: "hard-ish" }] }, "tasks.1: Invalid thinking"],
  [{ tasks: ["a", { task: "b", model: "mock/unpriced" }], maxCostUsd: 1 }, "tasks.1: maxCostUsd cannot be enforced"],
  [{ tasks: ["a", { task: "b", outputSchema: { type: "strng" } }] }, "tasks.1: Invalid outputSchema"],
  [{ tasks: ["a", { task: "b", attachments: ["a".repeat(24)] }] }, "tasks.1: There is no file"],
  [{ tasks: ["a"], defaults: { outputSchema: { type: 1 } } }, "defaults: Invalid outputSchema"],
  [{ tasks: [] }, "tasks: Too small"],
  [{ tasks: Array(100_001).fill("a") }, "tasks: Too big"],
  [{ tasks: ["a"], until: 2 }, "until is 2"],
])("bad input refuses the whole batch, and leaves nothing (%#)", async (params, message) => {
  const herd = setUp();
  await expect(herd.batch(params as BatchParams)).rejects.toThrow(message);
  await herd.clock.advance(1000);
  expect([herd.calls, herd.cluster.keys(), herd.cluster.files()]).toEqual([[], [], []]);
});

test("a batch takes no message and no spawn, and a run that is no batch has no items", async () => {
  const herd = setUp();
  const { runId, childSessionKey } = await herd.batch({ tasks: ["hang"] });
  await expect(herd.clock.resolve(herd.sessions.steer(ROOT, runId, "more"))).rejects.toThrow("take no messages");
  expect(await herd.clock.resolve(herd.sessions.spawn(childSessionKey, { task: "x" }))).toMatchObject({
    status: "forbidden",
  });
  await expect(herd.clock.resolve(herd.sessions.items(runId, { after: "7" }))).rejects.toThrow("not a cursor");
  await expect(herd.items(await herd.spawn("a"))).rejects.toThrow("not a batch");
});
