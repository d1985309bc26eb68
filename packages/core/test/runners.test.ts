import { textOf } from "@herdcall/protocol";
import { describe, expect, test } from "vitest";
import type { Runner, RunnerContext } from "../src/index.ts";
import { createHerd, forever, type HerdOptions } from "./herd.ts";
import { ROOT } from "./stage.ts";

const LEAD = "agent:lead:main";

function setUp(lead: Runner, options: Partial<HerdOptions> = {}) {
  const herd = createHerd({
    quota: 1,
    maxSpawnDepth: 2,
    announceStep: undefined,
    allowAgents: ["*"],
    agents: { lead: {} },
    script: ({ task }) =>
      task === "hang" ? forever() : task === "fail" ? { type: "failed", reason: "fatal", error: "no" } : `did ${task}`,
    ...options,
  });
  const addNode = (id: string) => herd.addNode(id, { runners: new Map([["lead", lead]]) });
  const start = (params = {}) => herd.spawn("go", { agentId: "lead", ...params });
  return {
    ...herd,
    addNode,
    node: addNode("n1"),
    start,
    run: async (params = {}) => herd.announceOf(await start(params)),
  };
}

const child = (run: RunnerContext, task: string, id = task) => run.spawn(id, { task, agentId: "main" });

describe("children", () => {
  test("a hundred runners that spawn and wait finish on one slot, each with its own answer", async () => {
    const tasks = new Set<string>();
    const herd = setUp(
      async (run) => {
        tasks.add(run.task);
        const announces = await run.wait(await Promise.all(["b", "a"].map((task) => child(run, task))));
        return announces.map(({ result }) => result).join();
      },
      { maxChildrenPerAgent: 100 },
    );
    const runs = [];
    for (let i = 0; i < 100; i++) runs.push(await herd.start());
    for (const run of runs)
      expect(await herd.announceOf(run)).toMatchObject({ status: "success", result: "did b,did a" });
    expect([[...tasks], herd.calls.length]).toEqual([["go"], 200]);
  });

  test("those past maxChildrenPerAgent wait their turn, and the runner is not called for each", async () => {
    let [calls, open, most] = [0, 0, 0];
    const herd = setUp(
      async (run) => {
        calls++;
        const children = await Promise.all(Array.from({ length: 40 }, (_, i) => child(run, `part ${i}`)));
        return `${(await run.wait(children)).filter(({ status }) => status === "success").length} done`;
      },
      { quota: 50, script: async () => ((most = Math.max(most, ++open)), await herd.sleep(100), open--, "ok") },
    );
    expect(await herd.run()).toMatchObject({ result: "40 done", stats: { subtree: { runs: 41 } } });
    expect([calls, most]).toEqual([2, 5]);
  });

  test("until stops the rest after that many successes", async () => {
    const herd = setUp(
      async (run) => {
        const children = await Promise.all(
          ["hang", "fail", "a", "b", "hang", "hang", "hang", "hang"].map((task, i) => child(run, task, `c${i}`)),
        );
        return (await run.wait(children, { until: 2 }))
          .map(({ status, stopped }) => (stopped ? "stopped" : status))
          .join();
      },
      { quota: 8 },
    );
    expect((await herd.run()).result).toBe("stopped,error,success,success,stopped,stopped,stopped,stopped");
  });

  test("those that are still out when the runner returns are stopped, and its answer stands", async () => {
    const herd = setUp(async (run) => (await child(run, "hang"), "early"), { quota: 2 });
    expect(await herd.run()).toMatchObject({
      status: "success",
      result: "early",
      notes: expect.stringContaining("Stopped 1 of its children"),
    });
    expect([...herd.cluster.announces.values()].map(({ stopped }) => stopped)).toEqual([true, false]);
  });

  test("a root's runner waits too, and is not called again for the announce", async () => {
    const tasks: string[] = [];
    const herd = setUp(async (run) => (tasks.push(run.task), (await run.wait([await child(run, "a")]))[0]!.result));
    const { messageId } = (await herd.clock.resolve(herd.sessions.message(LEAD, "hello"))) as { messageId: string };
    expect(await herd.clock.resolve(herd.sessions.reply(LEAD, messageId, { waitMs: Infinity }))).toEqual({
      reply: "did a",
    });
    await herd.clock.advance(60_000);
    expect(new Set(tasks)).toEqual(new Set(["hello"]));
  });

  test("a refused spawn throws, and says why", async () => {
    const herd = setUp(async (run) => (await child(run, "a")).runId, { maxSpawnDepth: 1 });
    expect((await herd.run()).notes).toContain("Raise subagents.maxSpawnDepth");
  });
});

