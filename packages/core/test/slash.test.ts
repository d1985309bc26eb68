import { expect, test } from "vitest";
import { delegate, forever, startHerd, tool, use } from "./herd.ts";
import { ROOT } from "./stage.ts";

async function busyHerd() {
  const herd = startHerd({
    quota: 1,
    maxSpawnDepth: 2,
    tools: [tool("ls", async () => "a.txt")],
    script: async ({ task, step }) => {
      if (task === "research logs") return step === 0 ? [use("ls")] : herd.sleep(151_000).then(() => "all clear");
      if (task === "plan") return step === 0 ? delegate("hold") : "waiting";
      return task === "hold" ? forever() : "ok";
    },
  });
  await herd.announceOf(await herd.spawn("research logs"));
  await herd.spawn("plan");
  await herd.until(() => herd.calls.at(-1)?.task === "hold");
  await herd.spawn("check deps");
  await herd.clock.advance(45_000);
  return herd;
}

const withoutIds = (text: string) =>
  text.replaceAll(/run \w{8}/g, "run R").replaceAll(/subagent:[\w-]+/g, "subagent:U");

test("list, info and log cost no model call", async () => {
  const herd = await busyHerd();
  const calls = herd.calls.length;
  expect(withoutIds(await herd.slash("/subagents")).split("\n")).toEqual([
    "🧭 Subagents (current session)",
    "Active: 2 · Done: 1",
    "1) ✅ · research logs · 2m31s · run R · agent:main:subagent:U",
    "2) 🔄 · plan · 45s · run R · agent:main:subagent:U · waiting for its children",
    "3) ⏳ · check deps · 0ms · run R · agent:main:subagent:U · waiting for a slot",
  ]);
  expect(await herd.slash(" /SubAgents INFO research logs")).toMatch(
    /Node: n1\nModel: mock\/default\nUsage: tokens 330 \(in 300 \/ out 30\) • est \$0\.03/,
  );
  expect(await herd.slash("/subagents log research logs 1")).toBe(
    "📜 Subagent log: research logs\nAssistant: result of research logs",
  );
  expect(await herd.slash("/subagents log 1")).not.toContain("a.txt");
  expect(await herd.slash('/subagents log "research logs" tools')).toContain("Assistant: → ls {}\nTool: a.txt");
  expect(herd.calls).toHaveLength(calls);
});

test("kill stops a child with its descendants, and /stop the rest", async () => {
  const herd = await busyHerd();
  expect(await herd.slash("/subagents stop last")).toBe("⚙️ Stop requested for check deps.");
  expect(await herd.slash("/subagents kill 1")).toContain("already finished");
  expect(await herd.slash("/stop")).toBe("⚙️ Stopped, with 1 subagent.");
  expect(herd.calls.at(-1)).toMatchObject({ task: "hold", signal: { aborted: true } });
  expect([...herd.cluster.announces.values()].slice(1).map(({ label, notes }) => `${label}: ${notes}`)).toEqual(
    ["check deps", "hold", "plan"].map((label) => `${label}: Stopped by the user.`),
  );
});

test("spawn takes its flags from anywhere in the line", async () => {
  const herd = startHerd({ script: () => "ok" });
  expect(await herd.slash("/subagents spawn main fix --model mock/b the build --thinking=high")).toMatch(
    /^Spawned subagent main/,
  );
  await herd.until(() => herd.calls.length > 0);
  expect(herd.calls[0]).toMatchObject({ task: "fix the build", model: "mock/b", thinking: "high" });
});

test.each([
  ["/subagents kill", "Usage: /subagents kill"],
  ["/subagents info 9", "Unknown subagent: 9"],
  ["/subagents send 1", "Usage: /subagents send"],
  ["/subagents log 1 many", "Usage: /subagents log"],
  ["/subagents spawn stranger do it", "agentId is not allowed"],
  ["/subagents dance", "Unknown action: dance"],
])("%s is answered with what is wrong", async (text, expected) => {
  expect(await startHerd({ script: () => "ok" }).slash(text)).toMatch(new RegExp(`^⚠️ .*${expected}`));
});

test("other text with a slash, and forwarded commands, go to the model", async () => {
  const herd = startHerd({ script: ({ last }) => `heard ${last}` });
  expect(await herd.converse("/etc/hosts is wrong")).toEqual({ reply: "heard /etc/hosts is wrong" });
  await herd.clock.resolve(herd.sessions.message(ROOT, "/stop", { id: "m1", commands: false }));
  expect(await herd.clock.resolve(herd.sessions.reply(ROOT, "m1", { waitMs: 1000 }))).toEqual({ reply: "heard /stop" });
});
