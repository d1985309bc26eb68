import type { Channel, ModelRequest, ModelResult, Models, Tool, Workspaces } from "@herdcall/core";
import { type Block, textOf } from "@herdcall/protocol";
import { firstWord } from "../checker/history.ts";
import type { Call, ModelCall } from "../checker/index.ts";
import type { Process } from "./processes.ts";
import type { World } from "./world.ts";

const NO_TOKENS = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/** The world outside the cluster: a model that improvises, two tools and a chat. */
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
        const last = request.messages.findLast(({ role }) => role === "assistant");
        const call: ModelCall = {
          kind: "model",
          id: this.#world.name("m"),
          ...(last && { follows: firstWord(textOf(last)) }),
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
      return { type: "failed", reason: dice.pick(["fatal", "fatal", "transient"]), error: "A scripted failure." };
    }
    const tokens = dice.int(20, 100);
    call.usage = { tokens, costUsd: tokens / 1000 };
    const toolCalls = request.purpose === "step" ? this.#toolCalls(request) : [];
    return {
      type: "reply",
      content: [{ type: "text", text: `${call.id} says so.` }, ...toolCalls],
      usage: { ...NO_TOKENS, input: tokens - 10, output: 10, costUsd: call.usage.costUsd },
      stopReason: toolCalls.length > 0 ? "toolUse" : "stop",
    };
  }

  #toolCalls({ tools, sessionId }: ModelRequest): Block[] {
    const { dice } = this.#world;
    const calls: Block[] = [];
    const add = (name: string, args: (id: string) => Record<string, unknown>): void => {
      const id = this.#world.name("t");
      calls.push({ type: "toolCall", id, name, arguments: args(id) });
    };
    const supervises = tools.some(({ name }) => name === "sessions_spawn");
    for (let odds = 0.8; supervises && this.#spawnsLeft > 0 && dice.chance(odds); odds = 0.35) {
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

  spawnParams(label: string): {
    task: string;
    label: string;
    agentId?: string;
    cleanup?: "delete";
    maxTokens?: number;
  } {
    const { dice, scenario } = this.#world;
    return {
      task: `Do ${label}.`,
      label,
      ...(scenario.pinned && { agentId: dice.pick(["main", "pinned"]) }),
      ...(dice.chance(0.1) && { cleanup: "delete" }),
      ...(dice.chance(0.05) && { maxTokens: dice.int(50, 300) }),
    };
  }
}
