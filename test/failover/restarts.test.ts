import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { logIdOf } from "@herdcall/protocol";
import { jetstreamManager } from "@nats-io/jetstream";
import { connect, headers } from "@nats-io/transport-node";
import { afterAll, test } from "vitest";
import { cleanUpCli, tempDir } from "../support/cli.ts";
import { startNats } from "../support/nats.ts";
import { Herd, LOOK_AROUND, nodeOf, ROOT, STALL, stepOf, taskOf } from "./herd.ts";

const nats = await startNats();
afterAll(async () => {
  await cleanUpCli();
  await nats.close();
});

const EVENTUALLY = { timeout: 45_000 };

test.concurrent("after kill -9 a run resumes from its last step, also on a node that joined later", async ({
  expect,
}) => {
  await using herd = await Herd.open({ nats: nats.url });
  // Each node gets one step further than the last, and then hangs.
  herd.model.script = (request) => {
    const nodes = new Set(herd.model.requests.map(nodeOf)).size;
    if (nodes === 3) return "found it";
    return stepOf(request) < nodes ? LOOK_AROUND : STALL;
  };
  const [a, b] = await Promise.all([herd.start("a"), herd.start("b")]);
  const run = await herd.spawn("search");
  const first = nodeOf(await herd.model.waitFor((request) => stepOf(request) === 1));
  const [victim, survivor, second] = first === "a" ? [a, b, "b"] : [b, a, "a"];
  await victim.kill("SIGKILL");
  await herd.model.waitFor((request) => stepOf(request) === 2);
  const late = await herd.start("late");
  await survivor.kill("SIGKILL");

  expect(await herd.announceOf(run)).toMatchObject({ status: "success", result: "found it" });
  const steps = herd.model.requests.map((request) => `${stepOf(request)} ${nodeOf(request)}`);
  expect(steps).toEqual([`0 ${first}`, `1 ${first}`, `1 ${second}`, `2 ${second}`, "2 late"]);
  // The survivors noticed, so nobody had to wait for the lease to run out.
  for (const node of [survivor, late]) await node.waitFor(/handing back its tickets/, "stderr");
  const { messages } = (await herd.sessions.history(ROOT))!;
  expect(messages).toMatchObject([{ kind: "announce", runId: run.runId }]);
});

test.concurrent("a lone node that is killed carries on after a restart, and an overdue run times out unasked", async ({
  expect,
}) => {
  await using herd = await Herd.open({
    nats: undefined,
    script: (request) => (nodeOf(request) === "after" ? "back" : stepOf(request) === 0 ? LOOK_AROUND : STALL),
  });
  const cwd = tempDir();
  const before = await herd.start("before", { cwd });
  const run = await herd.spawn("search");
  await herd.model.waitFor((request) => stepOf(request) === 1);
  const hurried = await herd.spawn("hurry", { runTimeoutSeconds: 1 });
  await expect.poll(async () => (await herd.sessions.run(hurried.runId)).state, EVENTUALLY).not.toBe("queued");
  const deadline = Date.now() + 1000;
  await before.kill("SIGKILL");
  await expect.poll(Date.now, EVENTUALLY).toBeGreaterThan(deadline);
  await herd.start("after", { cwd, stateDir: before.stateDir });

  expect(await herd.announceOf(run)).toMatchObject({ status: "success", result: "back" });
  expect(herd.requestsFor("search").map(stepOf)).toEqual([0, 1, 1]);
  expect((await herd.announceOf(hurried)).status).toBe("timeout");
  expect(herd.requestsFor("hurry").map(nodeOf)).not.toContain("after");
});

test.concurrent("a rolling restart lets each open call finish, and repeats none", async ({ expect }) => {
  await using herd = await Herd.open({ nats: nats.url, subagents: { maxConcurrent: 4 } });
  const gates = { a: Promise.withResolvers<void>(), b: Promise.withResolvers<void>() };
  herd.model.script = async (request) => {
    await gates[nodeOf(request) as "a" | "b"]?.promise;
    return stepOf(request) < 3 ? LOOK_AROUND : "done";
  };
  const args = ["--max-turns", "2"];
  const old = { a: herd.start("a", { args }), b: herd.start("b", { args }) };
  await Promise.all(Object.values(old));
  const tasks = ["w", "x", "y", "z"];
  const runs = await Promise.all(tasks.map((task) => herd.spawn(task)));
  await herd.model.waitFor(() => herd.model.open === 4);

  for (const name of ["a", "b"] as const) {
    const node = await old[name];
    node.child.kill("SIGTERM");
    await expect.poll(async () => (await node.request("/readyz")).status, EVENTUALLY).toBe(503);
    gates[name].resolve();
    expect((await node.exited).code).toBe(0);
    await herd.start(`new-${name}`, { stateDir: node.stateDir });
  }

  for (const run of runs) expect((await herd.announceOf(run)).status).toBe("success");
  for (const task of tasks) {
    expect(herd.requestsFor(task).map(stepOf)).toEqual([0, 1, 2, 3]);
    expect(herd.requestsFor(task).slice(1).map(nodeOf).join()).toMatch(/^(new-[ab],?){3}$/);
  }
  expect(herd.model.requests.filter(({ aborted }) => aborted)).toEqual([]);
});

