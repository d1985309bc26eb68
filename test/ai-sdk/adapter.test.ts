import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { EmbeddedNode, Runner } from "@herdcall/node";
import { agentRunner, durable } from "@herdcall/node/ai";
import { APICallError, generateText, isStepCount, streamText, tool, ToolLoopAgent } from "ai";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { type Cluster, startCluster } from "../sdk/harness.ts";
import { PNG } from "../tools/samples.ts";
import { CONFIG, scriptedModel } from "./model.ts";

let cluster: Cluster;
let node: EmbeddedNode;
const runners = new Map<string, Runner>();

beforeAll(async () => {
  cluster = await startCluster();
  node = await cluster.addNode({
    config: CONFIG,
    runners: { ai: (run) => runners.get(String(run.metadata.runner))!(run) },
  });
});
afterAll(() => cluster.close());

function spawn(runner: Runner, params: object = {}) {
  const id = randomUUID();
  runners.set(id, runner);
  return node.spawn({ task: "go", metadata: { runner: id }, ...params }, { sessionKey: `agent:ai:${id}` });
}

const announceOf = async (runner: Runner, params?: object) => (await spawn(runner, params)).result();
const anyInput = z.looseObject({});

async function decide(runId: string, approve: boolean) {
  const open = async () => (await node.approvals()).find((approval) => approval.runId === runId);
  const approval = await vi.waitUntil(open, { timeout: 30_000 });
  await node.decide(approval.approvalId, { approve });
  await vi.waitUntil(async () => (await open())?.approvalId !== approval.approvalId, { timeout: 30_000 });
  return approval.arguments;
}

async function streamed(settings: any) {
  const result = streamText({ ...settings, onError() {} });
  for await (const part of result.stream) if (part.type === "error") throw part.error as Error;
  return { text: await result.text, steps: await result.steps };
}

describe.each<[string, (settings: any) => Promise<{ text: string; steps: any[] }>]>([
  ["generateText", generateText],
  ["streamText", streamed],
])("%s", (_, call) => {
  /** The wait at its end has the runner called once more, so its reply comes from stored steps alone. */
  function replaying(settings: any, seen: any[] = []): Runner {
    return async (run) => {
      const result = await call(
        durable(run, "a", { prompt: `${Math.random()}`, stopWhen: isStepCount(9), ...settings }),
      );
      seen.push(result.steps.flatMap(({ toolResults }) => toolResults.map(({ output }: any) => output)));
      await run.sleep("pause", 100);
      return result.text;
    };
  }

  test("parallel calls with one id each run once, and their results come back as they were", async () => {
    const rich = {
      at: new Date(5),
      bytes: new Uint8Array([1]),
      list: [undefined, 1n, Number.NaN],
      map: new Map([[1, new Set("a")]]),
      odd: { $type: "Date" },
    };
    const values = [rich, undefined, Buffer.from("a")];
    const execute = vi.fn(async ({ at }: any) => values[at]);
    const model = scriptedModel(({ results }) =>
      results.length < 3
        ? [0, 1].slice(results.length / 2).map((at) => ["get", { at: at + results.length / 2 }])
        : "done",
    );
    const toModelOutput = () => ({ type: "text" as const, value: "got it" });
    const seen: any[] = [];
    const announce = await announceOf(
      replaying({ model, tools: { get: tool({ inputSchema: anyInput, execute, toModelOutput }) } }, seen),
    );
    expect(announce).toMatchObject({ result: "done", stats: { totalTokens: 330, costUsd: expect.closeTo(0.252) } });
    expect(seen.length).toBeGreaterThan(1);
    for (const outputs of seen) expect(outputs).toStrictEqual(values);
    expect([execute.mock.calls.length, model.doGenerateCalls.length + model.doStreamCalls.length]).toEqual([3, 3]);
  });

  test("the SDK retries a 429, and only a failure of that kind", async () => {
    for (const [statusCode, tries, status] of [
      [429, 2, "success"],
      [401, 1, "error"],
    ] as const) {
      const responseHeaders = { "retry-after-ms": "1" };
      const error = new APICallError({
        message: "refused",
        url: "",
        requestBodyValues: {},
        statusCode,
        responseHeaders,
      });
      const script = vi.fn().mockRejectedValueOnce(error).mockReturnValue("done");
      expect((await announceOf(replaying({ model: scriptedModel(script) }))).status).toBe(status);
      expect(script).toHaveBeenCalledTimes(tries);
    }
  });

  test("a person decides on calls that need it, and an approved one runs with the input shown", async () => {
    const execute = vi.fn(async () => "paid");
    const inputSchema = z.object({ usd: z.number(), key: z.string().default(randomUUID) });
    // It would let the large ones through if it were asked again.
    const asked = new Set<number>();
    const needsApproval = ({ usd }: any) => usd > 10 && !asked.has(usd) && Boolean(asked.add(usd));
    const model = scriptedModel(({ results }) =>
      results.length > 0 ? results.map(({ type }) => type).join() : [1, 20, 30].map((usd) => ["pay", { usd }]),
    );
    const run = await spawn(replaying({ model, tools: { pay: tool({ inputSchema, needsApproval, execute }) } }));
    expect(await decide(run.runId, false)).toMatchObject({ tool: "pay", input: { usd: 20 } });
    const { input } = await decide(run.runId, true);
    expect((await run.result()).result!.split(",").toSorted()).toEqual(["execution-denied", "text", "text"]);
    expect(execute.mock.calls.map(([given]: any) => given)).toEqual([{ usd: 1, key: expect.any(String) }, input]);
  });

  test("a stop aborts the model's call", async () => {
    const entered = Promise.withResolvers<AbortSignal>();
    const model = scriptedModel(async ({ abortSignal }) => {
      entered.resolve(abortSignal!);
      await once(abortSignal!, "abort");
      throw abortSignal!.reason;
    });
    const run = await spawn(replaying({ model }));
    const signal = await entered.promise;
    await run.stop();
    await vi.waitUntil(() => signal.aborted, { timeout: 30_000 });
    expect((await run.result()).status).not.toBe("success");
  });
});

