// Each of these was found by the simulator.
import { textOf } from "@herdcall/protocol";
import { describe, expect, test } from "vitest";
import { TOMBSTONE_MS } from "../src/index.ts";
import { createHerd, delegate, forever, startHerd, tool, use } from "./herd.ts";
import { ROOT, THREAD } from "./stage.ts";

test("a turn that is stopped between nodes gets one result for each of its tool calls", async () => {
  const herd = startHerd({ script: () => herd.sleep(100).then(() => [use("first"), use("second")]) });
  const run = await herd.spawn("t");
  await herd.until(() => herd.calls.length === 1);
  await herd.clock.resolve(herd.node.host.drain(1000));
  herd.addNode("gateway", { maxTurns: 0 });
  await herd.clock.resolve(herd.sessions.stop(ROOT));
  const history = await herd.history(run.childSessionKey);
  expect(history.flatMap((message) => (message.role === "toolResult" ? message.toolCallId : []))).toEqual([
    "first",
    "second",
  ]);
});

describe("a sub-agent whose opening entry goes bad", () => {
  async function damaged() {
    let payments = 0;
    const herd = startHerd({
      tools: [tool("pay", async () => `payment ${++payments}`)],
      script: ({ step }) => (step === 0 ? [use("pay")] : forever()),
    });
    const run = await herd.spawn("t");
    await herd.until(() => herd.calls.length === 2);
    await herd.clock.resolve(herd.node.host.drain(0));
    herd.cluster.damage(run.childSessionKey, herd.cluster.log(run.childSessionKey)[0]!.revision);
    return { herd, run, payments: () => payments };
  }

  test("is not started afresh by a repeat of its assignment, and is archived", async () => {
    const { herd, run, payments } = await damaged();
    herd.cluster.repeat(ROOT, herd.cluster.log(ROOT)[0]!.revision);
    herd.addNode("n2");
    expect((await herd.announceOf(run)).status).toBe("unknown");
    await herd.until(() => herd.cluster.archive.has(run.childSessionKey));
    expect(payments()).toBe(1);
    expect((await herd.history(run.childSessionKey)).map(textOf)).toContain("payment 1");
  });

  test("is deleted through its parent, which learns of its end", async () => {
    const { herd, run } = await damaged();
    herd.addNode("gateway", { maxTurns: 0 });
    await herd.clock.resolve(herd.sessions.delete(run.childSessionKey));
    expect([herd.cluster.announces.has(run.runId), herd.cluster.archive.has(run.childSessionKey)]).toEqual([
      true,
      true,
    ]);
  });
});

test("a ticket that goes bad frees its session, though the activation that wrote it remembers it", async () => {
  const herd = createHerd({ script: () => "Answered." });
  herd.addNode("gateway", { maxTurns: 0 });
  await herd.clock.resolve(herd.sessions.message(ROOT, "first"));
  await herd.clock.resolve(herd.sessions.message(ROOT, "second"));
  herd.cluster.damage(ROOT, Number(herd.cluster.queues.main.waiting[0]));
  herd.addNode("n1");
  await herd.clock.advance(1000);
  expect(await herd.clock.resolve(herd.sessions.inspect(ROOT))).toMatchObject({
    busy: false,
    lastTurn: { reply: "Answered." },
  });
});

test.each(["postSettled", "timerFired"])("a chat and its timers go on after the loss of a %s", async (lost) => {
  const posts: string[] = [];
  const send = async ({ text }: { text: string }) => (posts.push(text), { type: "sent" } as const);
  const host = { channels: new Map([["slack", { send }]]) };
  const herd = startHerd({ archiveAfterMinutes: 1, script: ({ last }) => `re: ${last}` }, host);
  const run = await herd.spawn("t", {}, { route: THREAD });
  await herd.clock.advance(lost === "timerFired" ? 61_000 : 1000);
  await herd.clock.resolve(herd.node.host.drain(0));
  const { revision } = herd.cluster
    .log(ROOT)
    .find((stored) => stored.type === "entry" && stored.entry.events.some(({ type }) => type === lost))!;
  herd.cluster.damage(ROOT, revision);
  herd.addNode("n2", host);
  const later = await herd.spawn("later", {}, { route: THREAD });
  await herd.until(() => [run, later].every(({ childSessionKey }) => herd.cluster.archive.has(childSessionKey)));
  expect(posts.at(-1)).toContain("result of later");
});

test("a deletion finishes though the session's opening entry has gone bad", async () => {
  const herd = createHerd({ script: () => "done" });
  herd.addNode("gateway", { maxTurns: 0 });
  await herd.clock.resolve(herd.sessions.message(ROOT, "first"));
  herd.cluster.damage(ROOT, herd.cluster.log(ROOT)[0]!.revision);
  await herd.clock.resolve(herd.sessions.delete(ROOT));
  herd.addNode("n1");
  await herd.clock.advance(1000);
  expect(await herd.clock.resolve(herd.sessions.inspect(ROOT))).toBeUndefined();
});

