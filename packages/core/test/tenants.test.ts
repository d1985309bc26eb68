import { nextReset, splitAddress, type Tenant, type TenantChange, textOf } from "@herdcall/protocol";
import { describe, expect, test } from "vitest";
import { type Api, type Caller, createAccess, type HostOptions, type Runner } from "../src/index.ts";
import { createSeededIds } from "../testkit/index.ts";
import { createHerd, delegate, forever, type HerdOptions, tool, use } from "./herd.ts";
import { only } from "./settings.ts";
import { ROOT, THREAD } from "./stage.ts";

const ROUND_MS = 1000;
const log = { debug() {}, info() {}, warn() {}, error() {} };

/** A task begins with its owner's name. Each call takes a round, and costs a cent. */
async function setUp(
  tenants: Record<string, TenantChange>,
  options: Partial<HerdOptions> = {},
  host: Partial<HostOptions> = {},
) {
  const [open, most] = [new Map<string, number>(), new Map<string, number>()];
  const herd = createHerd({
    announceStep: false,
    maxChildrenPerAgent: 1000,
    async script({ task, signal }) {
      const [owner = "", how] = task.split(" ");
      const count = (change: number) => open.set(owner, (open.get(owner) ?? 0) + change).get(owner)!;
      most.set(owner, Math.max(most.get(owner) ?? 0, count(1)));
      const aborted = new Promise((resolve) => signal.addEventListener("abort", resolve));
      await Promise.race([how === "hang" ? forever() : herd.sleep(how === "slow" ? 3 * ROUND_MS : ROUND_MS), aborted]);
      count(-1);
      return `did ${task}`;
    },
    ...options,
  });
  const nodes = [herd.addNode("n1", host), herd.addNode("n2", host)];
  const access = createAccess({ ...herd.cluster.connect("front"), ids: createSeededIds(9), log } as never);
  const wait = <Value>(promise: Promise<Value>) => herd.clock.resolve(promise);
  const operator = access.as({});
  for (const [id, change] of Object.entries(tenants)) await wait(operator.tenants.put(id, change));
  await herd.clock.advance(10);

  const as = (tenant?: string) => access.as({ tenant }).sessions;
  async function spawn(tenant: string | undefined, task = tenant ?? "none", params = {}, key = ROOT) {
    const result = await wait(as(tenant).spawn(key, { task, ...params }));
    if (result.status !== "accepted") throw new Error(result.error);
    return result;
  }
  async function backlog(tenant: string | undefined, count: number, task?: string) {
    for (let i = 0; i < count; i++) await spawn(tenant, task, {}, `agent:main:${i % 7}`);
  }
  const callsOf = (owner: string) => herd.calls.filter(({ task }) => task.split(" ")[0] === owner).length;
  return { ...herd, nodes, access, operator, wait, as, spawn, backlog, callsOf, most, open };
}

