import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, describe, expect, test } from "vitest";
import { CLI, cleanUpCli, cliEnv, runCli, spawnCli, startNodeProcess, writeConfig } from "../support/cli.ts";
import { startModelServer } from "../support/model-server.ts";
import { configFor, folderWith, obedient } from "./scenario.ts";

const server = await startModelServer(obedient);
const workspace = folderWith("plums");
const node = await startNodeProcess({ config: configFor(server, { workspace }) });
const where = ["--state-dir", node.stateDir];
const herdcall = (...args: string[]) => runCli([...args, ...where]);
afterAll(async () => {
  await cleanUpCli();
  await server.close();
});

describe.concurrent("against a running node", () => {
  test("run joins it with no config of its own, and says where it works", async ({ expect }) => {
    const { stdout, stderr } = await herdcall("run", "read");
    expect(stdout).toBe("plums\n");
    expect(stderr).toContain(`in ${workspace}.`);
  });

  test("spawn --wait prints the announce, and a durable tap resumes after it", async ({ expect }) => {
    const tap = ["tap", "--durable", "audit", "--session", "agent:main:tapped", "--limit", "1", "--json"];
    const first = await herdcall("spawn", "read", "--wait", "--session", "tapped", "--metadata", '{"customer":"c1"}');
    expect(first.stdout).toMatch(/^Status: success\nResult: plums\n/);
    expect(JSON.parse((await herdcall(...tap)).stdout)).toMatchObject({
      result: "plums",
      metadata: { customer: "c1" },
    });

    // A record that a closed pipe refused is not lost to the name.
    const unread = spawnCli([...tap, ...where]);
    unread.child.stdout.destroy();
    await node.request("/v1/sessions/agent:main:tapped/spawn", { task: "refuse" });
    expect(await unread.exited).toMatchObject({ code: 0, stderr: "Tapping announces in herdcall.\n" });
    expect(JSON.parse((await herdcall(...tap)).stdout)).toMatchObject({ status: "error" });
  });

  test("subagents lists a run, and stop ends it and fails whoever waits for it", async ({ expect }) => {
    const waiting = herdcall("spawn", "hang here", "--label", "slow", "--wait", "--json");
    await server.waitFor(({ lastUserText }) => lastUserText.endsWith("hang here"));
    expect((await herdcall("subagents")).stdout).toMatch(/1\) 🔄 · slow/);
    expect((await herdcall("stop")).stdout).toBe("Stopped 1 sub-agent (slow) of agent:main:main.\n");
    const { code, stdout } = await waiting;
    expect([code, JSON.parse(stdout)]).toMatchObject([1, { status: "error", stopped: true }]);
  });

  test("run fails when its sub-agents are stopped from outside, and so does a mistaken slash command", async ({
    expect,
  }) => {
    const run = spawnCli(["run", "delegate hang there", "--session", "outside", ...where]);
    await run.waitFor(/helper · running/, "stderr");
    await expect
      .poll(async () => (await node.request("/v1/sessions/agent:main:outside/history")).text(), { timeout: 30_000 })
      .toContain("Delegated.");
    await node.request("/v1/sessions/agent:main:outside/stop", {});
    expect(await run.exited).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("error: Stopped by"),
    });
    const mistake = await herdcall("subagents", "kill", "9", "--session", "outside");
    expect(mistake).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("Unknown subagent") });
  });

  test("a piped chat answers each line in turn, and waits for announces", async ({ expect }) => {
    const input = "hello\r\n\n/subagents list\ndelegate read\n";
    const { code, stdout } = await runCli(["chat", "--session", "piped", ...where], { input });
    expect(stdout).toMatch(/^Echo: hello\n🧭 Subagents[^]*│ Result: plums\n[^]*The helper said: plums\n$/);
    expect(code).toBe(0);
  });

  test("mcp serves the official client", async ({ expect }) => {
    const client = new Client({ name: "test", version: "0" });
    const args = [CLI, "mcp", "--session", "mcp", ...where];
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args, env: cliEnv(), stderr: "ignore" }),
    );
    await client.callTool({ name: "spawn", arguments: { task: "read" } });
    const result = await client.callTool({ name: "wait", arguments: { runId: "last" } });
    await client.close();
    expect(JSON.stringify(result.content)).toContain("plums");
  });
});

test("config apply changes the quota, and status flags the node that has the old file", async () => {
  const config = writeConfig(configFor(server, { workspace, subagents: { maxConcurrent: 3 } }));
  expect((await herdcall("config", "apply", "--config", config)).stdout).toContain("3 sub-agent");
  const { stdout } = await herdcall("status");
  expect(stdout).toMatch(new RegExp(`${node.nodeId} .*:${node.pid} .*config differs`));
  expect(stdout).toMatch(/subagent +0\/3/);
  expect(stdout).toContain("not replicated, synced on every write");
});

test("start keeps the token out of a pipe, and drains on SIGTERM", async () => {
  const gateway = spawnCli(["start", "--agents", "none", "--port", "0", ...where]);
  await gateway.waitFor(/Dashboard: http:\/\/127\.0\.0\.1:\d+\//);
  const { code, stdout, stderr } = await gateway.kill("SIGTERM");
  expect(code).toBe(0);
  expect(stdout + stderr).not.toContain(readFileSync(join(node.stateDir, "token"), "utf8").trim());
});

test("a second signal cuts the drain short", async () => {
  await node.request("/v1/sessions/agent:main:main/messages", { text: "hang on" });
  await server.waitFor(({ lastUserText }) => lastUserText.endsWith("hang on"));
  node.child.kill("SIGTERM");
  await node.waitFor(/Draining/, "stderr");
  expect((await node.kill("SIGINT")).code).toBe(130);
});
