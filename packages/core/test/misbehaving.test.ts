import { type Block, textOf } from "@herdcall/protocol";
import { describe, expect, test } from "vitest";
import { NO_USAGE } from "../src/common/usage.ts";
import type { ModelResult, Outgoing } from "../src/index.ts";
import { type Call, delegate, forever, type HerdOptions, startHerd, tool, USAGE, use } from "./herd.ts";
import { only } from "./settings.ts";
import { ROOT, THREAD } from "./stage.ts";

const words = (text: string): Block => ({ type: "text", text });
const replyOf = (text: string, change = {}): ModelResult => ({
  type: "reply",
  content: [words(text)],
  usage: USAGE,
  stopReason: "stop",
  ...change,
});
const fatal = { type: "failed", reason: "fatal", error: "It broke.", usage: USAGE } as const;
const look = tool("look", async () => "nothing", true);
const shown = ({ messages }: Call) => messages.map(textOf).join("\n");
const isToolResult = ({ messages }: Call) => messages.at(-1)!.role === "toolResult";

/** A herd whose root is in a chat. */
function startChat(options: HerdOptions) {
  const posts: string[] = [];
  const send = async ({ text }: Outgoing) => (posts.push(text), { type: "sent" } as const);
  const herd = startHerd(options, { channels: new Map([["slack", { send }]]) });
  async function say(text: string) {
    await herd.clock.resolve(herd.sessions.message(ROOT, text, { route: THREAD }));
    await herd.clock.resolve(herd.sessions.inspect(ROOT, { waitMs: Infinity }));
    await herd.clock.advance(1000);
  }
  return { ...herd, posts, say };
}

/** A server that refuses any prompt longer than its window. */
function overflowOf(call: Call, window: number, figures = true): ModelResult | undefined {
  const promptTokens = (call.system.length + JSON.stringify(call.tools).length + shown(call).length) / 3.5;
  if (promptTokens <= window) return undefined;
  const told = figures && { contextWindow: window, promptTokens };
  return { type: "failed", reason: "overflow", error: "Too long.", ...told };
}

