import { hash } from "node:crypto";
import type { ModelResult, Models, Runner, Tool } from "@herdcall/core";
import { type Block, textOf } from "@herdcall/protocol";
import { replyId } from "../checker/history.ts";
import type { Call, ModelCall } from "../checker/index.ts";
import { replyOf, runProgram, type Stage, turnOf } from "../sim/program.ts";
import type { Ledger } from "./ledger.ts";
import { NARROW, type Plan, planIn, spawnParams } from "./plan.ts";

const USAGE = { input: 90, output: 10, cacheRead: 0, cacheWrite: 0, costUsd: 0.001 };
const BILL = { tokens: USAGE.input + USAGE.output, costUsd: USAGE.costUsd };

/** A model that follows the plan in its task, three tools and a runner. Every call goes into the ledger. */
export function script(
  node: string,
  ledger: Ledger,
): { models: Models; tools: Tool[]; runners: Record<string, Runner> } {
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
    async call({ model, messages, purpose, sessionId, signal, outputSchema }): Promise<ModelResult> {
      const asked = messages.findLastIndex((message) => message.role === "user" && planIn(message.content));
      const replied = messages.findLastIndex(({ role }) => role === "assistant");
      const plan = asked < 0 ? undefined : planIn(textOf(messages[asked]!));
      const calls = plan && purpose === "step" && replied < asked ? toolCalls(plan, sessionId) : [];
      const fate = plan && calls.length === 0 ? plan.fate : "answer";

      const id = newId();
      const last = messages[replied];
      const follows = last?.role === "assistant" ? replyId(last) : undefined;
      const isCapped = model === NARROW.model;
      const call: Call = { kind: "model", id, follows, isCapped, node, sessionId, startedAt: Date.now() };
      if (plan?.outageMs && call.startedAt < messages[asked]!.timestamp + plan.outageMs) {
        ledger.begin({ ...call, refusal: {} })();
        return { type: "failed", reason: "transient", error: `${id} was refused for now.` };
      }
      const ms = fate === "hang" ? Infinity : (plan?.callMs ?? 0);
      if (!(await perform(call, ms, signal, fate === "answer" ? BILL : undefined))) {
        return { type: "failed", reason: "aborted", error: "Aborted." };
      }
      if (fate === "fail") return { type: "failed", reason: "fatal", error: "A scripted failure." };
      const text = outputSchema && calls.length === 0 ? JSON.stringify({ id }) : `${id} says so.`;
      const content: Block[] = [{ type: "text", text, signature: id }, ...calls];
      return { type: "reply", content, usage: USAGE, stopReason: calls.length > 0 ? "toolUse" : "stop" };
    },
  };

  const tools = Object.entries({ look: true, pay: false, deploy: true }).map(([name, idempotent]): Tool => ({
    name,
    description: "A scripted tool.",
    parameters: { type: "object" },
    idempotent,
    async run(args, { signal }) {
      const { id, sessionId, callMs } = args as { id: string; sessionId: string; callMs: number };
      const guardedArguments = name === "deploy" ? args : undefined;
      const call: Call = { kind: "tool", id, idempotent, guardedArguments, node, sessionId, startedAt: Date.now() };
      await perform(call, callMs, signal);
      return "done";
    },
  }));

  const durable: Runner = async (run) => {
    const { program = [], callMs = 0 } = planIn(run.task) ?? {};
    const name = hash("sha256", turnOf(run)).slice(0, 12);
    const sessionId = run.sessionKey.split(":").at(-1)!;
    const stage: Stage = {
      async perform(step) {
        const call: Call = { kind: "tool", ...step, node, sessionId, startedAt: Date.now() };
        if (!(await perform(call, callMs, run.signal))) throw new Error("Aborted.");
        return newId();
      },
      see: (sighting) => ledger.see({ ...sighting, at: Date.now() }),
    };
    await runProgram(run, stage, name, program);
    return replyOf(run, name);
  };
  return { models, tools, runners: { durable } };
}
