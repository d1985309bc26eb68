// A real node and nats-server, driven over HTTP and a webhook chat, with a model server that misbehaves.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { cleanUpCli, startNodeProcess, tempDir } from "../support/cli.ts";
import { chat, chunk, DONE, listen, type Raw, refusal, sse } from "./raw-server.ts";

interface Asked {
  readonly body: any;
  /** How many replies the history holds. */
  readonly step: number;
  readonly last: string;
  readonly isAnnounce: boolean;
}

const scripts: ((asked: Asked) => Raw)[] = [];
const posts: { text: string; route: { threadId: string } }[] = [];
const server = await listen((body, path) => {
  if (path === "/chat") return (posts.push(body), "");
  // A summary call has only the start of the task, so the cue is there.
  const [, cue] = /cue (\d+)/.exec(JSON.stringify(body.messages)) ?? [];
  const last = JSON.stringify(body.messages.at(-1).content);
  const step = body.messages.filter(({ role }: any) => role === "assistant").length;
  return scripts[Number(cue)]!({ body, step, last, isAnnounce: last.includes("Your run is over") });
});
const workspace = tempDir();
writeFileSync(join(workspace, "a.txt"), "one\ntwo\nthree\n");
writeFileSync(join(workspace, "big.txt"), "a line of the big file\n".repeat(2100));
const models = [{ id: "model" }, { id: "small" }];
const node = await startNodeProcess({
  config: {
    models: { providers: { lab: { baseUrl: `${server.origin}/v1`, models } } },
    agents: {
      defaults: {
        model: "lab/model",
        workspace,
        subagents: { maxConcurrent: 1, maxSpawnDepth: 2, perMessage: { maxDescendants: 3 } },
      },
    },
    channels: { webhook: { crm: { url: `${server.origin}/chat` } } },
  },
});
afterAll(async () => {
  await node.kill();
  await cleanUpCli();
  server.close();
});

const taskFor = (script: (asked: Asked) => Raw) => `cue ${scripts.push(script) - 1}.`;
const call = (name: string, args: unknown, fields: object = {}) => ({
  tool_calls: [{ index: 0, id: "c", function: { name, arguments: JSON.stringify(args) }, ...fields }],
});
const api = async (path: string, body?: object): Promise<any> => (await node.request(`/v1/${path}`, body)).json();

async function spawn(script: (asked: Asked) => Raw, params: object = {}) {
  const key = `agent:main:s${scripts.length}`;
  const { runId } = await api(`sessions/${key}/spawn`, { task: taskFor(script), announceStep: false, ...params });
  return { key, announce: async () => (await api(`runs/${runId}?wait=30`)).announce };
}
const run = async (script: (asked: Asked) => Raw, params?: object) => (await spawn(script, params)).announce();

/** Sends each message once all that the one before caused is over, and returns what the chat then got. */
async function converse(script: (asked: Asked) => Raw, lastPost: string, ...further: string[]) {
  const threadId = `t${scripts.length}`;
  for (const text of [taskFor(script), ...further]) {
    await api(`sessions/agent:main:${threadId}/messages`, { text, route: { channel: "webhook", to: "crm", threadId } });
    await api(`sessions/agent:main:${threadId}?wait=30`);
  }
  const texts = () => posts.filter(({ route }) => route.threadId === threadId).map(({ text }) => text);
  await vi.waitFor(() => expect(texts().join()).toContain(lastPost), 30_000);
  return texts();
}

test.each([
  ["was blank", chat("")],
  ["held only reasoning", chat("<think>It is two.</think>")],
  ["held markup", chat('```json\n{"name": "read", "arguments": {"path": "a.txt"}}\n```')],
])("a remark and then a reply that %s is an error", async (cause, reply) => {
  const announce = await run(({ step }) => (step ? reply : chat("I will look first", call("ls", null))));
  expect(announce).toMatchObject({ status: "error", notes: expect.stringContaining(cause) });
});

test("markup in the announce step leaves the final reply, which may be JSON", async () => {
  const answer = '{"name": "Ada", "parameters": {"age": 36}}';
  const script = ({ isAnnounce }: Asked) => chat(isAnnounce ? '<tool_call>{"name": "ls"}</tool_call>' : answer);
  expect(await run(script, { announceStep: true })).toMatchObject({ status: "success", result: answer });
});