describe("a run succeeds only with an answer", () => {
  test.each([
    ["was blank", replyOf("")],
    ["held only reasoning", replyOf("", { content: [{ type: "thinking", thinking: "Hm." }] })],
    ["was cut off", replyOf("I will look first", { stopReason: "length" })],
    ["held markup", replyOf('<tool_call>{"name": "look"}</tool_call>')],
  ])("a reply that %s is asked for again, and then is an error", async (cause, flawed) => {
    let tries = Infinity;
    const herd = startHerd({
      tools: [look],
      script: ({ step }) => (step === 0 ? [words("I will look first"), use("look")] : step <= tries ? flawed : "Found"),
    });
    const notes = expect.stringMatching(`no answer in 3 tries: its reply ${cause}`);
    const failed = await herd.announceOf(await herd.spawn("t"));
    expect(failed).toMatchObject({ status: "error", result: "I will look first", notes, stats: { totalTokens: 440 } });
    tries = 2;
    expect(await herd.announceOf(await herd.spawn("t"))).toMatchObject({ status: "success", output: "Found" });
  });

  test("a model that never answers gives way to its fallback", async () => {
    const herd = startHerd({
      model: only("mock/a", "mock/b"),
      script: ({ model }) => (model === "mock/a" ? "" : "ok"),
    });
    expect(await herd.announceOf(await herd.spawn("t"))).toMatchObject({
      status: "success",
      notes: "Model changed from mock/a to mock/b: its reply was blank.",
    });
  });

  test.each([
    replyOf('<tool_call>{"name": "look"}</tool_call>'),
    replyOf(""),
    replyOf("The result i", { stopReason: "length" }),
    replyOf("", { content: [words("Let me check."), use("look")] }),
  ])("an announce step that gives none leaves the final reply as the result (%#)", async (flawed) => {
    const herd = startHerd({ script: () => "Found", announce: () => flawed });
    expect(await herd.announceOf(await herd.spawn("t"))).toMatchObject({ status: "success", result: "Found" });
  });

  test("an orchestrator may wait without a word, but not finish without one", async () => {
    const herd = startHerd({
      maxSpawnDepth: 2,
      script: ({ task, step }) =>
        task === "leaf" ? "ok" : step === 0 ? [words("Delegating"), ...delegate("leaf")] : "",
    });
    expect((await herd.announceOf(await herd.spawn("top"))).status).toBe("error");
    expect(herd.calls.filter(({ task }) => task === "top")).toHaveLength(5);
  });

  test("a dressed token is the token", async () => {
    const herd = startChat({
      script: ({ task }) => (task === "t" ? "Found" : "Later.\nNO_REPLY."),
      announce: () => "**ANNOUNCE_SKIP**",
    });
    const announce = await herd.announceOf(await herd.spawn("t", {}, { route: THREAD }));
    await herd.say("hi");
    expect([announce.skipped, announce.output, herd.posts]).toEqual([true, "Found", []]);
  });

  test("a root that gives none says so, and its results are posted as they are", async () => {
    const herd = startChat({ script: ({ task, step }) => (task === "t" ? "Found" : step === 0 ? delegate("t") : "") });
    await herd.say("go");
    await herd.say("well?");
    expect(herd.posts).toEqual([
      expect.stringContaining("Result: result of t"),
      expect.stringMatching(/^⚠️ .*was blank/),
    ]);
  });

  test("a reply that could not be read back is not stored, and is billed", async () => {
    const malformed = [{ ...use("look"), id: 7 as never }];
    const herd = startHerd({ script: () => (herd.calls.length === 1 ? malformed : "ok") });
    const run = await herd.spawn("t", { announceStep: false });
    expect(await herd.announceOf(run)).toMatchObject({ status: "success", stats: { totalTokens: 220 } });
    expect(await herd.history(run.childSessionKey)).toHaveLength(2);
  });

  test("a call whose arguments were not JSON is not run", async () => {
    const herd = startHerd({
      script: ({ step, last }) => (step === 0 ? [use("subagents", { _unparsed: "{" })] : last),
    });
    expect((await herd.converse("go"))?.reply).toContain("not a JSON object");
  });
});

