import type { Channel, ModelRequest, ModelResult, Models, Runner, Tool, Workspaces } from "@herdcall/core";
import { type Block, type Message, type SpawnParams, textOf, type Usage } from "@herdcall/protocol";
import { firstWord } from "../checker/history.ts";
import type { Call, ModelCall } from "../checker/index.ts";
import type { Process } from "./processes.ts";
import { MODEL } from "./scenario.ts";
import type { World } from "./world.ts";

function lastReplyOf(messages: readonly Message[]): string | undefined {
  const last = messages.findLast(({ role }) => role === "assistant");
  return last && firstWord(textOf(last));
}

/** The world outside the cluster: a model that improvises, two tools, a runner and a chat. */
export class Script {
  chatOutages = 0;
  readonly #world: World;
  #spawnsLeft: number;
  #otherCallsLeft: number;

  constructor(world: World) {
    this.#world = world;
    this.#spawnsLeft = world.scenario.modelSpawns;
    this.#otherCallsLeft = world.dice.int(0, 5);
  }

  models(node: Process): Models {
    return {
      call: async (request) => {
        const call: ModelCall = {
          kind: "model",
          summary: request.purpose === "summary",
          id: this.#world.name("m"),
          follows: lastReplyOf(request.messages),
          node: node.id,
          sessionId: request.sessionId,
          startedAt: this.#world.clock.now(),
        };
        if (!(await this.#perform(node, call, request.signal)))
          return { type: "failed", reason: "aborted", error: "Aborted." };
        return this.#answer(call, request);
      },
    };
  }

  workspaces(node: Process): Workspaces {
    const tools = [true, false].map((idempotent): Tool => ({
      name: idempotent ? "look" : "pay",
      description: "A scripted tool.",
      parameters: { type: "object" },
      idempotent,
      run: async ({ id, sessionId }, { signal }) => {
        const startedAt = this.#world.clock.now();
        const call: Call = {
          kind: "tool",
          id: String(id),
          idempotent,
          node: node.id,
          sessionId: String(sessionId),
          startedAt,
        };
        if (await this.#perform(node, call, signal)) return "done";
        // Some tools take no notice of an abort.
        if (this.#world.dice.chance(0.3)) await new Promise(() => {});
        throw new Error("Aborted.");
      },
    }));
    return { tools: async () => tools, contextFiles: async () => [] };
  }

  runner(node: Process): Runner {
    const { dice, clock, specs } = this.#world;
    return async (context) => {
      const { sessionId } = specs.values().find(({ sessionKey }) => sessionKey === context.sessionKey)!;
      let follows = (context.checkpoint as string | undefined) ?? lastReplyOf(context.messages);
      while (dice.chance(0.6)) {
        const id = this.#world.name("m");
        const call: ModelCall = { kind: "model", id, follows, node: node.id, sessionId, startedAt: clock.now() };
        if (!(await this.#perform(node, call, context.signal))) throw new Error("Aborted.");
        await context.reportUsage(MODEL, this.#spend(call));
        await context.saveCheckpoint(id);
        follows = id;
      }
      return `${this.#world.name("r")} is done.`;
    };
  }

  chat(node: Process): Channel {
    const { dice, seen, trace } = this.#world;
    return {
      send: async ({ idempotencyKey, route, text }) => {
        await node.sleep(dice.ms(200));
        if (this.chatOutages > 0) return { type: "retry", error: "The chat is down.", sentParts: 0 };
        seen.posts.push({ idempotencyKey, route, text });
        trace?.add(node.id, `posts ${idempotencyKey}`);
        node.awaits("chat.send");
        await node.sleep(1);
        return { type: "sent" };
      },
    };
  }

  /** Takes a call's time, and says whether it ran to its end. */
  async #perform(node: Process, call: Call, signal: AbortSignal): Promise<boolean> {
    const { dice, clock, scenario, seen, specs, trace } = this.#world;
    if (node.crashed || signal.aborted) return false;
    seen.calls.push(call);
    trace?.add(node.id, `starts ${call.kind} call ${call.id} for ${specs.get(call.sessionId)?.sessionKey ?? "a root"}`);
    // Only its run's timeout ends a call that hangs.
    const hangs = (specs.get(call.sessionId)?.limits.timeoutMs ?? 0) > 0 && dice.chance(0.1);
    const finished = await new Promise<boolean>((resolve) => {
      signal.addEventListener("abort", () => resolve(false), { once: true });
      if (!hangs) node.clock.after(dice.ms(scenario.callMs), () => resolve(true));
      node.awaits(call.kind);
    });
    call.endedAt ??= clock.now();
    trace?.add(node.id, `${finished ? "finishes" : "aborts"} ${call.id}`);
    return finished;
  }

  #answer(call: ModelCall, request: ModelRequest): ModelResult {
    const { dice, scenario } = this.#world;
    if (dice.chance(scenario.modelFailureRate)) {
      return {
        type: "failed",
        reason: dice.pick(["fatal", "fatal", "transient", "transient", "overflow"]),
        error: "A scripted failure.",
      };
    }
    const toolCalls = request.purpose === "step" ? this.#toolCalls(request) : [];
    return {
      type: "reply",
      content: [{ type: "text", text: `${call.id} says so.` }, ...toolCalls],
      usage: this.#spend(call),
      stopReason: toolCalls.length > 0 ? "toolUse" : "stop",
    };
  }

  #spend(call: ModelCall): Usage {
    const tokens = this.#world.dice.int(20, 100);
    call.usage = { tokens, costUsd: tokens / 1000 };
    return { input: tokens - 15, output: 10, cacheRead: 5, cacheWrite: 0, costUsd: call.usage.costUsd };
  }

  #toolCalls({ tools, sessionId, messages }: ModelRequest): Block[] {
    const { dice } = this.#world;
    const calls: Block[] = [];
    const add = (name: string, args: (id: string) => Record<string, unknown>): void => {
      const id = this.#world.name("t");
      calls.push({ type: "toolCall", id, name, arguments: args(id) });
    };
    const supervises = tools.some(({ name }) => name === "sessions_spawn");
    // Most often a session spawns once, at its first step, so that a few spawns reach a good depth.
    let odds = lastReplyOf(messages) ? 0.2 : 0.9;
    for (; supervises && this.#spawnsLeft > 0 && dice.chance(odds); odds = 0.3) {
      this.#spawnsLeft--;
      add("sessions_spawn", (id) => this.spawnParams(id));
    }
    while (this.#otherCallsLeft > 0 && dice.chance(0.35)) {
      this.#otherCallsLeft--;
      if (!supervises || dice.chance(0.7)) add(dice.pick(["look", "pay"]), (id) => ({ id, sessionId }));
      else add("subagents", (id) => ({ action: dice.pick(["kill", "steer", "list"]), target: "last", message: id }));
    }
    return calls;
  }

  spawnParams(label: string): SpawnParams {
    const { dice, scenario } = this.#world;
    return {
      task: `Do ${label}.`,
      label,
      agentId: scenario.runner && dice.chance(0.4) ? "runner" : scenario.pinned && dice.chance(0.5) ? "pinned" : "main",
      ...(dice.chance(0.1) && { cleanup: "delete" }),
      ...(dice.chance(0.05) && { maxTokens: dice.int(50, 300) }),
    };
  }
}