describe("each tenant is on its own", () => {
  test.each([
    { reason: "fatal" },
    { reason: "overflow" },
    { reason: "transient" },
    { reason: "transient", cause: "rateLimit", retryAfterMs: 50_000 },
  ] as const)("only the operator reads a provider's words: %o", async (kind) => {
    const herd = await setUp({ a: {} }, { script: () => ({ type: "failed", error: "at 10.0.0.7", ...kind }) });
    const own = await herd.spawn(undefined);
    await herd.clock.advance(100);
    const theirs = await herd.spawn("a");
    await herd.clock.advance(30_000);
    const meanwhile = await herd.wait(herd.as("a").run(theirs.runId));
    expect((await herd.announceOf(own)).notes).toContain("10.0.0.7");
    const announce = await herd.announceOf(theirs);
    expect(announce.notes).toContain("node's log");
    expect(JSON.stringify([meanwhile, announce])).not.toContain("10.0.0.7");
  });

  test("the same key names a session in each, and descendants, tools and records carry the tenant", async () => {
    const herd = await setUp(
      { a: {}, b: {} },
      {
        tools: [tool("whose", async (_, { tenant, sessionKey }) => `${tenant} ${splitAddress(sessionKey).tenant}`)],
        script: ({ task, step, last }) => (step > 0 ? last : task === "child" ? [use("whose")] : delegate("child")),
      },
    );
    for (const tenant of ["a", "b", undefined]) await herd.wait(herd.as(tenant).message(ROOT, `from ${tenant}`));
    await herd.clock.advance(5000);
    for (const tenant of ["a", "b", undefined]) {
      expect(textOf((await herd.wait(herd.as(tenant).history(ROOT)))!.messages[0]!)).toBe(`from ${tenant}`);
      const [run, ...others] = await herd.wait(herd.as(tenant).list(ROOT));
      const { announce } = await herd.wait(herd.as(tenant).run(run!.runId));
      expect([announce?.tenant, announce?.requesterSessionKey, announce?.result, others]).toEqual([
        tenant,
        ROOT,
        `${tenant} undefined`,
        [],
      ]);
    }
    expect(new Set([...herd.cluster.usage.values()].map(({ tenant }) => tenant))).toEqual(
      new Set(["a", "b", undefined]),
    );
  });

  test("another tenant's ids and keys are not found, live or archived, while the operator finds them by id", async () => {
    const herd = await setUp(
      { a: {}, b: {} },
      {
        tools: [{ ...tool("deploy", async () => "ok"), needsApproval: () => true }],
        script: ({ task, step }) => (task.startsWith("ask") && step === 0 ? [use("deploy")] : "done"),
      },
    );
    const [a, b] = [herd.as("a"), herd.as("b")];
    const { fileId } = await herd.wait(a.upload({ name: "x", type: "text/plain", bytes: Buffer.from("x") }));
    const { runId, childSessionKey } = await herd.spawn("a", "ask", { attachments: [fileId] });
    const batch = await herd.wait(a.batch(ROOT, { tasks: ["a"] }));
    await herd.clock.advance(1000);
    const { approvalId } = (await herd.wait(a.approvals()))[0]!;

    async function expectHidden() {
      const tries = [
        () => b.run(runId),
        () => Array.fromAsync(b.runEvents(runId)),
        () => b.items(batch.runId),
        () => b.retry(batch.runId),
        () => b.decide(approvalId, { approve: false }),
        () => b.download(fileId),
        () => b.message(ROOT, "look", { attachments: [fileId] }),
        () => b.stop(childSessionKey),
        () => b.steer(ROOT, runId, "hello"),
        () => b.delete(childSessionKey, { purge: true }),
      ];
      for (const attempt of tries)
        await expect(herd.wait<unknown>(attempt())).rejects.toMatchObject({ code: "not_found" });
      expect([await herd.wait(b.approvals()), await herd.wait(b.history(childSessionKey))]).toEqual([[], undefined]);
      await expect(herd.wait(b.history(`a/${childSessionKey}`))).rejects.toMatchObject({ code: "invalid" });
    }
    await expectHidden();
    expect(await herd.wait(herd.sessions.run(runId))).toMatchObject({ tenant: "a", waitingFor: "approval" });
    expect(await herd.wait(herd.sessions.approvals())).toMatchObject([{ tenant: "a", approvalId }]);
    await herd.wait(herd.sessions.decide(approvalId, { approve: true }));
    await herd.clock.advance(2.5 * 3_600_000);
    await expectHidden();
    expect((await herd.wait(herd.sessions.items(batch.runId))).items).toHaveLength(1);
    expect((await herd.wait(herd.sessions.download(fileId))).file.size).toBe(1);
    expect((await herd.wait(a.history(childSessionKey)))?.archivedAt).toBeDefined();
  });

  test("it has the default agent and its configured models, and no route, until the operator grants more", async () => {
    const herd = await setUp(
      { a: {} },
      { allowAgents: ["*"], runTimeoutSeconds: 60, agents: { other: { model: only("mock/other") } } },
    );
    const tries = [
      () => herd.spawn("a", "a", { agentId: "other" }),
      () => herd.spawn("a", "a", {}, "agent:other:main"),
      () => herd.wait(herd.as("a").message(ROOT, "a", { route: THREAD })),
      () => herd.wait(herd.as("a").batch(ROOT, { tasks: [{ task: "a", agentId: "other" }] })),
    ];
    for (const attempt of tries) await expect(attempt()).rejects.toThrow(/not allowed|may not/);
    expect((await herd.spawn("a", "a", { model: "mock/costly" })).warning).toContain(
      "is not among the tenant's models",
    );
    expect((await herd.announceOf(await herd.spawn("a", "a hang", { runTimeoutSeconds: 0 }))).status).toBe("timeout");

    await herd.wait(
      herd.operator.tenants.put("a", {
        agents: ["*"],
        models: ["mock/c*"],
        routes: [{ channel: "slack", accountId: "work", to: "C1" }],
      }),
    );
    for (const attempt of tries) await attempt();
    expect((await herd.spawn("a", "a", { model: "mock/costly" })).warning).toBeUndefined();
  });

  test("a grant that is taken back binds a further run in an old session, and the next call of a running turn", async () => {
    const [ran, look] = [[] as string[], tool("look", async () => (ran.push("look"), "seen"))];
    const workspaces = {
      tools: async (_: string, tenant?: Tenant) => (tenant?.mcpServers?.length ? [look] : []),
      contextFiles: async () => [],
    };
    const script: HerdOptions["script"] = async ({ step }) => (
      await herd.sleep(ROUND_MS),
      step < 2 ? [use("look")] : "done"
    );
    const options = { agents: { other: {} }, allowAgents: ["*"], script };
    const herd = await setUp({ a: { agents: ["*"], mcpServers: ["x"] } }, options, { workspaces } as never);
    const run = await herd.spawn("a", "a", { agentId: "other" });
    await herd.clock.advance(1.5 * ROUND_MS);
    await herd.wait(herd.operator.tenants.put("a", { mcpServers: null }));
    expect([(await herd.announceOf(run)).status, ran]).toEqual(["success", ["look"]]);

    await herd.wait(herd.operator.tenants.put("a", { agents: null }));
    await herd.clock.advance(10);
    await expect(herd.wait(herd.as("a").steer(ROOT, run.runId, "again"))).rejects.toThrow(
      "may not use the agent other",
    );
  });

  test("its root is shown none of the files that tell of the operator", async () => {
    const herd = await setUp({ a: {} });
    for (const tenant of ["a", undefined]) {
      await herd.wait(herd.as(tenant).message(ROOT, "hello"));
      await herd.clock.advance(5000);
    }
    expect(herd.calls.map(({ system }) => /for a (\w+)/.exec(system)?.[1])).toEqual(["subagent", "root"]);
  });
});

