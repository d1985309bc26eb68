import type { Prices, ToolSpec } from "@herdcall/core";

export const SYSTEM = "You are being tested for a working connection. Do as you are asked, in as few words as you can.";
export const TEXT_PROMPT = "Say hello.";

export const TOOL: ToolSpec = {
  name: "open_locker",
  description: "Opens a locker and tells what it holds.",
  parameters: {
    type: "object",
    properties: { number: { type: "integer", description: "Which locker to open." } },
    required: ["number"],
  },
};
export const LOCKER = 7;
export const TOOL_PROMPT = `Call ${TOOL.name} to open locker ${LOCKER}. Then tell me in English what it holds.`;
/** It is in no prompt, so a model can name it only if the tool's result has reached it. */
export const CONTENTS = "lantern";
export const TOOL_RESULT = `It holds a ${CONTENTS}.`;

/**
 * Providers cache a prefix only from some length: 1,024 tokens at OpenAI, 1,024 to 4,096 at Anthropic and 2,048 or
 * 4,096 at Google, depending on the model. Each of these passes one of those lengths.
 */
const PADDING_TOKENS = [4400, 2200, 1100];
/** The rest of the window is for the tool, the messages and the reply. */
const PADDING_SHARE = 0.6;
const MAX_PADDING_USD = 0.05;
/** Ten short words, which any tokenizer makes ten tokens. */
const TEN_TOKENS = " the cat and the dog sat in the old house";

/** The longest padding, in tokens, that fits the window and is cheap. 0 if none is. */
export function paddingFor(window: number, prices: Prices | undefined): number {
  const fits = (tokens: number): boolean =>
    tokens <= window * PADDING_SHARE && (tokens * (prices?.input ?? 0)) / 1e6 <= MAX_PADDING_USD;
  return PADDING_TOKENS.find(fits) ?? 0;
}

export function paddedSystem(tokens: number): string {
  if (tokens === 0) return SYSTEM;
  return `${SYSTEM}\n\nIgnore this padding, which tests the prompt cache:${TEN_TOKENS.repeat(tokens / 10)}`;
}
