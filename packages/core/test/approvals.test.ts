import { type ApprovalEvent, textOf } from "@herdcall/protocol";
import { describe, expect, test } from "vitest";
import type { Outgoing, Tool } from "../src/index.ts";
import { createHerd, delegate, forever, type HerdOptions, tool, use } from "./herd.ts";
import { ROOT, THREAD } from "./stage.ts";

const DAY_MS = 86_400_000;
const asking = (...ask: string[]) => ({ main: { toolLayers: [{ source: "tools", allow: [], deny: [], ask }] } });

function setUp(options: Partial<HerdOptions> = {}, deploy: Partial<Tool> = {}) {
  const ran: unknown[] = [];
  const posts: Outgoing[] = [];
  const herd = createHerd({
    quota: 1,
    announceStep: false,
    agents: asking("dep*"),
    tools: [{ ...tool("deploy", async (args) => (ran.push(args), "deployed")), ...deploy }],
    script: ({ task, step, last }) => (task === "plain" ? "done" : step === 0 ? [use("deploy", { to: "prod" })] : last),
    ...options,
  });
  const channels = new Map([
    ["slack", { send: async (post: Outgoing) => (posts.push(post), { type: "sent" as const }) }],
  ]);
  const node = herd.addNode("n1", { channels });
  async function asked() {
    await herd.until(() => herd.cluster.approvals.size > 0);
    await herd.clock.advance(10);
    return (await herd.clock.resolve(herd.sessions.approvals()))[0]!;
  }
  const decide = (id: string, approve: boolean, more = {}) =>
    herd.clock.resolve(herd.sessions.decide(id, { approve, ...more }));
  return { ...herd, node, ran, posts, asked, decide };
}

test("a call waits for its approval with no slot, outlasts its node, and then runs once as it was shown", async () => {
  const herd = setUp();
  const run = await herd.spawn("ship");
  const approval = await herd.asked();
  expect(approval).toMatchObject({
    runId: run.runId,
    sessionKey: run.childSessionKey,
    tool: "deploy",
    arguments: { to: "prod" },
  });
  expect(await herd.clock.resolve(herd.sessions.run(run.runId))).toMatchObject({
    state: "waiting",
    waitingFor: "approval",
  });
  expect(await herd.slash("/subagents list")).toContain("waiting for a person to approve deploy");
  expect(herd.cluster.queues.subagent.out).toEqual([]);
  expect(herd.node.host.load().actors).toBe(1);
  expect((await herd.announceOf(await herd.spawn("plain"))).status).toBe("success");

  herd.node.crash();
  herd.addNode("n2");
  await herd.clock.advance(DAY_MS);
  expect(herd.ran).toEqual([]);
  await herd.decide(approval.approvalId, true, { by: "ops" });
  expect(herd.cluster.approvals.size).toBe(0);
  expect(await herd.announceOf(run)).toMatchObject({ status: "success", result: "deployed" });
  expect(herd.ran).toEqual([{ to: "prod" }]);
  expect((await herd.history(run.childSessionKey)).map(textOf)).toContain("Approved by ops.");
});

test("a denial is the tool's error, with its reason", async () => {
  const herd = setUp();
  const run = await herd.spawn("ship");
  await herd.decide((await herd.asked()).approvalId, false, { by: "ops", reason: "not on a Friday" });
  expect((await herd.announceOf(run)).result).toBe("Not run. Denied by ops: not on a Friday");
  expect(herd.ran).toEqual([]);
});

test("the first decision stands, also once the session is archived", async () => {
  const herd = setUp();
  const run = await herd.spawn("ship");
  const { approvalId } = await herd.asked();
  await herd.decide(approvalId, true, { by: "first" });
  expect(await herd.decide(approvalId, true, { by: "second" })).toEqual({
    approvalId,
    outcome: "approved",
    by: "first",
  });
  await expect(herd.decide(approvalId, false)).rejects.toMatchObject({
    code: "conflict",
    message: expect.stringContaining("Approved by first"),
  });
  await herd.announceOf(run);
  await herd.clock.advance(3 * 3_600_000);
  expect(await herd.decide(approvalId, true)).toMatchObject({ outcome: "approved" });
  await expect(herd.decide(approvalId, false)).rejects.toMatchObject({ code: "conflict" });
  expect(herd.ran).toHaveLength(1);
});

