import { type ModelRequest, type ModelResult, type StartOptions, textOf } from "@herdcall/node";
import { createLogger } from "@herdcall/node/system/system";

export const ROOT = "agent:main:main";
/** Longer than one NATS message. */
export const LARGE_TASK = `large ${"0123456789".repeat(120_000)}`;

const usage = { input: 10, output: 2, cacheRead: 0, cacheWrite: 0, costUsd: 0.001 };

export const text = (reply: string): ModelResult => ({
  type: "reply",
  content: [{ type: "text", text: reply }],
  usage,
  stopReason: "stop",
});

export const call = (name: string, args: Record<string, unknown>): ModelResult => ({
  type: "reply",
  content: [{ type: "toolCall", id: "call_1", name, arguments: args }],
  usage,
  stopReason: "toolUse",
});

/** A sub-agent's task, or a root's first message. */
export const taskOf = ({ messages }: ModelRequest): string => textOf(messages[0]!).split("[Subagent Task]: ").at(-1)!;

/** A node on which nothing expires for ten years. */
export function nodeOptions(
  stateDir: string,
  script: (request: ModelRequest) => ModelResult | Promise<ModelResult>,
): StartOptions {
  const subagents = { maxConcurrent: 1, maxSpawnDepth: 2, archiveAfterMinutes: 0, announceStep: false };
  return {
    stateDir,
    logger: createLogger("error"),
    models: { call: async (request) => script(request) },
    config: { announceRetentionDays: 3650, agents: { defaults: { model: "ollama/scripted", subagents } } },
  };
}
