import type { LogRecord } from "@herdcall/core";
import type { RunningNode } from "@herdcall/node/app/options";
import { RunIndex } from "@herdcall/node/fronts/dashboard/run-index";
import { Watch } from "@herdcall/node/fronts/dashboard/watch";
import type { RunRow } from "@herdcall/node/fronts/dashboard/wire";
import { isSubagentKey } from "@herdcall/protocol";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { type Cluster, CONFIG, newSession, startCluster } from "../sdk/harness.ts";

const subagents = { announceStep: false, maxSpawnDepth: 2, supervision: { maxRestarts: 1 }, allowAgents: ["*"] };
const list = [{ id: "main" }, { id: "flaky" }, { id: "away", pinned: true }];
const config = { ...CONFIG, agents: { defaults: { model: "mock/model", subagents }, list } };
const ENDED_RUNS = 30;

let cluster: Cluster;
let node: RunningNode;
let records: LogRecord[];

async function spawn(params: { task: string; label?: string; agentId?: string }): Promise<string> {
  const result = await node.sessions.spawn(newSession(), params);
  if (result.status !== "accepted") throw new Error(result.error);
  return result.runId;
}
const finish = async (runId: string) => node.sessions.run(runId, { waitMs: 30_000 });

beforeAll(async () => {
  cluster = await startCluster();
  const flaky = vi.fn().mockRejectedValueOnce(new Error("first try")).mockResolvedValue("second try");
  node = (await cluster.addNode({ config, agents: ["main", "flaky"], runners: { flaky } })) as unknown as RunningNode;
  await spawn({
    label: "old parent",
    task: String.raw`call sessions_spawn {"label":"old child","task":"h\u006fld old"}`,
  });
  await spawn({ task: "old and unhosted", agentId: "away" });
  await cluster.held("old");
  await finish(await spawn({ task: "restarted", agentId: "flaky" }));
  await finish(await spawn({ label: "parent", task: 'call sessions_spawn {"task":"child"}' }));
  for (let run = 0; run < ENDED_RUNS; run++) await finish(await spawn({ task: `run ${run}` }));
  records = await Array.fromAsync((await node.backend.readLogs({ entries: 10_000, bytes: 1e9 })).read());
});
afterAll(() => cluster.close());

function fold(ordered: LogRecord[], maxRuns?: number): RunRow[] {
  const index = new RunIndex(() => {}, maxRuns);
  for (const record of ordered) index.follow(record);
  return index.rows().sort((a, b) => a.runId.localeCompare(b.runId));
}

test("the index is the same whether parents' or children's logs are read first", () => {
  const rows = fold(records);
  const childrenFirst = records.toSorted((a, b) => +isSubagentKey(b.entry.key) - +isSubagentKey(a.entry.key));
  expect(fold(childrenFirst)).toEqual(rows);
  expect(rows).toHaveLength(ENDED_RUNS + 6);
  expect(rows.find(({ label }) => label === "restarted")).toMatchObject({ status: "success", restarts: 1 });
  expect(rows.find(({ label }) => label === "old parent")).toMatchObject({ state: "waiting", tokens: 24 });
});

test("past its bound the index drops ended runs, and keeps live ones", () => {
  const rows = fold(
    records.toSorted((a, b) => a.entry.at - b.entry.at),
    10,
  );
  expect(rows).toHaveLength(10);
  expect(rows.map(({ label }) => label)).toEqual(
    expect.arrayContaining(["old parent", "old child", `run ${ENDED_RUNS - 1}`]),
  );
});

test("a run whose log is cut before its end was read does not stay live", () => {
  const child = fold(records).find(({ label }) => label === "old child")!;
  const { entry, revision } = records.findLast((record) => record.entry.key === child.sessionKey)!;
  const events = [{ type: "buried" as const, sessionId: "any", purged: false }];
  const tombstone = { entry: { ...entry, prev: revision + 1, events }, revision: revision + 2 };
  expect(fold([...records, tombstone]).map(({ runId }) => runId)).not.toContain(child.runId);
});

test("a watch begins at a recent window, finds the older runs that are live, and stops with its last page", async () => {
  const backend = { ...node.backend, readLogs: () => node.backend.readLogs({ entries: 10, bytes: 1e9 }) };
  const watch = new Watch({ ...node, backend });
  const runs = new Map<string, RunRow>();
  for await (const frame of watch.frames(AbortSignal.timeout(30_000))) {
    for (const run of frame.runs ?? []) runs.set(run.label, structuredClone(run));
    if (runs.get("old parent")?.state === "waiting" && runs.has("old and unhosted")) break;
  }
  expect(runs.get("old child")).toMatchObject({
    state: "running",
    node: node.nodeId,
    parentRunId: runs.get("old parent")?.runId,
  });
  expect(runs.get("old and unhosted")?.reason).toBe("no live host with room for agent away");
  expect(runs.get(`run ${ENDED_RUNS - 1}`)?.status).toBe("success");
  expect(runs.has("run 10")).toBe(false);
  expect(watch.stopped).toBe(true);
});

test("a tenant's run is followed by its address, and leaves with its own root and no other", async () => {
  const key = newSession();
  const runIds: string[] = [];
  for (const tenant of ["acme", undefined]) {
    if (tenant) await node.access.as({}).tenants.put(tenant);
    const { runId }: any = await node.access.as({ tenant }).sessions.spawn(key, { task: "twin" });
    runIds.push((await finish(runId)).runId);
  }
  const log = await Array.fromAsync((await node.backend.readLogs({ entries: 10_000, bytes: 1e9 })).read());
  const twins = (entries: LogRecord[]) => runIds.map((id) => fold(entries).find(({ runId }) => runId === id));
  expect(twins(log)).toMatchObject([
    { tenant: "acme", rootKey: key, node: node.nodeId },
    { tenant: undefined, rootKey: key, node: node.nodeId },
  ]);

  const root = log.findLast(({ entry }) => entry.key === `acme/${key}`)!;
  const events = [{ type: "buried" as const, sessionId: "any", purged: true }];
  const purge = { ...root, entry: { ...root.entry, events, effects: [] } };
  expect(twins([...log, purge]).map((row) => row?.runId)).toEqual([undefined, runIds[1]]);
});