test("streamed text arrives before the model has finished", async () => {
  const { readable, writable } = new TransformStream();
  const writer = writable.getWriter();
  const model = Object.assign(
    scriptedModel(() => ""),
    { doStream: async () => ({ stream: readable }) },
  );
  void writer.write({ type: "text-start", id: "t" });
  void writer.write({ type: "text-delta", id: "t", delta: "early" });
  const announce = await announceOf(async (run) => {
    for await (const text of streamText(durable(run, "a", { model, prompt: "go" })).textStream) return text;
    return "nothing";
  });
  expect(announce.result).toBe("early");
});

describe("an agent", () => {
  function endless(modelId: string, options?: object) {
    const model = scriptedModel(() => [["again", {}]], modelId);
    const again = tool({
      inputSchema: anyInput,
      async *execute() {
        yield "ok";
      },
    });
    return {
      model,
      runner: agentRunner(new ToolLoopAgent({ model, tools: { again }, stopWhen: isStepCount(5) }), options),
    };
  }

  test.each([
    ["m", undefined, 3, "maxCostUsd"],
    ["other", { pricedAs: "acme/m" }, 3, "maxCostUsd"],
    ["other", undefined, 1, "acme/other has no price"],
  ])("on %s with %j is held to maxCostUsd", async (modelId, options, calls, why) => {
    const { model, runner } = endless(modelId, options);
    expect(JSON.stringify(await announceOf(runner, { maxCostUsd: 0.2 }))).toContain(why);
    expect(model.doGenerateCalls).toHaveLength(calls);
  });

  test("that runs out of steps fails", async () => {
    expect(JSON.stringify(await announceOf(endless("m").runner))).toContain("stopped after 5 steps");
  });

  test("keeps its toolApproval and the model that prepareStep picks", async () => {
    const execute = vi.fn(async () => "sent");
    const picked = scriptedModel(({ results }) => results[0]?.value ?? [["send", {}]]);
    const agent = new ToolLoopAgent({
      model: scriptedModel(() => "the wrong model"),
      tools: { send: tool({ inputSchema: anyInput, execute }) },
      toolApproval: () => "user-approval",
      prepareStep: () => ({ model: picked }),
    });
    const run = await spawn(agentRunner(agent));
    await decide(run.runId, true);
    expect((await run.result()).result).toBe("sent");
    expect([picked.doGenerateCalls.length, execute.mock.calls.length]).toEqual([2, 1]);
  });

  test("gets the spawn's attachments and output schema", async () => {
    const model = scriptedModel(({ prompt }) =>
      JSON.stringify({ parts: prompt[0].content.map((part: any) => part.mediaType ?? part.text) }),
    );
    const files = [
      await node.upload(PNG, { name: "a.png", type: "image/png" }),
      await node.upload(Buffer.from("x,y"), { name: "a.csv", type: "text/csv" }),
    ];
    const outputSchema = { type: "object", required: ["parts"] };
    const announce = await announceOf(agentRunner(new ToolLoopAgent({ model })), {
      outputSchema,
      attachments: files.map(({ fileId }) => fileId),
    });
    expect(announce.data).toEqual({ parts: ["go", "image/png", '"a.csv":\nx,y'] });
    expect(model.doGenerateCalls[0]?.responseFormat).toMatchObject({ type: "json", schema: outputSchema });
  });
});