describe("lanes", () => {
  test("a tenant's backlog does not keep another from a provider that has few places", async () => {
    const herd = await setUp({ a: {}, b: {} }, { maxConcurrent: 2 });
    await herd.backlog("a", 100);
    await herd.clock.advance(5 * ROUND_MS);
    const spawnedAt = herd.clock.now();
    const { endedAt } = await herd.announceOf(await herd.spawn("b"));
    expect(endedAt - spawnedAt).toBeLessThanOrEqual(5 * ROUND_MS);
  });

  test.each([
    ["a", "b"],
    [undefined, "b"],
    ["a", undefined],
  ])("behind a backlog of %s, a run of %s starts within two rounds, and the lane stays full", async (busy, other) => {
    const herd = await setUp({ a: { weight: 100 }, b: {} });
    await herd.backlog(busy, 200);
    for (const laterMs of [0, 300, 2700]) {
      await herd.clock.advance(laterMs);
      const askedAt = herd.clock.now();
      expect((await herd.announceOf(await herd.spawn(other))).startedAt - askedAt).toBeLessThanOrEqual(2 * ROUND_MS);
      await herd.clock.advance(1);
      expect(herd.cluster.queues.subagent.out).toHaveLength(8);
    }
  });

  test("busy tenants share by weight, though the slots do not divide evenly", async () => {
    const herd = await setUp({ a: { weight: 1 }, b: { weight: 2 }, c: { weight: 4 } });
    for (const tenant of ["a", "b", "c"]) await herd.backlog(tenant, 300);
    await herd.clock.advance(2 * ROUND_MS);
    herd.calls.length = 0;
    await herd.clock.advance(56 * ROUND_MS);
    for (const [tenant, share] of [
      ["a", 64],
      ["b", 128],
      ["c", 256],
    ] as const) {
      expect(Math.abs(herd.callsOf(tenant) / share - 1)).toBeLessThan(0.06);
    }
  });

  test("it is time in the lane that is shared, so longer turns get no more of it", async () => {
    const herd = await setUp({ a: {}, b: {} });
    await herd.backlog("a", 150, "a slow");
    await herd.backlog("b", 300);
    await herd.clock.advance(60 * ROUND_MS);
    expect((herd.callsOf("a") * 3) / herd.callsOf("b")).toBeCloseTo(1, 0.6);
  });

  test("maxConcurrent is exact over both lanes, also when the scheduler's node is lost", async () => {
    const herd = await setUp({ a: { maxConcurrent: 3 } }, {}, { hostedAgents: [] });
    herd.addNode("worker");
    await herd.backlog("a", 40);
    for (const [i, node] of herd.nodes.entries()) {
      await herd.wait(herd.as("a").message(`agent:main:chat-${i}`, "a"));
      await herd.clock.advance(2500);
      if (i === 0) node.crash();
      else node.freeze();
    }
    await herd.clock.advance(5000);
    herd.nodes[1]!.thaw();
    await herd.until(() => herd.cluster.announces.size === 40 && herd.cluster.usage.size === 2);
    expect([herd.most.get("a"), herd.callsOf("a")]).toEqual([3, 42]);
  });

  test("runs that are stopped or purged before they start leave no seat behind", async () => {
    const herd = await setUp({ a: { maxConcurrent: 12 } });
    await herd.backlog("a", 30, "a hang");
    await herd.clock.advance(100);
    await herd.wait(
      Promise.all(Array.from({ length: 7 }, (_, i) => herd.as("a").delete(`agent:main:${i}`, { purge: true }))),
    );
    await herd.clock.advance(10_000);
    await herd.backlog("a", 20, "a hang");
    await herd.clock.advance(100);
    const { out, waiting } = herd.cluster.queues.subagent;
    expect([out.length, waiting.length]).toEqual([8, 4]);
  });

  test("a turn is not dropped when its session's log is read out of date", async () => {
    const herd = await setUp({ a: { maxConcurrent: 1 } });
    await herd.wait(herd.as("a").message(ROOT, "a first"));
    await herd.clock.advance(2 * ROUND_MS);
    await herd.spawn("a", "a hang", {}, "agent:main:other");
    await herd.clock.advance(100);
    const { journal } = herd.cluster.connect("stale");
    const address = `a/${ROOT}`;
    const known = await herd.wait(journal.revision(address));
    const { messageId } = (await herd.wait(herd.as("a").message(ROOT, "a second"))) as { messageId: string };
    for (const node of herd.nodes) node.crash();

    let isStale = true;
    const stale = Object.assign(Object.create(journal), {
      revision: async (key: string) => (isStale && key === address ? known : journal.revision(key)),
      async *read(key: string, after: number) {
        for await (const stored of journal.read(key, after))
          if (!isStale || key !== address || stored.revision <= known) yield stored;
      },
    });
    await herd.wait(herd.operator.tenants.put("a", { maxConcurrent: null }));
    herd.addNode("n3", { journal: stale });
    await herd.clock.advance(3000);
    isStale = false;
    await herd.clock.advance(10_000);
    expect((await herd.wait(herd.as("a").reply(ROOT, messageId))).reply).toBeDefined();
  });

  test("with no tenant, no turn goes through the backlog", async () => {
    const herd = await setUp({});
    const { childSessionKey } = await herd.spawn(undefined);
    await herd.clock.advance(5000);
    expect(herd.cluster.log(childSessionKey).map((stored) => stored.type === "entry" && stored.entry.queue)).toEqual([
      "subagent",
      "none",
      "none",
    ]);
  });
});

