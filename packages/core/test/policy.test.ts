import type { SpawnParams } from "@herdcall/protocol";
import { expect, test } from "vitest";
import { planSpawn } from "../src/session/policy/spawn.ts";
import { blankSession } from "../src/session/state/session.ts";
import { findChild } from "../src/session/state/targets.ts";
import { only, type TestSettings, testSettings } from "./settings.ts";
import { reports, ROOT, spawn, Stage } from "./stage.ts";

const plan = (settings: TestSettings, params: Partial<SpawnParams> = {}) =>
  planSpawn(testSettings(settings), blankSession({ key: ROOT }, "id"), { task: "t", ...params });

const worker = (own = {}): TestSettings => ({
  allowAgents: ["worker"],
  agents: { worker: { model: only("mock/own"), ...own } },
});
const asWorker = { agentId: "Worker" };

test.each<[string, TestSettings, Partial<SpawnParams>, object]>([
  [
    "the parameter comes first, with no fallbacks",
    { model: only("mock/sub", "mock/b") },
    { model: "mock/asked" },
    { model: only("mock/asked") },
  ],
  [
    "then the target's subagents.model",
    { ...worker({ subagents: { model: only("mock/its") } }), model: only("mock/sub") },
    asWorker,
    { model: only("mock/its") },
  ],
  [
    "then the default subagents.model, with its fallbacks",
    { ...worker(), model: only("mock/sub", "mock/b") },
    asWorker,
    { model: only("mock/sub", "mock/b") },
  ],
  ["then another agent's own model", worker(), asWorker, { model: only("mock/own"), agentId: "worker" }],
  ["else the caller's", {}, {}, { model: only("mock/default"), agentId: "main" }],
  [
    "an unknown model is ignored with a warning",
    {},
    { model: "nope" },
    { model: only("mock/default"), warning: 'Model "nope" is unknown; using mock/default.' },
  ],
  [
    "allowModels bounds the parameter and the defaults",
    { ...worker({ allowModels: ["mock/own"] }), model: only("mock/sub") },
    { ...asWorker, model: "mock/cloud" },
    { model: only("mock/own"), warning: expect.stringContaining("allowModels") },
  ],
  [
    "allowModels bounds the fallbacks",
    worker({ model: only("mock/own", "mock/cloud"), allowModels: ["mock/o*"] }),
    asWorker,
    { model: only("mock/own") },
  ],
  [
    "thinking: the parameter, by any of its names",
    { thinking: "low" },
    { thinking: "Extra-High" },
    { thinking: "xhigh" },
  ],
  [
    "thinking: the target's, before the default",
    { ...worker({ subagents: { thinking: "high" } }), thinking: "low" },
    asWorker,
    { thinking: "high" },
  ],
  ["thinking: else the caller's", { agents: { main: { thinking: "medium" } } }, {}, { thinking: "medium" }],
  ["an omitted timeout takes the default", { runTimeoutSeconds: 2 }, {}, { limits: { timeoutMs: 2000 } }],
  ["a timeout of 0 is no limit", { runTimeoutSeconds: 2 }, { runTimeoutSeconds: 0 }, { limits: { timeoutMs: 0 } }],
  ["a given timeout wins", { runTimeoutSeconds: 2 }, { runTimeoutSeconds: 5 }, { limits: { timeoutMs: 5000 } }],
  [
    "a parameter lowers a budget and never raises one",
    { maxTokens: 100, maxCostUsd: 1 },
    { maxTokens: 500, maxCostUsd: 0.5 },
    { limits: { maxTokens: 100, maxCostUsd: 0.5 } },
  ],
  [
    "of two agents' caps the lower holds",
    { allowAgents: ["*"], agents: { main: { subagents: { maxSteps: 5 } }, worker: { subagents: { maxSteps: 900 } } } },
    asWorker,
    { limits: { maxSteps: 5 } },
  ],
  [
    "a cost cap drops unpriced fallbacks",
    { model: only("mock/a", "mock/unpriced", "mock/b") },
    { maxCostUsd: 1 },
    { model: only("mock/a", "mock/b") },
  ],
])("%s", (_, settings, params, expected) => {
  expect(plan(settings, params)).toMatchObject(expected);
});

test.each<[string, TestSettings, Partial<SpawnParams>, string, string]>([
  ["an agent that is not listed", { agents: { worker: {} } }, asWorker, "forbidden", "(allowed: main)"],
  [
    "an agent that only the replaced default list has",
    { allowAgents: ["worker"], agents: { main: { subagents: { allowAgents: [] } }, worker: {} } },
    asWorker,
    "forbidden",
    "(allowed: main)",
  ],
  [
    "an agent that is not configured, even under *",
    { allowAgents: ["*"] },
    asWorker,
    "forbidden",
    "must be configured",
  ],
  ["a cost cap on a model with no price", {}, { model: "mock/unpriced", maxCostUsd: 1 }, "forbidden", "has no price"],
  ["a thinking level that does not exist", {}, { thinking: "lots" }, "invalid", "Use one of: off"],
])("a spawn is refused for %s", (_, settings, params, code, text) => {
  expect(() => plan(settings, params)).toThrow(
    expect.objectContaining({ code, message: expect.stringContaining(text) }),
  );
});

test("every kind of target finds its run, and an index stays put when a run ends", () => {
  const stage = new Stage();
  for (const label of ["research logs", "check deps", "check docs"]) spawn(label)(stage);
  reports("research logs")(stage);
  const { runId, sessionKey } = stage.assignmentOf("check deps").spec;
  const indexOf = (target: string) => findChild(stage.open.children, target).child.index;

  expect(["2", "#2", runId, runId.slice(0, 8), sessionKey, "Check Deps", "check de"].map(indexOf)).toEqual(
    Array(7).fill(2),
  );
  expect(["1", "research", "last"].map(indexOf)).toEqual([1, 1, 3]);
  expect(() => indexOf("check")).toThrow(/Ambiguous.*#2 check deps.*#3 check docs/);
  for (const target of ["4", "0", "", "nothing"]) expect(() => indexOf(target)).toThrow("Unknown subagent");
});