describe("deleting a sub-agent", () => {
  test("purges its transcript, though its parent has ordered a plain archive", async () => {
    const herd = startHerd({ script: forever });
    const run = await herd.spawn("t", { cleanup: "delete" });
    await herd.until(() => herd.calls.length === 1);
    await herd.clock.resolve(herd.sessions.delete(run.childSessionKey, { purge: true }));
    await herd.clock.advance(1000);
    expect(await herd.history(run.childSessionKey)).toEqual([]);
  });

  test("purges its announce, though its parent has since begun another session", async () => {
    const herd = startHerd({ script: () => "done" });
    const run = await herd.spawn("t");
    await herd.until(() => herd.cluster.announces.has(run.runId));
    await herd.clock.resolve(herd.sessions.delete(ROOT));
    const later = await herd.spawn("later");
    await herd.until(() => herd.cluster.announces.has(later.runId));
    await herd.clock.resolve(herd.sessions.delete(run.childSessionKey, { purge: true }));
    expect(herd.cluster.announces.get(run.runId)).toMatchObject({ erased: true, output: "" });
    expect(herd.cluster.announces.get(later.runId)).toMatchObject({ output: "done" });
  });

  test.each([4000, 20_000])("purges a transcript whose save lands after %i ms", async (lateMs) => {
    const herd = createHerd({ script: () => "done" });
    const stalling = herd.cluster.connect("n1", ({ operation, direction }) =>
      operation === "archive.save" && direction === "out" ? lateMs : 0,
    );
    herd.addNode("n1", { archive: stalling.archive });
    const run = await herd.spawn("t", { cleanup: "delete" });
    await herd.clock.advance(1000);
    const seal = herd.cluster.log(run.childSessionKey).at(-1)!.revision;
    herd.addNode("n2");
    for (let i = 0; i < 2; i++) herd.cluster.repeat(run.childSessionKey, seal);
    await herd.until(() => herd.cluster.archive.has(run.childSessionKey));
    await herd.clock.resolve(herd.sessions.delete(run.childSessionKey, { purge: true }));
    await herd.clock.advance(61_000);
    expect(await herd.history(run.childSessionKey)).toEqual([]);
  });

  test("stops its run, though its session is yet to be created", async () => {
    const herd = createHerd({ script: forever });
    const slowRelay = herd.cluster.connect("n1", ({ operation }) => (operation === "ticket.take" ? 100 : 0));
    herd.addNode("n1", { tickets: slowRelay.tickets });
    const run = await herd.spawn("t");
    await herd.clock.resolve(herd.sessions.delete(run.childSessionKey));
    expect(herd.cluster.announces.get(run.runId)).toMatchObject({ stopped: true });
  });
});

test.each([
  [2, 3, "too late"],
  [3, 4, ""],
])(
  "with maxDescendants %i, a steer that comes too late at depth 3 leaves %i runs",
  async (maxDescendants, runs, note) => {
    const herd = createHerd({
      maxSpawnDepth: 3,
      maxDescendants,
      script: ({ task, step }) => {
        if (task === "leaf") return herd.sleep(50).then(() => "done");
        return step === 0 ? delegate(task === "top" ? "middle" : "leaf") : "done";
      },
    });
    const slowRelay = herd.cluster.connect("n1", ({ operation }) => (operation === "ticket.take" ? 100 : 0));
    herd.addNode("n1", { tickets: slowRelay.tickets });
    const top = await herd.spawn("top");
    await herd.until(() => herd.calls.some(({ task }) => task === "leaf"));
    const [middle] = await herd.clock.resolve(herd.sessions.list(top.childSessionKey));
    const steered = await herd.clock.resolve(herd.sessions.steer(middle!.childSessionKey, "leaf", "More."));
    expect(steered.newRun).toBe(false);
    expect((await herd.announceOf(top)).stats.subtree.runs).toBe(runs);
    expect((await herd.announceOf(steered)).notes).toContain(note);
  },
);

test("a session that opens in the entry that buries the last one outlives the tombstone's time", async () => {
  const herd = createHerd({ script: () => "ok" });
  const { journal } = herd.cluster.connect("writer");
  const events = [
    { type: "buried", sessionId: "old", purged: false },
    { type: "opened", sessionId: "new" },
  ] as const;
  const entry = { v: 1, id: "both", key: ROOT, prev: 0, at: 0, queue: "none" } as const;
  await herd.clock.resolve(journal.append({ ...entry, events: [...events], effects: [] }));
  await herd.clock.advance(2 * TOMBSTONE_MS);
  expect(await herd.clock.resolve(herd.sessions.history(ROOT))).toMatchObject({ sessionId: "new" });
});
