import type { ModelResult, Models, Tool } from "@herdcall/core";
import { type Block, textOf } from "@herdcall/protocol";
import { firstWord } from "../checker/history.ts";
import type { Call, ModelCall } from "../checker/index.ts";
import type { Ledger } from "./ledger.ts";
import { type Plan, planIn, spawnParams } from "./plan.ts";

const USAGE = { input: 90, output: 10, cacheRead: 0, cacheWrite: 0, costUsd: 0.001 };
const BILL = { tokens: USAGE.input + USAGE.output, costUsd: USAGE.costUsd };

/** A model that follows the plan in its task, and two tools. Every call goes into the ledger. */
export function script(node: string, ledger: Ledger): { models: Models; tools: Tool[] } {
  let ids = 0;
  const newId = (): string => `${node}-${++ids}`;

  /** Takes the call's time, and says whether it ran to its end. */
  function perform(call: Call, ms: number, signal: AbortSignal, usage?: ModelCall["usage"]): Promise<boolean> {
    const end = ledger.begin(call);
    return new Promise((resolve) => {
      const settle = (): void => {
        clearTimeout(timer);
        signal.removeEventListener("abort", settle);
        end(signal.aborted ? undefined : usage);
        resolve(!signal.aborted);
      };
      const timer = ms < Infinity ? setTimeout(settle, ms) : undefined;
      signal.addEventListener("abort", settle);
    });
  }

  function toolCalls({ children, tools, callMs }: Plan, sessionId: string): Block[] {
    const block = (name: string, args: (id: string) => Record<string, unknown>): Block => {
      const id = newId();
      return { type: "toolCall", id, name, arguments: args(id) };
    };
    return [
      ...children.map((child) => block("sessions_spawn", (id) => spawnParams(id, child))),
      ...tools.map((name) => block(name, (id) => ({ id, sessionId, callMs }))),
    ];
  }

  const models: Models = {
    async call({ messages, purpose, sessionId, signal }): Promise<ModelResult> {
      const asked = messages.findLastIndex((message) => message.role === "user" && planIn(message.content));
      const replied = messages.findLastIndex(({ role }) => role === "assistant");
      const plan = asked < 0 ? undefined : planIn(textOf(messages[asked]!));
      const calls = plan && purpose === "step" && replied < asked ? toolCalls(plan, sessionId) : [];
      const fate = plan && calls.length === 0 ? plan.fate : "answer";

      const id = newId();
      const follows = replied < 0 ? undefined : firstWord(textOf(messages[replied]!));
      const call: Call = { kind: "model", id, follows, node, sessionId, startedAt: Date.now() };
      const ms = fate === "hang" ? Infinity : (plan?.callMs ?? 0);
      if (!(await perform(call, ms, signal, fate === "answer" ? BILL : undefined))) {
        return { type: "failed", reason: "aborted", error: "Aborted." };
      }
      if (fate === "fail") return { type: "failed", reason: "fatal", error: "A scripted failure." };
      const content: Block[] = [{ type: "text", text: `${id} says so.` }, ...calls];
      return { type: "reply", content, usage: USAGE, stopReason: calls.length > 0 ? "toolUse" : "stop" };
    },
  };

  const tools = [true, false].map((idempotent): Tool => ({
    name: idempotent ? "look" : "pay",
    description: "A scripted tool.",
    parameters: { type: "object" },
    idempotent,
    async run(args, { signal }) {
      const { id, sessionId, callMs } = args as { id: string; sessionId: string; callMs: number };
      await perform({ kind: "tool", id, idempotent, node, sessionId, startedAt: Date.now() }, callMs, signal);
      return "done";
    },
  }));
  return { models, tools };
}
