import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { cleanUpCli, runCli, startNodeProcess, tempDir } from "../support/cli.ts";
import { startModelServer } from "../support/model-server.ts";
import { startNats } from "../support/nats.ts";
import { stepOf } from "./herd.ts";

const config = join(import.meta.dirname, "../../examples/three-hosts/herdcall.json5");
const SESSION = "/v1/sessions/agent:main:main";

afterAll(cleanUpCli);

test("a gateway, a checkout and a pinned local model work together, each with only its own secrets", async () => {
  await using nats = await startNats();
  const cloud = await startModelServer((request) => {
    const result = /^Result: (.*)$/m.exec(request.lastUserText)?.[1];
    if (result) return `The local model says: ${result}`;
    if (stepOf(request) === 0) return { toolCalls: [{ name: "read", arguments: { path: "todo.txt" } }] };
    const spawn = { task: request.toolResults[0], agentId: "private", label: "salaries" };
    return stepOf(request) === 1 ? { toolCalls: [{ name: "sessions_spawn", arguments: spawn }] } : "Asked.";
  });
  const local = await startModelServer(() => "they add up");
  await using stack = new AsyncDisposableStack();
  for (const server of [cloud, local]) stack.defer(() => server.close());
  const repo = tempDir();
  writeFileSync(join(repo, "todo.txt"), "Check the salaries.");
  const start = (env: Record<string, string>, ...args: string[]) =>
    startNodeProcess({ config, nats: nats.url, env, args });

  const [gateway] = await Promise.all([
    start({}, "--agents", "none"),
    start({ OPENAI_API_KEY: "key-of-the-checkout", OPENAI_BASE_URL: cloud.url, REPO_DIR: repo }),
  ]);
  const ask = async (path: string, body?: object): Promise<any> => (await gateway.request(path, body)).json();
  const slash = async (text: string): Promise<string> => (await ask(`${SESSION}/messages`, { text })).reply;
  await ask(`${SESSION}/messages`, { text: "Do what todo.txt says." });

  const reason = "no live host with room for agent private";
  const eventually = { timeout: 45_000 };
  await expect.poll(() => slash("/subagents list"), eventually).toMatch(new RegExp(`⏳ · salaries .* ${reason}`));
  expect(await slash("/subagents info salaries")).toContain(`queued (${reason})`);
  await expect
    .poll(() => ask("/v1/status"), eventually)
    .toMatchObject({ parked: [{ agentId: "private", count: 1 }], lanes: { subagent: { running: 0, queued: 0 } } });
  const status = await runCli(["status", "--nats", nats.url]);
  expect(status.stdout).toMatch(/private +1 +no live node hosts agent private/);

  await start({ LOCAL_LLM_KEY: "key-of-the-gpu", LOCAL_LLM_URL: local.url }, "--agents", "private");
  const session = await ask(`${SESSION}?wait=45`);
  expect(session).toMatchObject({ busy: false, lastTurn: { reply: "The local model says: they add up" } });
  expect(local.requests[0]).toMatchObject({
    model: "qwen3-32b",
    firstUserText: expect.stringContaining("Check the salaries."),
  });
  const keysSeenBy = ({ requests }: typeof cloud) => [...new Set(requests.map(({ authorization }) => authorization))];
  expect([keysSeenBy(cloud), keysSeenBy(local)]).toEqual([["Bearer key-of-the-checkout"], ["Bearer key-of-the-gpu"]]);
  const { nodes, parked } = await ask("/v1/status");
  expect([nodes.map(({ configDiffers }: any) => configDiffers), parked]).toEqual([[false, false, false], []]);
});
