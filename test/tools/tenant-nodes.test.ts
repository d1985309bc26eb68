import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { commandRunner, type EmbeddedNode } from "@herdcall/node";
import { expect, onTestFinished, test } from "vitest";
import { CONFIG, startCluster } from "../sdk/harness.ts";

test("tenants keep their own files on real nodes, and a deletion reaches a host that was down", async () => {
  const cluster = await startCluster();
  onTestFinished(cluster.close);
  const start = (host: string) =>
    cluster.addNode({
      stateDir: join(cluster.stateDir, host),
      config: {
        ...CONFIG,
        agents: { ...CONFIG.agents, list: [{ id: "main", workspace: join(cluster.stateDir, "work") }] },
      },
      runners: { whose: commandRunner({ command: "sh", args: ["-c", 'echo "[$HERDCALL_TENANT]"'] }) },
    });
  const folders = (host: string) => readdirSync(join(cluster.stateDir, host, "tenants", "herdcall"));
  async function say(node: EmbeddedNode, tenant: string, text: string, key = "agent:main:main") {
    const { sessions } = node.access.as({ tenant });
    const { messageId } = (await sessions.message(key, text)) as { messageId: string };
    return sessions.reply(key, messageId, { waitMs: Infinity });
  }
  const call = (node: EmbeddedNode, tenant: string, tool: string, args: object) =>
    say(node, tenant, `call ${tool} ${JSON.stringify(args)}`);

  const first = await start("first");
  for (const id of ["a", "b"]) {
    await first.access.as({}).tenants.put(id, { agents: ["*"] });
    await call(first, id, "write", { path: "notes.txt", content: `of ${id}` });
  }
  for (const id of ["a", "b"])
    expect(await call(first, id, "read", { path: "notes.txt" })).toMatchObject({ reply: `echo: of ${id}` });
  expect(existsSync(join(cluster.stateDir, "work", "notes.txt"))).toBe(false);
  expect(await say(first, "a", "Who?", "agent:whose:main")).toMatchObject({ reply: "[a]" });
  await first.close();

  const second = await start("second");
  await call(second, "a", "write", { path: "more.txt", content: "" });
  expect(folders("second")).toEqual(["a"]);
  await second.access.as({}).tenants.delete("a");
  await expect.poll(() => folders("second"), { timeout: 20_000 }).toEqual([]);

  expect(folders("first")).toEqual(["a", "b"]);
  await start("first");
  await expect.poll(() => folders("first"), { timeout: 20_000 }).toEqual(["b"]);
});
