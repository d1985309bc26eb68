import { describe, expect, test, vi } from "vitest";
import type { HeldFailure, Tickets } from "../src/index.ts";
import { createHerd, forever } from "./herd.ts";
import { ROOT } from "./stage.ts";

const script = ({ task }: { task: string }) => (task.startsWith("hold") ? forever() : "done");

describe("a parked turn starts on a host whose other lane is full", () => {
  /** A gateway parks every turn, since there is no host yet. */
  function start() {
    const herd = createHerd({ script });
    herd.addNode("gateway", { hostedAgents: [] });
    const parked = () => [...herd.cluster.parked.values()].flatMap(({ waiting }) => waiting);
    return { ...herd, parked };
  }

  test.each([
    ["a sub-agent", "hold", "work"],
    ["a root", "work", "hold"],
  ])("%s", async (_, message, task) => {
    const herd = start();
    const send = {
      [message]: () => herd.clock.resolve(herd.sessions.message("agent:main:other", message)),
      [task]: () => herd.spawn(task, { notify: "none" }),
    };
    await send.hold!();
    await send.work!();
    await herd.until(() => herd.parked().length === 2);

    // The host gets the turn that fills one lane before it can see the other.
    const connection = herd.cluster.connect("tickets");
    const later: (() => void)[] = [];
    const parked: Tickets["parked"] = (agentId, lane, taker) => {
      const pull = () => connection.tickets.parked(agentId, lane, taker);
      if ((lane === "main") === (message === "hold")) return pull();
      later.push(pull);
      return () => {};
    };
    herd.addNode("host", { maxTurns: 1, tickets: { ...connection.tickets, parked } });
    await herd.until(() => herd.calls.length === 1);
    for (const pull of later) pull();

    const since = herd.clock.now();
    await herd.until(() => herd.calls.length > 1);
    expect(herd.calls.slice(0, 2).map((call) => call.task)).toEqual(["hold", "work"]);
    expect(herd.clock.now() - since).toBeLessThan(1000);
  });
});

describe("a ticket whose work fails", () => {
  /** Storing the announce of a run labelled `doomed` fails while `broken` is set. */
  async function start() {
    const herd = createHerd({ script });
    const { announces, tickets } = herd.cluster.connect("ports");
    const state = { broken: true, tries: [] as number[], shown: (): readonly HeldFailure[] => [] };
    herd.addNode("n1", {
      tickets: { ...tickets, showFailures: (recent) => void (state.shown = recent) },
      announces: {
        ...announces,
        store(announce) {
          if (!state.broken || announce.label !== "doomed") return announces.store(announce);
          state.tries.push(herd.clock.now());
          return Promise.reject(new Error("out of order"));
        },
      },
    });
    const { runId } = await herd.spawn("work", { label: "doomed", notify: "none" });
    await herd.until(() => state.tries.length > 0);
    return { herd, state, runId };
  }

  test("is tried at growing intervals, from 250 ms up to 10 s, and holds up no other", async () => {
    const { herd, state } = await start();
    await herd.clock.resolve(herd.sleep(600_000));
    const gaps = state.tries.slice(1).map((at, index) => Math.round(at - state.tries[index]!));
    expect(gaps).toEqual(gaps.toSorted((a, b) => a - b));
    expect([gaps[0], gaps.at(-1)]).toEqual([250, 10_000]);
    expect(state.shown()).toMatchObject([
      { work: "effects", session: ROOT, error: "out of order", since: state.tries[0], tries: state.tries.length },
    ]);

    const since = herd.clock.now();
    expect(await herd.announceOf(await herd.spawn("other", { notify: "none" }))).toMatchObject({ status: "success" });
    expect(herd.clock.now() - since).toBeLessThan(1000);
  });

  test.each([
    [1000, 250],
    [10_000, 1250],
    [3_000_000, 10_000],
  ])("after an outage of %i ms is done within %i ms, and is no longer shown", async (outageMs, withinMs) => {
    const { herd, state, runId } = await start();
    await herd.clock.resolve(herd.sleep(outageMs));
    state.broken = false;
    await herd.clock.resolve(herd.sleep(withinMs + 1));
    expect(herd.cluster.announces.has(runId)).toBe(true);
    expect(state.shown()).toEqual([]);
  });
});

test("only a turn that ends while it waits is withdrawn from its queue", async () => {
  const herd = createHerd({ script, quota: 1 });
  const withdraw = vi.fn<Tickets["withdraw"]>();
  herd.addNode("n1", { tickets: { ...herd.cluster.connect("tickets").tickets, withdraw } });
  await herd.announceOf(await herd.spawn("work"));
  await herd.spawn("hold");
  const queued = await herd.spawn("work");
  await herd.clock.resolve(herd.sleep(1000));
  expect(withdraw).not.toHaveBeenCalled();

  await herd.clock.resolve(herd.sessions.kill(ROOT, queued.runId));
  await herd.clock.resolve(herd.sessions.kill(ROOT, "all"));
  expect(withdraw.mock.calls).toMatchObject([[{ key: queued.childSessionKey, queue: "subagent" }]]);
});
