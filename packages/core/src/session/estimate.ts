import type { Block, Message } from "@herdcall/protocol";

const CHARS_PER_TOKEN = 4;
const TOKENS_PER_MESSAGE = 4;

function blockChars(block: Block): number {
  if (block.type === "toolCall") return JSON.stringify(block.arguments).length;
  return block.type === "text" ? block.text.length : block.thinking.length;
}

/** A rough count. The provider's own count corrects it after each call. */
export function estimateTokens(messages: readonly Message[]): number {
  let chars = 0;
  for (const message of messages) {
    if (message.role !== "assistant") chars += message.content.length;
    else for (const block of message.content) chars += blockChars(block);
  }
  return Math.ceil(chars / CHARS_PER_TOKEN) + messages.length * TOKENS_PER_MESSAGE;
}
