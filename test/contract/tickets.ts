import type { Cancel, Taker, Timer, QueuedEntry } from "@herdcall/core";
import { logIdOf, makeRunId } from "@herdcall/protocol";
import { expect, onTestFinished, test } from "vitest";
import { assigned, childKey, Collector, commit, entry, LARGE_TEXT, noted, rootKey, until } from "./fixtures.ts";
import { type Nodes, QUOTAS, type TestNode } from "./worlds.ts";

/** Shorter than any lease, so a ticket that comes within it did not come by expiry. */
const PROMPTLY_MS = 4500;

export function ticketsContract(nodes: Nodes) {
  /** Whatever it was given is acknowledged after the test, which leaves the queues empty for the next. */
  function collect<Work>(start: (taker: Taker<Work>) => Cancel, capacity?: number) {
    const taker = new Collector<Work>(capacity);
    const cancel = start(taker);
    onTestFinished(() => {
      cancel();
      for (const ticket of taker.tickets) ticket.ack();
    });
    return Object.assign(taker, { cancel });
  }
  const lane = (node: TestNode, capacity?: number) =>
    collect<QueuedEntry>((taker) => node.tickets.lane("subagent", taker), capacity);
  const revisions = (taker: Collector<QueuedEntry>) => taker.tickets.map(({ work }) => work.stored.revision);

  async function queueTurns(count: number) {
    const queued = [];
    while (queued.length < count)
      queued.push(await commit(nodes.a.journal, entry(childKey(), 0, { queue: "subagent" })));
    return queued;
  }

  /** Sends a ticket through another queue, by when one that was wrongly on its way would have come too. */
  async function roundTrip(node: TestNode) {
    const main = collect<QueuedEntry>((taker) => node.tickets.lane("main", taker));
    await commit(nodes.a.journal, entry(rootKey(), 0, { queue: "main" }));
    (await main.nth(1)).ack();
    main.cancel();
  }

  test.each(["a", "b"] as const)("an entry is a ticket for its lane on node %s", async (name) => {
    const taker = lane(nodes[name]);
    const key = childKey();
    const runId = makeRunId("abcdefghijkl", "agent:main:main");
    const turn = entry(key, await commit(nodes.a.journal, entry(key, 0)), {
      queue: "subagent",
      ...assigned(key, runId),
    });
    const revision = await commit(nodes.a.journal, turn);
    expect((await taker.nth(1)).work).toEqual({
      logId: logIdOf(key),
      stored: { type: "entry", revision, entry: turn },
    });
  });

  test("a damaged entry still names its session and its run", async () => {
    const taker = lane(nodes.b);
    const key = childKey();
    const runId = makeRunId("abcdefghijkl", "agent:main:main");
    const events = [{ type: "opened", sessionId: "session" } as const, ...assigned(key, runId).events!];
    const turn = entry(key, 0, { queue: "subagent", events, effects: [{ type: "damage" } as never] });
    const spec = expect.objectContaining({ runId, sessionKey: key });
    const standIn = expect.objectContaining({ key, events: [events[0], { ...events[1], spec }] });
    const revision = await commit(nodes.a.journal, turn);
    expect((await taker.nth(1)).work).toEqual({ logId: logIdOf(key), stored: { type: "damaged", revision, standIn } });
  });

  test("the relay gets the entries of roots and of sub-agents, of any size", async () => {
    const taker = collect<QueuedEntry>((one) => nodes.b.tickets.relay(one));
    const entries = [
      entry(rootKey(), 0, { queue: "relay" }),
      entry(childKey(), 0, { queue: "relay", ...noted(LARGE_TEXT) }),
    ];
    for (const [index, next] of entries.entries()) {
      await commit(nodes.a.journal, next);
      expect((await taker.nth(index + 1)).work.stored).toMatchObject({ entry: next });
    }
  });

  test("a log is relayed only up to its first unacknowledged ticket", async () => {
    const taker = collect<QueuedEntry>((one) => nodes.b.tickets.relay(one));
    const key = childKey();
    const relayed = await commit(nodes.a.journal, entry(key, 0, { queue: "relay" }));
    const last = await commit(nodes.a.journal, entry(key, relayed));
    const ticket = await taker.nth(1);
    expect(await nodes.a.journal.relayedThrough(key)).toBeLessThan(relayed);
    ticket.ack();
    await until(async () => expect(await nodes.a.journal.relayedThrough(key)).toBeGreaterThanOrEqual(last));
  });

  test("no more than the quota is out across nodes, oldest first, and an acknowledgement frees a slot", async () => {
    const queued = await queueTurns(QUOTAS.subagent + 2);
    const first = lane(nodes.a, 2);
    await first.nth(2);
    const second = lane(nodes.b);
    await second.nth(QUOTAS.subagent - 2);
    await roundTrip(nodes.b);
    expect([...revisions(first), ...revisions(second)]).toEqual(queued.slice(0, QUOTAS.subagent));

    for (const ticket of first.tickets) ticket.ack();
    await second.nth(QUOTAS.subagent);
    expect(revisions(second)).toEqual(queued.slice(2));
  });

  test("a taker with no room is asked again", async () => {
    const taker = lane(nodes.b, 0);
    await queueTurns(1);
    await roundTrip(nodes.b);
    expect(taker.tickets).toEqual([]);
    taker.capacity = 1;
    await taker.nth(1, PROMPTLY_MS);
  });

  test("a retried ticket comes again after its delay, and keeps its slot meanwhile", async () => {
    const taker = lane(nodes.b);
    const queued = await queueTurns(QUOTAS.subagent + 1);
    await taker.nth(QUOTAS.subagent);
    const retriedAt = Date.now();
    taker.tickets[0]!.retry(100);
    const again = await taker.nth(QUOTAS.subagent + 1, PROMPTLY_MS);
    expect(again.work.stored.revision).toBe(queued[0]);
    expect(Date.now() - retriedAt).toBeGreaterThanOrEqual(99);
    again.ack();
    await taker.nth(QUOTAS.subagent + 2);
  });

  test("after a cancel, tickets go to the other takers", async () => {
    const cancelled = lane(nodes.a);
    await roundTrip(nodes.a);
    cancelled.cancel();
    const taker = lane(nodes.b);
    await roundTrip(nodes.a);
    await queueTurns(2);
    await taker.nth(2, PROMPTLY_MS);
    expect(cancelled.tickets).toEqual([]);
  });

  test("an adopted ticket is settled by its adopter", async () => {
    const taker = lane(nodes.a);
    await queueTurns(QUOTAS.subagent + 1);
    const offered = await taker.nth(QUOTAS.subagent);
    const adopted = nodes.b.tickets.adopt(offered.handle, offered.work);
    offered.leave();
    adopted.ack();
    await taker.nth(QUOTAS.subagent + 1, PROMPTLY_MS);
  });

  test("a truncated entry is not delivered, first or again, and its slot goes to the next", async () => {
    const [held, queued] = [childKey(), childKey()];
    const taker = lane(nodes.b);
    const erase = async (key: string) =>
      nodes.a.journal.truncate(key, await commit(nodes.a.journal, entry(key, await nodes.a.journal.revision(key))));
    await commit(nodes.a.journal, entry(held, 0, { queue: "subagent" }));
    await queueTurns(QUOTAS.subagent - 1);
    await commit(nodes.a.journal, entry(queued, 0, { queue: "subagent" }));
    const [next] = await queueTurns(1);
    await taker.nth(QUOTAS.subagent);

    await erase(queued);
    await erase(held);
    // The leader of the queue may be a replica, which erases a moment after the stream's leader.
    await roundTrip(nodes.b);
    taker.tickets[0]!.retry(0);
    expect((await taker.nth(QUOTAS.subagent + 1, PROMPTLY_MS)).work.stored.revision).toBe(next);
  });

  test("parked entries wait for a taker of their agent and lane", async () => {
    const [key, root, other] = [childKey("local"), rootKey("local"), rootKey("remote")];
    for (const one of [other, root, key]) await commit(nodes.a.journal, entry(one, 0, { queue: "parked" }));
    const local = collect<QueuedEntry>((taker) => nodes.b.tickets.parked("local", "subagent", taker));
    const remote = collect<QueuedEntry>((taker) => nodes.b.tickets.parked("remote", "main", taker));
    expect((await local.nth(1)).work.logId).toBe(logIdOf(key));
    expect((await remote.nth(1)).work.logId).toBe(logIdOf(other));
    expect(local.tickets).toHaveLength(1);
    const roots = collect<QueuedEntry>((taker) => nodes.b.tickets.parked("local", "main", taker));
    expect((await roots.nth(1)).work.logId).toBe(logIdOf(root));
  });

  test.each([
    ["main", rootKey],
    ["subagent", childKey],
  ] as const)(
    "the backlog of the %s lane is read in order from any point, and never delivered",
    async (name, newKey) => {
      const { journal } = nodes.a;
      const taker = collect<QueuedEntry>((one) => nodes.b.tickets.lane(name, one));
      const waiting: QueuedEntry[] = [];
      const keys = [`acme/${newKey()}`, newKey(), `other/${newKey()}`];
      for (const [index, key] of keys.entries()) {
        const turn = entry(key, 0, { queue: "backlog", ...noted(index === 1 ? LARGE_TEXT : "small") });
        const revision = await commit(journal, turn);
        waiting.push({ logId: logIdOf(key), stored: { type: "entry", revision, entry: turn } });
      }
      await commit(journal, entry(name === "main" ? childKey() : rootKey(), 0, { queue: "backlog" }));
      const admitted = await commit(journal, entry(newKey(), 0, { queue: name }));
      expect((await taker.nth(1)).work.stored.revision).toBe(admitted);

      const { tickets } = nodes.b;
      const [first, large, last] = waiting.map(({ stored }) => stored.revision) as [number, number, number];
      const after = (revision: number) => Array.fromAsync(tickets.backlog(name, revision));
      const listed = [{ revision: first, tenant: "acme" }, { revision: large }, { revision: last, tenant: "other" }];
      expect(await after(first - 1)).toEqual(listed);
      expect(await after(large)).toEqual([listed[2]]);
      expect(await after(last)).toEqual([]);
      expect(await tickets.backlogEntry(name, large)).toEqual(waiting[1]);
      expect(await tickets.quota(name)).toBe(QUOTAS[name]);

      await journal.truncate(keys[1]!, await commit(journal, entry(keys[1]!, large)));
      await until(async () => expect(await after(first - 1)).toEqual([listed[0], listed[2]]));
      expect(await nodes.a.tickets.backlogEntry(name, large)).toBeUndefined();
    },
  );

  test("timers come at or after their time, overdue ones too", async () => {
    const taker = collect<Timer>((one) => nodes.b.tickets.timers(one));
    const key = rootKey();
    const [overdue, soon, distant] = [-60_000, 300.5, 86_400_000].map((delay) => ({ key, at: Date.now() + delay }));
    await Promise.all([overdue, soon, distant].map((timer) => nodes.a.tickets.schedule(timer!)));
    await taker.nth(2);
    expect(Date.now()).toBeGreaterThanOrEqual(Math.floor(soon!.at));
    expect(taker.tickets.map(({ work }) => work)).toEqual(expect.arrayContaining([overdue, soon]));
  });

  test("a dead node's tickets come back long before their lease ends", async () => {
    const doomed = await nodes.another();
    const held = new Collector<QueuedEntry>();
    doomed.tickets.lane("subagent", held);
    const queued = await queueTurns(2);
    await held.nth(2);
    await roundTrip(nodes.b);
    const taker = lane(nodes.b);
    await doomed.crash();
    await until(() => expect(new Set(revisions(taker))).toEqual(new Set(queued)), PROMPTLY_MS);
  });
}