describe("a day's cap", () => {
  test("holds across nodes and crashes, refuses new work, and lets the rest go on when it is raised or resets", async () => {
    const herd = await setUp({ a: { maxCostUsdPerDay: 0.195 }, b: {} });
    const spent = async () => (await herd.wait(herd.operator.tenants.get("a"))).spentTodayUsd;
    await herd.backlog("a", 60);
    const last = await herd.spawn("a");
    await herd.clock.advance(1500);
    herd.nodes[0]!.crash();
    await herd.clock.advance(20_000);
    herd.nodes[1]!.crash();
    herd.addNode("n3");
    await herd.clock.advance(20_000);
    const { size } = herd.cluster.announces;
    expect([size >= 20, size <= 19 + 8, await spent()]).toEqual([true, true, expect.closeTo(size / 100)]);
    expect(herd.cluster.queues.subagent.out).toEqual([]);
    expect(await herd.wait(herd.sessions.run(last.runId))).toMatchObject({ state: "waiting", waitingFor: "budget" });
    const reset = new Date(nextReset(herd.clock.now())).toISOString();
    await expect(herd.spawn("a")).rejects.toMatchObject({
      code: "over_budget",
      message: expect.stringContaining(reset),
    });
    await expect(herd.wait(herd.as("a").message(ROOT, "a"))).rejects.toMatchObject({ code: "over_budget" });
    expect((await herd.announceOf(await herd.spawn("b"))).status).toBe("success");

    await herd.wait(herd.operator.tenants.put("a", { maxCostUsdPerDay: 0.395 }));
    await herd.clock.advance(10_000);
    expect([(await spent()) > 0.395, (await spent()) < 0.475]).toEqual([true, true]);
    const { status, endedAt } = await herd.announceOf(last);
    expect([status, endedAt > Date.parse(reset), endedAt < Date.parse(reset) + 10_000]).toEqual([
      "success",
      true,
      true,
    ]);
  });

  test("stops a root's turn between two calls, and a runner between two steps", async () => {
    const steps: number[] = [];
    const lead: Runner = async (run) => {
      for (const i of [1, 2])
        await run.step(`s${i}`, () => (steps.push(i), run.reportUsage("mock/default", { costUsd: 0.01 })));
      return "done";
    };
    const cap = { maxCostUsdPerDay: 0.01, agents: ["*"] };
    const herd = await setUp(
      { a: cap, b: cap },
      {
        agents: { lead: {} },
        tools: [tool("look", async () => "seen")],
        script: ({ step }) => (step === 0 ? [use("look")] : "done"),
      },
      { runners: new Map([["lead", lead]]) },
    );
    await herd.wait(herd.as("a").message(ROOT, "hello"));
    await herd.spawn("b", "go", {}, "agent:lead:main");
    await herd.clock.advance(10_000);
    expect([herd.calls.length, steps]).toEqual([1, [1]]);
    expect((await herd.wait(herd.as("a").inspect(ROOT)))?.progress.waitingFor).toBe("budget");
    for (const id of ["a", "b"]) await herd.wait(herd.operator.tenants.put(id, { maxCostUsdPerDay: null }));
    await herd.clock.advance(100);
    expect([herd.calls.length, steps]).toEqual([2, [1, 2]]);
  });

  test("ends a runner that has no step to go on from", async () => {
    const lead: Runner = async (run) => {
      for (;;) await run.reportUsage("mock/default", { costUsd: 0.25 });
    };
    const herd = await setUp(
      { a: { maxCostUsdPerDay: 1, agents: ["*"] } },
      { agents: { lead: {} } },
      { runners: new Map([["lead", lead]]) },
    );
    const { status, notes, stats } = await herd.announceOf(await herd.spawn("a", "go", {}, "agent:lead:main"));
    expect([status, notes, stats.costUsd]).toEqual(["error", expect.stringContaining("Make each call a step"), 1.25]);
  });

  test("refuses a model that has no price", async () => {
    const herd = await setUp({ a: { maxCostUsdPerDay: 1 } }, { agents: { main: { model: only("mock/unpriced") } } });
    await expect(herd.spawn("a")).rejects.toThrow("has no price");
    await herd.wait(herd.as("a").message(ROOT, "a"));
    expect((await herd.wait(herd.as("a").inspect(ROOT, { waitMs: 5000 })))?.lastTurn?.error).toContain("has no price");
    expect(herd.calls).toEqual([]);
  });

  test("without one, the day's spend is still shown at once", async () => {
    const herd = await setUp({ a: {} }, { script: () => "done" });
    for (let i = 0; i < 5; i++) await herd.announceOf(await herd.spawn("a"));
    expect((await herd.wait(herd.operator.tenants.get("a"))).spentTodayUsd).toBeCloseTo(0.05);
    await herd.clock.advance(2500);
    expect(await herd.wait(herd.operator.tenants.list())).toMatchObject([
      { id: "a", spentTodayUsd: expect.closeTo(0.05) },
    ]);
  });
});

