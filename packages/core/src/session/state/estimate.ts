import { type Block, isImage, type Message } from "@herdcall/protocol";

/** Counted in UTF-8, so that scripts which take a token for each character are not taken for a quarter of that. */
export const BYTES_PER_TOKEN = 4;
const TOKENS_PER_MESSAGE = 4;
/** Providers scale an image down to about this. */
const TOKENS_PER_IMAGE = 1600;

export function tokensIn(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

/** How many of the text's first characters come to about this many tokens. */
export function charsWithin(text: string, tokens: number): number {
  const sample = text.slice(0, Math.max(1, tokens) * BYTES_PER_TOKEN);
  return Math.min(sample.length, Math.floor((sample.length * tokens) / Math.max(1, tokensIn(sample))));
}

function blockText(block: Block): string {
  if (block.type === "toolCall") return block.name + JSON.stringify(block.arguments);
  return block.type === "text" ? block.text : block.thinking;
}

export function tokensInBlocks(blocks: readonly Block[]): number {
  return blocks.reduce((sum, block) => sum + tokensIn(blockText(block)), 0);
}

/** A rough count. The provider's own count corrects it after each call. */
export function estimateTokens(messages: readonly Message[]): number {
  let tokens = messages.length * TOKENS_PER_MESSAGE;
  for (const message of messages) {
    if (message.role === "assistant") tokens += tokensInBlocks(message.content);
    else tokens += tokensIn(message.content) + (message.files?.filter(isImage).length ?? 0) * TOKENS_PER_IMAGE;
  }
  return tokens;
}