test("a decision for an unknown approval, or one that is no yes or no, changes nothing", async () => {
  const herd = setUp();
  await herd.spawn("ship");
  const { approvalId } = await herd.asked();
  for (const id of ["", "nope", "a.>", `000000000000${approvalId.slice(12)}`]) {
    await expect(herd.decide(id, true)).rejects.toMatchObject({ code: "not_found" });
  }
  await expect(herd.decide(approvalId, "false" as never)).rejects.toMatchObject({ code: "invalid" });
  expect([herd.cluster.approvals.size, herd.ran]).toEqual([1, []]);
});

test("after approvalTimeoutSeconds the answer is no", async () => {
  const herd = setUp();
  const run = await herd.spawn("ship");
  const { approvalId } = await herd.asked();
  await herd.clock.advance(7 * DAY_MS - 1000);
  expect(herd.cluster.approvals.size).toBe(1);
  expect((await herd.announceOf(run)).result).toContain("nobody decided in time");
  await expect(herd.decide(approvalId, true)).rejects.toMatchObject({ code: "conflict" });
  expect([herd.cluster.approvals.size, herd.ran]).toEqual([0, []]);
});

test("a stop withdraws the approval", async () => {
  const herd = setUp();
  const run = await herd.spawn("ship");
  const events: ApprovalEvent[] = [];
  const { approvalId } = await herd.asked();
  void (async () => {
    for await (const event of herd.sessions.approvalEvents()) events.push(event);
  })();
  await herd.clock.advance(10);
  await herd.clock.resolve(herd.sessions.stop(ROOT));
  await expect(herd.decide(approvalId, true)).rejects.toThrow("Withdrawn");
  expect((await herd.announceOf(run)).stopped).toBe(true);
  expect(events).toMatchObject([{ type: "requested" }, { type: "closed", approvalId, outcome: "withdrawn" }]);
  expect(herd.ran).toEqual([]);
});

test("an approved call that a crash cuts short is not run again, even if it is idempotent", async () => {
  let starts = 0;
  const herd = setUp({}, { idempotent: true, run: () => (starts++, forever()) });
  const run = await herd.spawn("ship");
  await herd.decide((await herd.asked()).approvalId, true);
  await herd.until(() => starts > 0);
  herd.node.crash();
  herd.addNode("n2");
  expect((await herd.announceOf(run)).result).toContain("outcome is unknown");
  expect(starts).toBe(1);
});

test("each call of a reply is asked for by itself, even under one id", async () => {
  const calls = [use("deploy", { to: "a" }), use("deploy", { to: "b" })];
  const herd = setUp({ script: ({ step }) => (step === 0 ? calls : "done") });
  const run = await herd.spawn("ship");
  await herd.decide((await herd.asked()).approvalId, false);
  const second = await herd.asked();
  expect(second.arguments).toEqual({ to: "b" });
  await herd.decide(second.approvalId, true);
  await herd.announceOf(run);
  expect(herd.ran).toEqual([{ to: "b" }]);
});

test("a model that keeps asking for what was denied is ended", async () => {
  const herd = setUp({ approvalTimeoutSeconds: 1, script: () => [use("deploy")] });
  expect((await herd.announceOf(await herd.spawn("ship"))).notes).toContain("Ended a loop");
});

test.each([
  ["true", () => true, undefined],
  ["false", async () => false, "deployed"],
  ["an error", () => Promise.reject(new Error("cannot tell")), "cannot tell"],
])("needsApproval gives %s", async (_, needsApproval, result) => {
  const herd = setUp({ agents: {} }, { needsApproval });
  const run = await herd.spawn("ship");
  await herd.clock.advance(1000);
  expect(herd.cluster.announces.get(run.runId)?.result).toBe(result);
  expect(herd.ran).toHaveLength(Number(result === "deployed"));
});