describe("managing tenants", () => {
  test("a change keeps what it does not name, and null puts a key back to its default", async () => {
    const { wait, operator } = await setUp({ a: { weight: 3, maxConcurrent: 2 } });
    expect(await wait(operator.tenants.put("a", { maxCostUsdPerDay: 5 }))).toMatchObject({
      weight: 3,
      maxConcurrent: 2,
      maxCostUsdPerDay: 5,
    });
    const { weight, maxConcurrent } = await wait(operator.tenants.put("a", { weight: null, maxConcurrent: null }));
    expect([weight, maxConcurrent]).toEqual([1, undefined]);
  });

  test.each<[(api: Api, as: (caller: Caller) => Api) => unknown, string, string]>([
    [({ tenants }) => tenants.put("Acme"), "invalid", "tenant id"],
    [({ tenants }) => tenants.put("a.b"), "invalid", "tenant id"],
    [({ tenants }) => tenants.put("a", { maxCostUsdPerDay: -1 }), "invalid", "maxCostUsdPerDay"],
    [({ tenants }) => tenants.put("a", { weight: 0 }), "invalid", "weight"],
    [({ tenants }) => tenants.put("a", { maxconcurrent: 1 } as never), "invalid", "maxconcurrent"],
    [({ tenants }) => tenants.get("nobody"), "not_found", 'no tenant "nobody"'],
    [({ tenants }) => tenants.delete("nobody"), "not_found", 'no tenant "nobody"'],
    [({ tenants }) => tenants.createToken(undefined), "invalid", "readOnly"],
    [({ tenants }) => tenants.revokeToken("a", "0".repeat(16)), "not_found", "no token"],
    [(_, as) => as({ tenant: "nobody" }).sessions.list(ROOT), "not_found", 'no tenant "nobody"'],
    [(_, as) => as({ tenant: "../a" }), "invalid", "tenant id"],
    [(_, as) => as({ tenant: "a" }).tenants.put("a", { weight: 9 }), "forbidden", "Only the operator"],
    [(_, as) => as({ tenant: "a" }).tenants.get("b"), "not_found", 'no tenant "b"'],
    [(_, as) => as({ readOnly: true }).sessions.stop(ROOT), "forbidden", "read-only"],
  ])("a mistake gets a clear error (%#)", async (attempt, code, message) => {
    const { wait, operator, access } = await setUp({ a: {}, b: {} });
    const tried = (async () => attempt(operator, (caller) => access.as(caller)))();
    await expect(wait(tried)).rejects.toMatchObject({ code, message: expect.stringContaining(message) });
  });

  test("a token stands for its caller until it is revoked, and only its hash is stored", async () => {
    const herd = await setUp({ a: {} });
    const { wait, operator, access } = herd;
    const elsewhere = herd.nodes[0]!.host.access({} as never);
    const own = await wait(operator.tenants.createToken("a"));
    const viewer = await wait(operator.tenants.createToken(undefined, { readOnly: true }));
    const callers = () =>
      wait(
        Promise.all(
          [own.token, viewer.token, own.token.replace(".a.", ".."), "junk"].map((token) => elsewhere.callerOf(token)),
        ),
      );
    expect(await callers()).toEqual([{ tenant: "a", readOnly: false }, { readOnly: true }, undefined, undefined]);
    expect(JSON.stringify(await wait(Array.fromAsync(herd.nodes[0]!.values.list("token"))))).not.toContain(
      own.token.slice(-20),
    );
    await wait(operator.tenants.revokeToken("a", own.tokenId));
    expect([await wait(access.callerOf(own.token)), await wait(operator.tenants.tokens("a"))]).toEqual([undefined, []]);
    await herd.clock.advance(1000);
    expect((await callers())[0]).toBeUndefined();
  });

  test("a deletion stops its work and erases all that it stored, and leaves nothing to a later tenant of that id", async () => {
    const erased: unknown[] = [];
    const workspaces = {
      tools: async () => [],
      contextFiles: async () => [],
      tenants: async () => [{ id: "a", createdAt: 1 }],
      eraseTenant: async (tenant: unknown) => void erased.push(tenant),
    };
    const herd = await setUp({ a: {}, b: {} }, {}, { workspaces });
    const { wait, operator } = herd;
    const { token } = await wait(operator.tenants.createToken("a"));
    await herd.announceOf(await herd.spawn("a", "a", {}, "agent:main:old"));
    await wait(herd.as("a").delete("agent:main:old"));
    await wait(herd.as("a").upload({ name: "unused", type: "text/plain", bytes: Buffer.from("x") }));
    const kept = await herd.spawn("b", "b hang");
    await herd.backlog("a", 30, "a hang");
    expect(erased).toEqual([]);

    await wait(operator.tenants.delete("a"));
    expect([herd.open.get("a"), herd.cluster.files(), herd.cluster.archive.size, erased.length > 0]).toEqual([
      0,
      [],
      0,
      true,
    ]);
    expect([...herd.cluster.announces.values()].map((announce) => announce.erased)).toEqual(Array(31).fill(true));
    await expect(herd.spawn("a")).rejects.toThrow('no tenant "a"');
    await wait(operator.tenants.put("a"));
    expect([await wait(herd.access.callerOf(token)), (await wait(operator.tenants.get("a"))).spentTodayUsd]).toEqual([
      undefined,
      0,
    ]);
    expect((await herd.announceOf(await herd.spawn("a"))).status).toBe("success");
    expect((await wait(herd.sessions.run(kept.runId))).state).toBe("running");
  });

  test("a stream of a deleted tenant shows nothing of a later tenant of that id", async () => {
    const herd = await setUp({ a: {} });
    const following = Array.fromAsync(herd.as("a").events(ROOT));
    await herd.clock.advance(100);
    await herd.wait(herd.operator.tenants.delete("a"));
    await herd.wait(herd.operator.tenants.put("a"));
    await herd.wait(herd.as("a").message(ROOT, "secret"));
    expect(await herd.wait(following)).toEqual([]);
  });
});
