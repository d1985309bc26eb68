import type { ModelRequest, ModelResult } from "@herdcall/core";
import { type Block, type Message, textOf, type Usage } from "@herdcall/protocol";
import type { ModelCall } from "../checker/index.ts";
import type { Process } from "./processes.ts";
import type { Misdeed } from "./scenario.ts";
import type { World } from "./world.ts";

/** The server's tokenizer disagrees with the runtime's estimate, as real ones do. */
const CHARS_PER_TOKEN = 3.4;
const STREAM_TICK_MS = 1500;
const STREAM_TICK_CHARS = 80;

function promptTokens({ system, tools, messages }: ModelRequest): number {
  const chars = (message: Message): number =>
    message.role === "assistant" ? JSON.stringify(message.content).length / 2 : textOf(message).length;
  const total = system.length + JSON.stringify(tools).length + messages.reduce((sum, each) => sum + chars(each), 0);
  return Math.ceil(total / CHARS_PER_TOKEN);
}

function usageOf(input: number, output: number): Usage {
  return { input: input - 5, output, cacheRead: 5, cacheWrite: 0, costUsd: (input + output) / 1000 };
}

/** One call to a model and its server, either of which may misbehave. */
export class Exchange {
  readonly #world: World;
  readonly #call: ModelCall;
  readonly #request: ModelRequest;
  readonly #misdeed: Misdeed | undefined;
  readonly #input: number;
  readonly #isRefused: boolean;

  constructor(world: World, call: ModelCall, request: ModelRequest, misdeed: Misdeed | undefined) {
    this.#world = world;
    this.#call = call;
    this.#request = request;
    this.#isRefused = world.outages > 0;
    this.#misdeed = this.#isRefused ? undefined : misdeed;
    this.#input = world.dice.int(10, 90);
  }

  get neverEnds(): boolean {
    return !this.#overflows && (this.#misdeed === "endless" || this.#misdeed === "hangs");
  }

  get #overflows(): boolean {
    return promptTokens(this.#request) > this.#world.scenario.window.tokens;
  }

  /** What the server says before its reply is complete. */
  begin(node: Process): void {
    if (this.#isRefused || this.#overflows || this.#misdeed === "hangs") return;
    if (this.#misdeed === "endless") return this.#stream(node, 0);
    // Some providers count the prompt at once, and others everything at the end.
    if (this.#misdeed === "unbilled" || this.#world.dice.chance(0.5)) return;
    this.#request.onProgress({ outputChars: 0, usage: this.#report(0) });
  }

  #stream(node: Process, outputChars: number): void {
    if (this.#request.signal.aborted) return;
    this.#useUnreported(outputChars);
    this.#call.outputTokens = Math.floor(outputChars / CHARS_PER_TOKEN);
    this.#request.onProgress({ outputChars });
    node.clock.after(STREAM_TICK_MS, () => this.#stream(node, outputChars + STREAM_TICK_CHARS));
  }

  #report(output: number): Usage {
    const usage = usageOf(this.#input, output);
    this.#call.usage = { tokens: this.#input + output, costUsd: usage.costUsd! };
    return usage;
  }

  #useUnreported(outputChars: number): void {
    const output = Math.floor(outputChars / CHARS_PER_TOKEN);
    const tokens = promptTokens(this.#request) + output;
    this.#call.usage = { tokens, costUsd: tokens / 1000, unreported: true };
  }

  /** `intended` is what a sound model would call at this point. */
  finish(intended: () => Block[]): ModelResult {
    const { dice, scenario } = this.#world;
    if (this.#isRefused) {
      const retryAfterMs = dice.pick([undefined, undefined, 1000, 15_000]);
      this.#call.refusal = { retryAfterMs };
      const cause = retryAfterMs || dice.chance(0.3) ? "rateLimit" : undefined;
      return {
        type: "failed",
        reason: "transient",
        cause,
        retryAfterMs,
        error: `${this.#call.id} was refused for now.`,
      };
    }
    if (this.#overflows) {
      const told = scenario.window.known !== "never";
      const figures = { contextWindow: scenario.window.tokens, promptTokens: promptTokens(this.#request) };
      return { type: "failed", reason: "overflow", error: "The prompt is too long.", ...(told && figures) };
    }
    if (dice.chance(scenario.modelFailureRate)) {
      const reason = dice.pick(["fatal", "fatal", "transient", "transient", "overflow"] as const);
      if (reason === "transient") this.#call.refusal = {};
      return { type: "failed", reason, error: `${this.#call.id} failed.` };
    }
    if (this.#misdeed === "refuses") {
      return { type: "failed", reason: "fatal", error: "The model refused.", usage: this.#report(10) };
    }

    const flawed = this.#flawedContent();
    const calls = flawed || this.#request.purpose !== "step" ? [] : intended();
    const padding = calls.length === 0 && this.#misdeed === "rambles" ? " And more.".repeat(dice.int(100, 500)) : "";
    const fits = this.#request.outputSchema && calls.length === 0 && dice.chance(0.7);
    const words = fits ? JSON.stringify({ id: this.#call.id }) : `${this.#call.id} says so.${padding}`;
    const [first, ...rest] = flawed ?? [text(words), ...calls];
    this.#call.sound = !flawed || this.#misdeed === "dressesToken";
    const content = [{ ...first!, signature: this.#call.id }, ...rest];
    const stopReason = this.#misdeed === "isCutOff" ? "length" : calls.length > 0 ? "toolUse" : "stop";
    if (this.#misdeed !== "unbilled") return { type: "reply", content, usage: this.#report(10), stopReason };
    this.#useUnreported(JSON.stringify(content).length / 2);
    return { type: "reply", content, usage: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }, stopReason };
  }

  #flawedContent(): Block[] | undefined {
    const { dice } = this.#world;
    const { id } = this.#call;
    switch (this.#misdeed) {
      case "isBlank":
        return [dice.pick([text(""), text(" \n"), { type: "thinking", thinking: "Let me see." }])];
      case "writesMarkup":
        return [text(`${dice.pick(["", `${id} will look.\n`])}<tool_call>\n{"name": "look"}\n</tool_call>`)];
      case "isCutOff":
        return [text(`${id} was about to`)];
      case "dressesToken":
        return [text(dice.pick(["NO_REPLY.", "**ANNOUNCE_SKIP**", `${id} has nothing to add.\n\n\`NO_REPLY\``]))];
      case "isMalformed":
        return [text(`${id} calls.`), { type: "toolCall", id: 7 as never, name: "look", arguments: {} }];
      default:
        return undefined;
    }
  }
}

function text(words: string): Block {
  return { type: "text", text: words };
}