describe("nothing leaves the context silently", () => {
  const task = `Begin. ${"Mind this. ".repeat(500)}End.`;
  const page = tool("page", async ({ n }) => `page ${String(n)} ${"x".repeat(1500)}`, true);
  const reader = (summary: string) => {
    let n = 0;
    return ({ purpose }: Call) => (purpose === "summary" ? summary : ++n <= 12 ? [use("page", { n })] : "done");
  };

  test("the task stays whole through every compaction, and the announce tells of them", async () => {
    const herd = startHerd({ contextWindow: 4096, tools: [page], script: reader("the gist") });
    expect(await herd.announceOf(await herd.spawn(task))).toMatchObject({
      status: "success",
      notes: expect.stringContaining("summarised"),
    });
    const { summary = [], step = [] } = Object.groupBy(herd.calls, ({ purpose }) => purpose);
    expect(summary.length).toBeGreaterThan(1);
    for (const call of step) expect(shown(call).split(task)).toHaveLength(2);
  });

  test.each(["", "<tool_call>{}</tool_call>", "NO_REPLY", "y".repeat(20_000)])(
    "a useless summary (%#) replaces nothing",
    async (useless) => {
      const herd = startHerd({ contextWindow: 4096, tools: [page], script: reader(useless) });
      expect((await herd.announceOf(await herd.spawn(task))).notes).toContain("The history was kept");
      for (let n = 1; n <= 12; n++) expect(shown(herd.calls.at(-1)!)).toContain(`page ${n} `);
      expect(herd.calls.filter(({ purpose }) => purpose === "summary")).toHaveLength(2);
    },
  );

  test("a count far above the text's size summarises older steps, and cuts no result", async () => {
    const usage = { ...USAGE, input: 1_000_000 };
    let n = 0;
    const herd = startHerd({
      tools: [page],
      script: ({ purpose }) =>
        purpose === "summary"
          ? "gist ".repeat(400)
          : ++n > 3
            ? "done"
            : replyOf("", { content: [use("page", { n })], usage }),
    });
    expect((await herd.announceOf(await herd.spawn("t"))).notes).toContain("were summarised");
    const { summary, step = [] } = Object.groupBy(herd.calls, ({ purpose }) => purpose);
    expect(step.slice(1).map(({ last }) => last.length)).toEqual([1507, 1507, 1507]);
    expect(summary).toHaveLength(2);
  });

  test("a task that cannot fit is an error, or goes to a fallback", async () => {
    const script = (call: Call) => (call.model === "mock/small" && overflowOf(call, 1000)) || "ok";
    const herd = startHerd({ model: only("mock/small", "mock/large"), script });
    expect((await herd.announceOf(await herd.spawn(task))).status).toBe("success");
    expect(await herd.announceOf(await herd.spawn(task, { model: "mock/small" }))).toMatchObject({
      status: "error",
      notes: expect.stringContaining("the task, which is never cut"),
    });
  });

  test("a root recovers from a message that cannot fit", async () => {
    const herd = startHerd({ script: (call) => overflowOf(call, 4096) ?? "ok" });
    await herd.converse("hello");
    expect((await herd.converse("z".repeat(2_000_000)))?.error).toContain("cannot be made to fit");
    expect(await herd.converse("hello again")).toEqual({ reply: "ok" });
    expect(herd.calls.length).toBeLessThan(60);
  });

  test.each([32_000, 200_000])(
    "seven long results are each read whole, with %i configured and 32,000 real",
    async (contextWindow) => {
      const tasks = ["a", "b", "c", "d", "e", "f", "g"];
      const resultOf = (name: string) => `${name} begins ${"r".repeat(15_000)} ${name} ends`;
      const herd = startHerd({
        contextWindow,
        maxSpawnDepth: 2,
        maxChildrenPerAgent: 7,
        announceStep: false,
        script: (call) => {
          if (tasks.includes(call.task)) return resultOf(call.task);
          return overflowOf(call, 24_000) ?? (call.task === "top" && call.step === 0 ? delegate(...tasks) : "noted");
        },
      });
      expect((await herd.announceOf(await herd.spawn("top"))).status).toBe("success");
      const accepted = herd.calls.filter((call) => !overflowOf(call, 24_000));
      const inSteps = accepted.filter(({ purpose }) => purpose === "step" || contextWindow > 32_000);
      const read = inSteps.map((call) => shown(call).replace(/^\[Summary.*\n.*\n\n/, "")).join("");
      for (const name of tasks) expect(read.includes(resultOf(name)), name).toBe(true);
    },
  );

  test.each([true, false])(
    "a result too long for the window can be read to its end (the server gives figures: %s)",
    async (figures) => {
      const whole = Array.from({ length: 4000 }, (_, i) => `line ${i}, é`).join("\n");
      let read = "";
      const herd = startHerd({
        tools: [tool("dump", async () => whole, true)],
        script: (call) => {
          const overflow = overflowOf(call, 4096, figures);
          if (overflow || call.purpose === "summary") return overflow ?? "the gist";
          if (!isToolResult(call)) return [use("dump")];
          const [, text = call.last, id, offset] =
            /^([^]*)\n\[Cut .* id "(\w+)" and offset (\d+)/.exec(call.last) ?? [];
          read += text;
          return id ? [use("read_more", { id, offset: Number(offset) })] : "done";
        },
      });
      expect((await herd.announceOf(await herd.spawn("t"))).status).toBe("success");
      expect(read === whole).toBe(true);
      expect(herd.calls[0]!.tools.map(({ name }) => name)).toEqual(["dump"]);
    },
  );
});

describe("every limit binds", () => {
  test("a budget, when the server reports no usage", async () => {
    const herd = startHerd({
      tools: [tool("big", async ({ step }) => String(step).repeat(4000), true)],
      script: ({ step }) => ({
        type: "reply",
        content: [use("big", { step })],
        usage: NO_USAGE,
        stopReason: "toolUse",
      }),
    });
    const { status, notes, stats, text } = await herd.announceOf(await herd.spawn("t", { maxTokens: 5000 }));
    expect([status, notes, text]).toEqual([
      "error",
      expect.stringContaining("maxTokens"),
      expect.stringContaining("estimated"),
    ]);
    expect(herd.calls).toHaveLength(4);
    expect(stats).toMatchObject({ estimated: true, byModel: { "mock/default": { estimated: true } } });
    expect(stats.costUsd).toBeCloseTo((stats.inputTokens * 50 + stats.outputTokens * 500) / 1e6);
  });

  test.each([
    [{ maxTokens: 1000 }, "Hit maxTokens", 928],
    [{ maxCostUsd: 0.25 }, "Hit maxCostUsd", 493],
    [{}, "models.callTimeoutSeconds", undefined],
  ])("%o, on a stream that never ends", async (budget, notes, maxOutputTokens) => {
    const herd = startHerd({
      script: async ({ onProgress, signal }) => {
        for (let outputChars = 0; !signal.aborted; outputChars += 100) {
          onProgress({ outputChars });
          await herd.sleep(1000);
        }
        return forever();
      },
    });
    const announce = await herd.announceOf(await herd.spawn("t", budget));
    expect(announce).toMatchObject({ status: "error", notes: expect.stringContaining(notes) });
    expect(herd.calls).toMatchObject([{ maxOutputTokens, signal: { aborted: true } }]);
    expect(announce.stats.outputTokens / (maxOutputTokens ?? 45_000)).toSatisfy(
      (ratio) => ratio > 0.99 && ratio < 1.35,
    );
  });

  test("a budget, on a stream whose source reports only its text", async () => {
    const herd = startHerd({
      script: async ({ onText, signal }) => {
        for (; !signal.aborted; await herd.sleep(1000)) onText("x".repeat(100));
        return forever();
      },
    });
    const { notes, stats } = await herd.announceOf(await herd.spawn("t", { maxTokens: 1000 }));
    expect([notes, stats.totalTokens < 1300]).toEqual([expect.stringContaining("Hit maxTokens"), true]);
  });

  test("a budget leaves room for a first reply, and keeps one that came whole", async () => {
    const long = "word ".repeat(1000);
    const herd = startHerd({ script: ({ onText }) => (onText(long), long) });
    const run = await herd.spawn("t".repeat(8000), { maxTokens: 1000, announceStep: false });
    expect(await herd.announceOf(run)).toMatchObject({ status: "success", output: long });
    expect(herd.calls).toMatchObject([{ maxOutputTokens: 256 }]);
  });

  test.each([
    ["succeed", 3],
    ["fail", 1],
  ])("a budget for each run, on a root with a long history whose runs %s one after another", async (how, runs) => {
    const usage = { ...USAGE, input: 20_000 };
    const herd = startHerd({
      maxTokens: 5000,
      script: (call) => {
        if (call.task === "job") return how === "fail" ? fatal : "ok";
        const content = isToolResult(call) || call.step >= 6 ? [words("ok")] : delegate("job");
        return replyOf("", { content, usage });
      },
    });
    await herd.converse("go");
    expect(herd.cluster.announces.size).toBe(runs);
  });

  test("a listing after a spawn is no poll, and nor is the other tool's", async () => {
    const list = use("subagents");
    const steps = [delegate("job"), [list], [use("sessions_list")], delegate("job 2"), [list], "Both run."];
    const herd = startChat({
      script: async ({ task, step }) => (task === "go" ? (steps[step] ?? "NO_REPLY") : (await herd.sleep(1000), "ok")),
    });
    await herd.say("go");
    expect(herd.posts).toEqual(["Both run."]);
  });

  test.each([
    [{ maxSteps: 9 }, "maxSteps (9)", 5],
    [{ maxDescendants: 3 }, "maxDescendants (3)", 3],
    [{ maxTokens: 1000 }, "maxTokens (1000)", 3],
    [{ maxCostUsd: 0.05 }, "maxCostUsd (0.05)", 2],
    [{ perMessage: { maxTokens: 600 } }, "maxTokens (600)", 2],
    [{}, "maxSteps (200)", 100],
  ])("%o, on a root that spawns again after each failure, and the user is told once", async (limits, cap, runs) => {
    const herd = startChat({
      ...limits,
      script: (call) => (call.task === "job" ? fatal : isToolResult(call) ? "NO_REPLY" : delegate("job")),
    });
    await herd.say("go");
    expect(herd.cluster.announces.size).toBe(runs);
    expect(herd.posts.filter((post) => post.startsWith("⚠️")).at(-1)).toContain(cap);
    await herd.say("try again");
    expect(herd.cluster.announces.size).toBe(2 * runs);
  });

  test("a message's caps, on a root that sends an ended child back to work", async () => {
    const again = use("sessions_send", { label: "job", message: "again" });
    const herd = startChat({
      maxDescendants: 4,
      script: (call) =>
        call.task === "job" ? "ok" : isToolResult(call) ? "NO_REPLY" : call.step ? [again] : delegate("job"),
    });
    await herd.say("go");
    expect(herd.cluster.announces.size).toBe(4);
  });

  test("perMessage, across runs that are under way, while a budget for each run leaves the first round alone", async () => {
    const spend = async (limits: object) => {
      const herd = startChat({
        ...limits,
        tools: [look],
        script: ({ task, step }) =>
          task === "go" ? (step ? "ok" : delegate("a", "b", "c")) : step < 6 ? [use("look", { step })] : "ok",
      });
      await herd.say("go");
      return [...herd.cluster.announces.values()].map(({ status }) => status).join();
    };
    expect(await spend({ maxTokens: 1000 })).toBe("success,success,success");
    expect(await spend({ perMessage: { maxTokens: 1000 } })).toBe("error,error,error");
  });

  test.each([[use("subagents", { action: "list" })], [use("sessions_list")], [use("look")]])(
    "one slot, on an orchestrator that waits by calling %j",
    async (poll) => {
      const herd = startHerd({
        quota: 1,
        maxSpawnDepth: 2,
        tools: [look],
        script: (call) =>
          call.task === "leaf" || shown(call).includes("has ended") ? "ok" : call.step ? [poll] : delegate("leaf"),
      });
      expect((await herd.announceOf(await herd.spawn("top"))).stats.subtree.runs).toBe(2);
      expect([...herd.cluster.announces.values()].map(({ status }) => status)).toEqual(["success", "success"]);
      expect(herd.calls.length).toBeLessThan(10);
    },
  );

  test("a loop is warned and then ended, but not a call that is repeated between new ones", async () => {
    const herd = startHerd({
      tools: [look],
      script: ({ task, step }) =>
        step > 40 ? "ok" : [use("look", { n: task === "loop" || step % 2 ? step % 2 : step })],
    });
    expect((await herd.announceOf(await herd.spawn("loop"))).notes).toContain("Ended a loop");
    expect(herd.calls.map(({ last }) => last.includes("Warning")).join()).toMatch(/^(false,){4}(true,?){7}$/);
    expect((await herd.announceOf(await herd.spawn("edit and test"))).status).toBe("success");
  });

  test.each([
    [0, 60],
    [3600, 60],
    [10, 10],
  ])("the operator's timeout, when a model asks for %i s", async (runTimeoutSeconds, seconds) => {
    const herd = startHerd({
      runTimeoutSeconds: 60,
      script: ({ task, step }) =>
        task === "job"
          ? forever()
          : step
            ? "ok"
            : [use("sessions_spawn", { task: "job", runTimeoutSeconds, maxTokens: 0 })],
    });
    await herd.converse("go");
    await herd.announceOf(await herd.spawn("job", { runTimeoutSeconds }, { byModel: true }));
    const ended = [...herd.cluster.announces.values()].map(({ status, stats }) => [status, stats.runtimeMs / 1000]);
    expect(ended).toEqual([
      ["timeout", seconds],
      ["timeout", seconds],
    ]);
  });
});

describe("every token is billed", () => {
  const prompt = { ...NO_USAGE, input: 150_000, costUsd: 7.5 };
  const hangs = ({ onProgress }: Call) => (onProgress({ outputChars: 0, usage: prompt }), forever());

  test.each(["stop", "timeout"])("of a call that a %s cuts short, at every depth and from any node", async (how) => {
    const herd = startHerd({
      maxSpawnDepth: 2,
      script: (call) => (call.task === "top" && call.step === 0 ? delegate("leaf") : hangs(call)),
    });
    herd.addNode("n2");
    const run = await herd.spawn("top", { runTimeoutSeconds: 5 });
    await herd.until(() => herd.calls.length === 3);
    if (how === "stop") await herd.clock.resolve(herd.sessions.stop(ROOT));
    expect((await herd.announceOf(run)).stats).toMatchObject({
      totalTokens: 150_110,
      subtree: { totalTokens: 300_110, costUsd: 15.01 },
    });
  });

  test("of a stream that was closed for its length before the server's final count", async () => {
    const usage = { ...USAGE, output: 1 };
    const herd = startHerd({
      script: ({ step, onProgress }) =>
        step
          ? "ok"
          : (onProgress({ outputChars: 8000, usage }), replyOf("x".repeat(8000), { usage, stopReason: "length" })),
    });
    const { stats } = await herd.announceOf(await herd.spawn("t", { announceStep: false }));
    expect(stats).toMatchObject({ outputTokens: 2010, estimated: true });
  });

  test("of a root's call that is stopped", async () => {
    const herd = startHerd({ tools: [look], script: (call) => (call.step ? hangs(call) : [use("look")]) });
    await herd.clock.resolve(herd.sessions.message(ROOT, "go", { metadata: { customer: 1 } }));
    await herd.until(() => herd.calls.length === 2);
    await herd.clock.resolve(herd.sessions.stop(ROOT));
    await herd.clock.advance(1000);
    expect([...herd.cluster.usage.values()]).toMatchObject([
      { totalTokens: 110, metadata: { customer: 1 } },
      { totalTokens: 150_000, metadata: { customer: 1 } },
    ]);
  });

  test("to the customer whose message caused it", async () => {
    const herd = startHerd({
      script: async (call) => {
        await herd.sleep(call.task === "job" ? 5000 : 1000);
        return /^(Alice|Bob)$/.test(call.last) ? delegate("job") : "ok";
      },
    });
    for (const name of ["Alice", "Bob"]) {
      await herd.clock.resolve(herd.sessions.message(ROOT, name, { metadata: { name } }));
      await herd.clock.advance(500);
    }
    await herd.converse("nobody");
    await herd.clock.advance(1000);
    const namesOf = (records: Iterable<{ metadata: any }>) => [...records].map(({ metadata }) => metadata.name);
    expect(namesOf(herd.cluster.announces.values())).toEqual(["Alice", "Bob"]);
    expect(namesOf(herd.cluster.usage.values())).toEqual(["Alice", "Bob", undefined, "Alice", "Bob"]);
  });
});
