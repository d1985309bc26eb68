// A user's program with the AI SDK. It is type-checked and run once `ai` is installed beside the package.
import { generateText, isStepCount, Output, streamText, tool, ToolLoopAgent } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { type Runner, startNode } from "herdcall";
import { agentRunner, durable } from "herdcall/ai";
import { z } from "zod";

const model = new MockLanguageModelV4({
  doGenerate: {
    content: [{ type: "text", text: "durable" }],
    finishReason: { unified: "stop", raw: undefined },
    usage: {
      inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
      outputTokens: { total: 1, text: 1, reasoning: 0 },
    },
    warnings: [],
  },
});
const tools = { send: tool({ inputSchema: z.object({ to: z.string() }), execute: ({ to }) => to.length }) };

/** Only its types are tested. */
const typed: Runner = async (run) => {
  const agent = new ToolLoopAgent({ model, tools, output: Output.object({ schema: z.object({ id: z.string() }) }) });
  const { output } = await durable(run, "a", agent).generate({ prompt: run.task });
  const { staticToolResults } = await generateText(
    durable(run, "b", {
      model,
      tools,
      toolApproval: { send: "user-approval" },
      stopWhen: isStepCount(3),
      messages: [{ role: "user", content: output.id }],
    }),
  );
  // @ts-expect-error The tools keep their types.
  staticToolResults[0]!.output satisfies string;
  return streamText({ ...durable(run, "c", { model, tools }), prompt: run.task }).text;
};

const node = await startNode({
  stateDir: "state",
  runners: { typed, sdk: agentRunner(new ToolLoopAgent({ model, tools })) },
});
const run = await node.spawn("hello", { sessionKey: "agent:sdk:main" });
console.log((await run.result()).result);
await node.close();
