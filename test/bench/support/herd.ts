// What every suite needs to drive Herdcall.
import type { Announce, ModelResult, Models, Run } from "@herdcall/node";
import { noise } from "./measure.ts";

/** The most that `maxChildrenPerAgent` allows. */
export const MAX_CHILDREN = 20;

const UNUSED_PROVIDERS = {
  mock: { baseUrl: "http://127.0.0.1/unused", api: "openai-completions", apiKey: "unused", models: [{ id: "model" }] },
};

export function herdConfig(subagents: object = {}, providers: object = UNUSED_PROVIDERS): Record<string, unknown> {
  const defaults = { model: "mock/model", subagents: { maxChildrenPerAgent: MAX_CHILDREN, ...subagents } };
  return { agents: { defaults }, models: { providers } };
}

/** Answers at once: 1 KB for a step, and 200 bytes for an announce. */
export const instantModels: Models = {
  async call({ purpose }): Promise<ModelResult> {
    const content = [{ type: "text" as const, text: noise(purpose === "announce" ? 200 : 1024) }];
    const usage = { input: 100, output: 10, cacheRead: 0, cacheWrite: 0 };
    return { type: "reply", content, usage, stopReason: "stop" };
  },
};

/** A failed run is quick, and must never be counted. */
export async function succeeded(run: Run): Promise<Announce> {
  const announce = await run.result();
  if (announce.status !== "success") throw new Error(`A run ended as ${announce.status}: ${announce.notes}`);
  return announce;
}