test.concurrent("both copies of a transcript are completed and renamed once, across restarts", async ({ expect }) => {
  await using herd = await Herd.open({
    nats: nats.url,
    subagents: { archiveAfterMinutes: 0.03 },
    script: (request) => (stepOf(request) === 0 ? LOOK_AROUND : nodeOf(request) === "a" ? STALL : "the end"),
  });
  const folderOf = (stateDir: string): string => join(stateDir, "agents/main/sessions");
  const a = await herd.start("a");
  const run = await herd.spawn("write it down");
  const { sessionId } = await herd.sessions.find(ROOT, run.runId);
  const copies = (stateDir: string): string[] =>
    readdirSync(folderOf(stateDir)).filter((name) => name.startsWith(sessionId));
  await herd.model.waitFor((request) => stepOf(request) === 1);
  await expect.poll(() => copies(a.stateDir), EVENTUALLY).toHaveLength(1);
  const b = await herd.start("b");
  await a.kill("SIGKILL");
  await herd.announceOf(run);
  await expect.poll(() => copies(b.stateDir), EVENTUALLY).toHaveLength(1);
  await b.kill("SIGKILL");

  await Promise.all([a, b].map(({ stateDir }) => herd.start("again", { stateDir })));
  for (const { stateDir } of [a, b]) {
    const renamedOnce = expect.stringMatching(/^[\w-]+\.jsonl\.deleted\.(?!.*deleted)/);
    await expect.poll(() => copies(stateDir), EVENTUALLY).toEqual([renamedOnce]);
    const text = readFileSync(join(folderOf(stateDir), copies(stateDir)[0]!), "utf8");
    const lines = text.trimEnd().split("\n").slice(1);
    const { messages } = (await herd.sessions.history(run.childSessionKey))!;
    expect(messages.map(({ role }) => role)).toEqual(["user", "assistant", "toolResult", "assistant"]);
    expect(lines.map((line) => JSON.parse(line).message)).toEqual(messages);
  }
});

test.concurrent("a reply that arrives while NATS is down is kept, and work goes on once it is back", async ({
  expect,
}) => {
  await using own = await startNats();
  const gate = Promise.withResolvers<string>();
  await using herd = await Herd.open({ nats: own.url, subagents: { maxConcurrent: 1 }, script: () => gate.promise });
  const node = await herd.start("a");
  const runs = [await herd.spawn("open"), await herd.spawn("queued")];
  await herd.model.waitFor(() => true);
  await own.servers[0]!.kill();
  await node.waitFor(/Lost the connection/, "stderr");
  gate.resolve("kept");
  await herd.model.waitFor(({ closedAt }) => closedAt !== undefined);
  await own.servers[0]!.start();

  for (const run of runs) expect(await herd.announceOf(run)).toMatchObject({ status: "success", result: "kept" });
  expect(herd.model.requests.map(taskOf).toSorted()).toEqual(["open", "queued"]);
});

test.concurrent("an unreadable entry ends its run as unknown, and the lane moves on", async ({ expect }) => {
  const gate = Promise.withResolvers<string>();
  await using herd = await Herd.open({ nats: nats.url, subagents: { maxConcurrent: 1 }, script: () => gate.promise });
  await herd.start("a");
  await herd.spawn("in the way");
  await herd.model.waitFor(() => true);
  const doomed = await herd.spawn("doomed");

  const connection = await connect({ servers: nats.url });
  const manager = await jetstreamManager(connection);
  const stream = `${herd.namespace}_sub`;
  const subject = `${herd.namespace}.log.sub.subagent.${logIdOf(doomed.childSessionKey)}`;
  const read = () => manager.streams.getMessage(stream, { last_by_subj: subject });
  await expect.poll(read, EVENTUALLY).toBeTruthy();
  const ticket = (await read())!;
  const kept = headers();
  kept.set("Herdcall-Run", ticket.header.get("Herdcall-Run"));
  await manager.streams.deleteMessage(stream, ticket.seq);
  await manager.jetstream().publish(subject, ticket.data.slice(0, 100), { headers: kept });
  await connection.close();

  const next = await herd.spawn("next");
  gate.resolve("done");
  expect((await herd.announceOf(doomed)).status).toBe("unknown");
  expect((await herd.announceOf(next)).status).toBe("success");
  await expect.poll(async () => (await herd.client.backend.status()).lanes.subagent.running, EVENTUALLY).toBe(0);
});

test.concurrent("a timeout that comes due while the store is full fires once there is room", async ({ expect }) => {
  await using own = await startNats({ maxStoreBytes: 500_000 });
  await using herd = await Herd.open({ nats: own.url, script: () => STALL });
  await herd.start("a");
  const connection = await connect({ servers: own.url });
  const manager = await jetstreamManager(connection);
  await manager.streams.add({ name: "ballast" });
  const run = await herd.spawn("hang", { runTimeoutSeconds: 2 });
  const timers = async () => (await manager.streams.info(`${herd.namespace}_timers`)).state.messages;
  await expect.poll(timers, EVENTUALLY).toBe(1);
  const afterFiring = Date.now() + 3000;
  await manager.jetstream().publish("ballast", Buffer.alloc(600_000));
  await expect.poll(Date.now, EVENTUALLY).toBeGreaterThan(afterFiring);

  await manager.streams.purge("ballast");
  await connection.close();
  expect((await herd.announceOf(run)).status).toBe("timeout");
});
