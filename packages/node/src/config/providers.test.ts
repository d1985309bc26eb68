import { expect, test } from "vitest";
import { loadConfig } from "./index.ts";

const load = (models: object) => loadConfig({ stateDir: "/state", cwd: "/project", env: {}, source: { models } });
const LOCAL = { baseUrl: "http://127.0.0.1:1/v1", models: ["m"] };

test.each([
  [undefined, { root: 120, subagent: 1800 }],
  [0, { root: 0, subagent: 0 }],
  ["60", { root: 60, subagent: 60 }],
  [{ root: 5 }, { root: 5, subagent: 1800 }],
])("patienceSeconds: %j", async (patienceSeconds, expected) => {
  expect((await load({ patienceSeconds })).settings.patienceSeconds).toEqual(expected);
});

test.each([
  ["anthropic/claude-sonnet-4-6", {}, undefined],
  ["anthropic/claude-sonnet-4-6", { anthropic: { maxConcurrent: 3 } }, 3],
  ["ollama/m", {}, 1],
  ["ollama/m", { ollama: { maxConcurrent: 4 } }, 4],
  ["ollama/m", { ollama: { baseUrl: "https://ollama.com/v1" } }, undefined],
  ["lab/m", { lab: { ...LOCAL, api: "ollama" } }, 1],
  ["lab/m", { lab: LOCAL }, undefined],
])("the cap of %s under %j is %s", async (ref, providers, cap) => {
  expect((await load({ providers })).settings.findModel(ref)).toMatchObject({ maxConcurrent: cap });
});

test.each([
  [{ patienceSeconds: -1 }, /models.patienceSeconds: must be a number in the range 0-\d+, not -1/],
  [{ patienceSeconds: "long" }, /models.patienceSeconds: must be a number/],
  [{ patienceSeconds: { root: true } }, /models.patienceSeconds.root: must be a number/],
  [{ providers: { lab: { ...LOCAL, maxConcurrent: 0 } } }, /lab.maxConcurrent: must be a whole number in the range 1-/],
  [{ providers: { lab: { ...LOCAL, maxConcurrent: 1.5 } } }, /lab.maxConcurrent: must be a whole number/],
])("%j is refused", async (models, error) => {
  await expect(load(models)).rejects.toThrow(error);
});
