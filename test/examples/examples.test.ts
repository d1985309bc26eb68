import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { startNode } from "@herdcall/node";
import { createLogger } from "@herdcall/node/system/system";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { take } from "../sdk/harness.ts";
import { startModelServer } from "../support/model-server.ts";

const model = await startModelServer(({ tools, toolResults, firstUserText }) => {
  if (firstUserText.includes("Classify")) return `{"mood":"${firstUserText.includes("Broke") ? "unhappy" : "happy"}"}`;
  if (tools.includes("refund"))
    return toolResults[0] ?? { toolCalls: [{ name: "refund", arguments: { orderId: "A-17", dollars: 120 } }] };
  if (!tools.includes("find_orders")) return "done";
  return toolResults[0] ?? { toolCalls: [{ name: "find_orders", arguments: { prefix: "" } }] };
});

const root = await mkdtemp(join(tmpdir(), "herdcall-examples-"));
const config = join(root, "herdcall.json5");
const agents = { defaults: { model: model.model } };
await writeFile(config, JSON.stringify({ agents, models: { providers: model.providers } }));

// The `herdcall` command, as an installation would put it on PATH.
const cli = fileURLToPath(import.meta.resolve("@herdcall/node/cli/main"));
await mkdir(join(root, "bin"));
await writeFile(join(root, "bin/herdcall"), `#!/bin/sh\nexec node "${cli}" "$@"\n`, { mode: 0o755 });

const running = join(root, "running");
const node = await startNode({ config, stateDir: running, logger: createLogger("error") });

afterAll(async () => {
  await node.close();
  await model.close();
  await rm(root, { recursive: true, force: true });
});

function example(name: string, stateDir: string, variables: object = { HERDCALL_CONFIG: config }) {
  const PATH = [join(root, "bin"), dirname(process.execPath), process.env.PATH].join(delimiter);
  const { HERDCALL_NATS_SERVER } = process.env;
  const env = { PATH, HOME: root, HERDCALL_NATS_SERVER, HERDCALL_STATE_DIR: stateDir, ...variables };
  const file = fileURLToPath(new URL(`../../examples/${name}.ts`, import.meta.url));
  return [process.execPath, [file] as string[], { env, cwd: join(root, "bin") }] as const;
}

const output = async (...args: Parameters<typeof example>) => (await promisify(execFile)(...example(...args))).stdout;

test("own-tool finds only the customer's orders, and keeps its run from a node that lacks the tool", async () => {
  const orders = [{ customerId: "acme", orderId: "A-17", state: "shipped" }];
  expect(await output("own-tool", running)).toBe(`success: ${JSON.stringify(orders)}\n`);
  const tasks = (await node.sessions.list("agent:main:main")).map(({ task }) => task);
  expect(tasks).not.toContain("Where are my orders?");
});

test("runner waits for its children and sends its email once, with no config and no model", async () => {
  expect(await output("runner", join(root, "runner"), {})).toBe(
    "Emailed: api.ts is fine, db.ts is fine\nReviewed 2 files.\n",
  );
});

test("approval runs its tool once the person says yes", async () => {
  const asking = promisify(execFile)(...example("approval", running));
  await once(asking.child.stdout!, "data");
  asking.child.stdin!.end("y\n");
  expect((await asking).stdout).toBe('Allow refund {"orderId":"A-17","dollars":120}? (y/n) Refunded $120 for A-17.\n');
});

test("billing bills runs and root turns once, also those from while it was away", async () => {
  async function billed(count: number) {
    const subscriber = spawn(...example("billing", running));
    onTestFinished(() => void subscriber.kill());
    const lines = await take(createInterface(subscriber.stdout), count);
    subscriber.kill("SIGINT");
    expect(await once(subscriber, "exit")).toEqual([0, null]);
    return lines.map((line) => JSON.parse(line));
  }
  const spend = async (customerId: string) => (await node.spawn({ task: "t", metadata: { customerId } })).result();

  await spend("acme");
  await (await node.message("hello", { metadata: { customerId: "acme" } })).reply();
  const line = { customerId: "acme", totalTokens: 110, costUsd: expect.any(Number) };
  expect(await billed(2)).toMatchObject([line, line]);
  const { runId } = await spend("globex");
  expect(await billed(1)).toMatchObject([{ id: runId, customerId: "globex" }]);
});

test("mcp-client spawns with one connection and waits with another, with no node running between them", async () => {
  expect(await output("mcp-client", join(root, "mcp"))).toBe("ended done\n");
});

test("map gives a typed answer for each task", async () => {
  const lines = (await output("map", running)).trim().split("\n");
  expect(lines.toSorted()).toEqual(["Broke on day two. unhappy", "Does what it says. happy", "Works a treat. happy"]);
});