test("neither reasoning nor a dressed token reaches a chat", async () => {
  const replies = ["<think>Hm.</think>NO_REPLY", "Later.\n**NO_REPLY**", "<think>Hm.</think>Hello"];
  expect(await converse(({ step }) => chat(replies[step]!), "Hello", "b", "c")).toEqual(["Hello"]);
});

test("two sloppy calls with one index and id both run, in a stream with no finish reason", async () => {
  const calls = [call(" read", { path: "a.txt", offset: "3" }, { id: 7 }), call("ls", "{}", { id: 7 })];
  const { result } = await run(({ step, body }) =>
    step ? chat(JSON.stringify(body.messages.slice(-2))) : sse(...calls.map((each) => chunk(each))) + DONE,
  );
  expect(result).toMatch(/^(?!.*two).*three.*big\.txt/);
});

test("a 48 KB read on a 4,096-token server is sized to fit, and the task stays", async () => {
  const { status, result } = await run(
    ({ body, step, last }) => {
      const tokens = Math.ceil(JSON.stringify(body).length / 4);
      if (tokens <= 4096) return step ? chat(last.slice(-200)) : chat(call("read", { path: "big.txt" }));
      return refusal(400, "Too long.", { type: "exceed_context_size_error", n_prompt_tokens: tokens, n_ctx: 4096 });
    },
    { model: "lab/small" },
  );
  expect([status, result]).toEqual(["success", expect.stringContaining("offset")]);
});

test("a task of 600,000 characters is sent whole at each step", async () => {
  const filler = "y".repeat(600_000);
  const task = taskFor(({ body, step }) =>
    step ? chat(String(JSON.stringify(body).includes(filler))) : chat(call("ls", {})),
  );
  expect(await run(() => "", { task: task + filler })).toMatchObject({ status: "success", result: "true" });
});

test("a budget binds when the server reports no usage", async () => {
  const script = ({ step }: Asked) => chat(call("read", { path: "big.txt", offset: step + 1, limit: 100 }));
  const { notes, stats } = await run(script, { maxTokens: 5000 });
  expect([notes, stats.estimated]).toEqual([expect.stringContaining("Hit maxTokens"), true]);
  expect(stats.totalTokens).toBeLessThan(10_000);
});

test("a budget pays for the prompt first, and closes a stream that never ends", async () => {
  const endless: Raw = (response) => {
    const timer = setInterval(() => response.write(sse(chunk({ content: "and on ".repeat(10) }))), 1);
    response.once("close", () => clearInterval(timer));
  };
  const { notes, stats } = await run(() => endless, { maxTokens: 2500 });
  expect(notes).toContain("Hit maxTokens");
  expect(stats.inputTokens + server.requests.at(-1)!.body.max_tokens).toBe(2500);
});

test("a stopped call is billed for what the server had reported", async () => {
  const begun = sse({ ...chunk({ content: "So" }), usage: { prompt_tokens: "150000" } });
  const { announce } = await spawn(() => (response) => response.write(begun), { runTimeoutSeconds: 1 });
  expect(await announce()).toMatchObject({ status: "timeout", stats: { inputTokens: 150_000 } });
});

test("a root that spawns again after each failure is stopped, and the user is told", async () => {
  const task = taskFor(() => refusal(400, "It broke."));
  const script = ({ body }: Asked) =>
    body.messages.at(-1).role === "tool" ? chat("NO_REPLY") : chat(call("sessions_spawn", { task }));
  expect((await converse(script, "⚠️ Hit")).at(-1)).toContain("maxDescendants (3)");
});

test("an orchestrator that polls gives up the only slot", async () => {
  const task = taskFor(() => chat("The leaf's answer"));
  const { result } = await run(({ step, last }) => {
    if (last.includes("The leaf's answer")) return chat("Combined");
    return chat(step ? call("subagents", { action: "list" }) : call("sessions_spawn", { task }));
  });
  expect(result).toBe("Combined");
});

test.each([
  [
    "OpenRouter's 402 for calls in flight",
    { status: 402, body: { error: { message: "in_flight_budget_exhausted" } }, headers: { "retry-after": "0" } },
  ],
  ["Groq's tool_use_failed", refusal(400, "Failed to call a function.", { code: "tool_use_failed" })],
  [
    "Groq's 413 for tokens a minute",
    refusal(413, "Request too large on tokens per minute (TPM): Limit 6000, Requested 34000"),
  ],
])("%s passes", async (_, failure) => {
  let tries = 0;
  expect(await run(() => (tries++ ? chat("ok") : failure))).toMatchObject({ status: "success", result: "ok" });
});