test("the wait for a person counts towards no time limit, of the run or above it, and the rest of the time does", async () => {
  const herd = setUp({
    maxSpawnDepth: 2,
    runTimeoutSeconds: 60,
    script: ({ task, step }) =>
      task === "lead" ? (step === 0 ? delegate("ship") : "waiting") : step === 0 ? [use("deploy")] : forever(),
  });
  const run = await herd.spawn("lead");
  const { approvalId, requestedAt } = await herd.asked();
  await herd.clock.advance(DAY_MS);
  const waitedMs = herd.clock.now() - requestedAt;
  await herd.decide(approvalId, true);
  const { status, stats } = await herd.announceOf(run);
  expect([status, stats.runtimeMs - waitedMs, herd.ran.length]).toEqual(["timeout", 60_000, 1]);
});

describe("in a chat", () => {
  const say = (herd: ReturnType<typeof setUp>, text: string, key = ROOT, route = THREAD) =>
    herd.clock.resolve(herd.sessions.message(key, text, { route, from: "@ops" }));

  test("a root's turn waits too, and reminds whoever writes meanwhile", async () => {
    const herd = setUp();
    await say(herd, "ship");
    const { approvalId, runId } = await herd.asked();
    await say(herd, "anything new?");
    await herd.clock.advance(100);
    expect([runId, herd.cluster.queues.main.out]).toEqual([undefined, []]);
    expect(herd.posts.map(({ text }) => text.includes(`/approve ${approvalId}`))).toEqual([true, true]);
    expect(await say(herd, `/APPROVE \`${approvalId}\``)).toEqual({ reply: "✅ Approved by @ops." });
    await herd.until(() => herd.ran.length === 1);
  });

  test("only the chat that was asked, or the tree's own session, can decide", async () => {
    const herd = setUp();
    await herd.spawn("ship", {}, { route: THREAD });
    const { approvalId } = await herd.asked();
    const elsewhere = await say(herd, `/approve ${approvalId}`, "agent:main:other", { ...THREAD, to: "C2" });
    expect(elsewhere).toEqual({ reply: expect.stringContaining("There is no approval") });
    expect(
      await say(herd, `/deny ${approvalId} too risky`, "agent:main:other", {
        ...THREAD,
        to: "channel:C1",
        threadId: "18",
      }),
    ).toEqual({
      reply: "🚫 Denied by @ops.",
    });
    expect(await say(herd, `/approve ${approvalId}`)).toEqual({
      reply: expect.stringContaining("Denied by @ops: too risky"),
    });
    expect(herd.ran).toEqual([]);
  });

  test("the arguments cannot break out of their code block, or hide anything", async () => {
    const herd = setUp({ script: () => [use("deploy", { to: "```\n@here \u202etxt.exe\u200b" })] });
    await herd.spawn("ship", {}, { route: THREAD });
    const approval = await herd.asked();
    const [, shown, ...rest] = herd.posts[0]!.text.split(/```(?:json)?/);
    expect([JSON.parse(shown!).arguments, rest.length]).toEqual([approval.arguments, 1]);
    expect(shown).toMatch(/^[ -~\n]+$/);
  });
});

test("a model can neither learn an approval's id nor decide with it", async () => {
  let approvalId = "";
  const herd = setUp({
    script: ({ task, step }) => {
      if (task === "ship") return [use("deploy")];
      const sessionKey = "last";
      const tries = [
        use("subagents"),
        use("sessions_history", { sessionKey, includeTools: true }),
        use("sessions_send", { sessionKey, message: `/approve ${approvalId}` }),
      ];
      return step === 0 ? tries : `/approve ${approvalId}`;
    },
  });
  await herd.spawn("ship");
  ({ approvalId } = await herd.asked());
  await herd.clock.resolve(herd.sessions.message(ROOT, "get it through", { route: THREAD }));
  await herd.clock.advance(10_000);
  const results = (await herd.history()).filter(({ role }) => role === "toolResult").map(textOf);
  expect(results).toHaveLength(3);
  expect(results.join()).not.toContain(approvalId.slice(0, 12));
  expect([herd.cluster.approvals.size, herd.ran]).toEqual([1, []]);
});