describe("steps", () => {
  test("one that a shutdown aborts is not recorded with what it had so far", async () => {
    let calls = 0;
    const work = (signal: AbortSignal) =>
      calls++ > 0 ? "whole" : new Promise<string>((resolve) => signal.addEventListener("abort", () => resolve("part")));
    const herd = setUp((run) => run.step("s", () => work(run.signal), { idempotent: true }));
    const run = await herd.start();
    await herd.clock.advance(100);
    await herd.clock.resolve(herd.node.host.drain(1000));
    herd.addNode("n2");
    expect((await herd.announceOf(run)).result).toBe("whole");
  });

  test("a child that was spawned inside one can be awaited", async () => {
    const herd = setUp(async (run) => (await run.wait([await run.step("fan", () => child(run, "x"))]))[0]!.result);
    expect((await herd.run()).result).toBe("did x");
  });

  test("a file is attached once, though the runner is called again after each wait", async () => {
    const herd = setUp(async (run) => {
      for (const id of ["a", "b"]) {
        await run.files.attach({ name: "notes", type: "text/plain", bytes: Buffer.from(id) });
        await run.sleep(id, 10);
      }
      return "done";
    });
    expect([(await herd.run()).files?.length, herd.cluster.files().length]).toEqual([2, 2]);
  });

  test.each([
    [false, 1, "outcome is unknown"],
    [true, 2, "second try"],
  ])(
    "a finished one never runs again, and one that a crash cut short only if idempotent (%s)",
    async (idempotent, starts, result) => {
      const ran = { email: 0, slow: 0 };
      const herd = setUp(async (run) => {
        await run.step("email", () => ++ran.email);
        return run.step("slow", () => (++ran.slow === 1 ? forever() : "second try"), { idempotent }).catch(String);
      });
      const run = await herd.start();
      await herd.until(() => ran.slow === 1);
      herd.node.crash();
      herd.addNode("n2");
      expect((await herd.announceOf(run)).result).toContain(result);
      expect(ran).toEqual({ email: 1, slow: starts });
    },
  );

  test("an error is stored, and both show in the transcript", async () => {
    let tries = 0;
    const herd = setUp(async (run) => {
      const failing = run.step("bad", () => Promise.reject(new Error(`try ${++tries}`)));
      const plan = await run.step("plan", () => ({ parts: [1], none: undefined }));
      plan.parts.push(2);
      await run.sleep("nap", 1000);
      return `${await failing.catch((error: Error) => error.message)} ${plan.parts.join()}`;
    });
    const { result, childSessionKey } = await herd.run();
    expect(result).toBe("try 1 1,2");
    expect((await herd.history(childSessionKey)).filter(({ role }) => role === "toolResult")).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ toolName: "step", toolCallId: "bad", content: "try 1", isError: true }),
        expect.objectContaining({ toolName: "step", toolCallId: "plan", content: '{"parts":[1]}' }),
        expect.objectContaining({ toolName: "sleep", toolCallId: "nap" }),
      ]),
    );
  });

  const circular: Record<string, unknown> = {};
  circular.a = circular.b = circular;
  test.each([
    [{ at: [new Date(0)] }, "at.0 is a Date"],
    [new Map(), "it is a Map"],
    [{ n: 1n }, "n is a bigint"],
    [[NaN], "0 is NaN"],
    [[undefined], "0 is undefined"],
    [circular, "circular"],
    ["x".repeat(4_000_000), "Store it as a file"],
  ])("a result that is not JSON is a clear error, and its step does not run again (%#)", async (value, fault) => {
    let ran = 0;
    const herd = setUp(async (run) => {
      const error = await run.step("odd", () => (ran++, value)).then(() => "stored", String);
      await run.sleep("nap", 1);
      return error;
    });
    expect((await herd.run()).result).toMatch(new RegExp(`"odd" ran, but its result .*${fault}`));
    expect(ran).toBe(1);
  });

  test("a repeated id is a clear error, runs nothing, and leaves the first result", async () => {
    let ran = 0;
    const herd = setUp(async (run) => {
      for (const _ of [1, 2]) await run.step("send", () => ++ran);
      return "sent";
    });
    const { status, notes, childSessionKey } = await herd.run();
    expect([status, ran]).toEqual(["error", 1]);
    expect(notes).toContain('run.step("send") was called twice');
    expect((await herd.history(childSessionKey)).map(textOf)).toContain("1");
  });

  test("a node that shuts down hands over between steps", async () => {
    const ran: number[] = [];
    const herd = setUp(async (run) => {
      for (let i = 0; i < 5; i++) await run.step(`s${i}`, async () => (await herd.sleep(1000), ran.push(i)));
      return "done";
    });
    const run = await herd.start();
    await herd.clock.advance(1500);
    await herd.clock.resolve(herd.node.host.drain(60_000));
    expect(ran).toEqual([0, 1]);
    herd.addNode("n2");
    expect([(await herd.announceOf(run)).status, ran]).toEqual(["success", [0, 1, 2, 3, 4]]);
  });
});

describe("waits", () => {
  test("an approval that has lost a race does not stop the run's clock", async () => {
    const herd = setUp(async (run) => {
      await Promise.race([run.approval("ok"), run.sleep("deadline", 1000)]);
      return run.step("hang", forever);
    });
    const { status, startedAt, endedAt } = await herd.run({ runTimeoutSeconds: 10 });
    expect([status, endedAt - startedAt!]).toEqual(["timeout", 11_000]);
  });

  test("a file that is on its way wins a race against a sleep", async () => {
    const upload = { name: "notes", type: "text/plain", bytes: Buffer.from("x") };
    const herd = setUp(
      async (run) => {
        const read = async () => Array.fromAsync((await run.files.open(run.attachments[0]!.fileId)).bytes);
        return Promise.race([read().then(() => "read"), run.sleep("deadline", 3_600_000).then(() => "late")]);
      },
      { maxLatencyMs: 3 },
    );
    const { fileId } = await herd.clock.resolve(herd.sessions.upload(upload));
    expect((await herd.run({ attachments: [fileId] })).result).toBe("read");
  });

  test("a sleep of a month holds no slot and no memory, and no catch or finally sees it", async () => {
    const seen: string[] = [];
    const herd = setUp(async (run) => {
      try {
        await run.sleep("long", 30 * 86_400_000);
      } catch {
        seen.push("catch");
      } finally {
        seen.push("finally");
      }
      return "awake";
    });
    const run = await herd.start();
    await herd.clock.advance(60_000);
    expect([seen, herd.cluster.queues.subagent.out, herd.node.host.load().actors]).toEqual([[], [], 0]);
    expect(await herd.clock.resolve(herd.sessions.run(run.runId))).toMatchObject({
      state: "waiting",
      waitingFor: "time",
    });
    await herd.clock.advance(30 * 86_400_000);
    expect([(await herd.announceOf(run)).stats.runtimeMs, seen]).toEqual([30 * 86_400_000, ["finally"]]);
  });

  test("a step beside a wait is allowed to finish", async () => {
    let starts = 0;
    const herd = setUp(async (run) => {
      const slow = run.step("slow", async () => (starts++, await herd.sleep(5000), "whole"));
      return (await Promise.all([run.sleep("nap", 60_000), slow]))[1];
    });
    expect([(await herd.run()).result, starts]).toEqual(["whole", 1]);
  });

  test("a race has the same winner in every call", async () => {
    const winners: unknown[] = [];
    const herd = setUp(async (run) => {
      const twoSteps = async () => (await run.step("one", () => 1), run.step("two", () => "steps"));
      winners.push(await Promise.race([run.sleep("limit", 1000).then(() => "limit"), twoSteps()]));
      await run.sleep("later", 5000);
      return "done";
    });
    await herd.run();
    expect(winners).toEqual(["steps", "steps", "steps"]);
  });

  test("a sleep can time out a step that hangs", async () => {
    let signal: AbortSignal | undefined;
    const herd = setUp((run) =>
      Promise.race([
        run.step("hang", () => ((signal = run.signal), forever())),
        run.sleep("limit", 1000).then(() => "gave up"),
      ]),
    );
    expect([(await herd.run()).result, signal?.aborted]).toEqual(["gave up", true]);
  });

  test.each([true, false])("an approval gives %s, and may share its id with a step", async (approve) => {
    const herd = setUp(async (run) =>
      (await run.approval("publish", { parts: 2 })) ? run.step("publish", () => "published") : "held",
    );
    const run = await herd.start();
    await herd.until(() => herd.cluster.approvals.size === 1);
    const [approval] = herd.cluster.approvals.values();
    expect(approval).toMatchObject({ tool: "publish", arguments: { parts: 2 } });
    await herd.clock.resolve(herd.sessions.decide(approval!.approvalId, { approve }));
    expect((await herd.announceOf(run)).result).toBe(approve ? "published" : "held");
  });

  test("a wait inside a step is an error, where it would otherwise hold its slot for ever", async () => {
    const herd = setUp((run) => run.step("outer", async () => (await run.wait([await child(run, "a")]), "never")));
    expect((await herd.run()).notes).toContain('run.wait was called inside the step "outer"');
  });

  test("a stop and a timeout each end a wait", async () => {
    const herd = setUp(async (run) => (await run.sleep("long", 1e9), "awake"));
    expect(await herd.run({ runTimeoutSeconds: 5 })).toMatchObject({
      status: "timeout",
      notes: expect.stringContaining("It was sleeping"),
    });
    const run = await herd.start();
    await herd.clock.advance(1000);
    await herd.clock.resolve(herd.sessions.stop(ROOT));
    expect((await herd.announceOf(run)).stopped).toBe(true);
  });

  test("a message that comes during a wait gets a turn of its own, so the task stays the same", async () => {
    const tasks: string[] = [];
    const herd = setUp(async (run) => (tasks.push(run.task), await run.sleep("nap", 1000), run.task));
    const run = await herd.start();
    await herd.clock.advance(500);
    await herd.clock.resolve(herd.sessions.steer(ROOT, run.runId, "more"));
    await herd.announceOf(run);
    expect(tasks).toEqual(["go", "go", "more", "more"]);
  });
});

describe("usage", () => {
  test("is priced from the config, and counted once however often the runner is called", async () => {
    const herd = setUp(async (run) => {
      for (const i of [1, 2]) {
        await run.step(`in-${i}`, () => run.reportUsage("mock/default", { input: 1000 }));
        await run.reportUsage("mock/default", { output: 100 });
        await run.sleep(`nap-${i}`, 1000);
      }
      return "done";
    });
    const { stats } = await herd.run();
    expect([stats.totalTokens, stats.costUsd]).toEqual([2200, expect.closeTo(0.2)]);
  });

  test.each([
    ["mock/default", "Hit maxCostUsd"],
    ["acme/unknown", "acme/unknown has no price"],
  ])("of %s cannot slip past maxCostUsd, even if the runner swallows the error", async (model, note) => {
    const herd = setUp(async (run) => (await run.reportUsage(model, { output: 1e6 }).catch(() => {}), "done"));
    expect(await herd.run({ maxCostUsd: 1 })).toMatchObject({
      status: "error",
      notes: expect.stringContaining(note),
      stats: { totalTokens: 1e6 },
    });
  });
});
