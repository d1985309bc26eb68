import { createHash } from "node:crypto";
import type * as pi from "@earendil-works/pi-ai";
import type { ModelRequest } from "@herdcall/core";
import type { Block, Message } from "@herdcall/protocol";
import type { Quirks } from "./quirks.ts";

/** pi-ai wants the field on each message, and no request depends on it. */
export const NO_USAGE: pi.Usage = {
  input: 0,
  output: 0,
  cacheRead: 0,
  cacheWrite: 0,
  totalTokens: 0,
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 },
};

const converted = new WeakMap<Message, pi.Message>();

/** Stands between tool results and a user message, for a server that wants the model to speak there. */
const BRIDGE = "I have read the results.";

export type Content = pi.TextContent | pi.ImageContent;

export interface ImageBlocks {
  /** What follows the text of each message that has images. */
  readonly blocks: ReadonlyMap<Message, readonly Content[]>;
  /** The server is not trusted to read an image inside a tool's result. */
  readonly areApart: boolean;
}

/** The history as the model's API takes it. */
export function toContext(
  request: ModelRequest,
  model: pi.Model<pi.Api>,
  quirks: Quirks,
  images: ImageBlocks,
): pi.Context {
  const effort = model.api === "anthropic-messages" ? anthropicEffort(model, request.thinking) : undefined;
  // A session's messages are immutable, so each is converted once however many calls replay it.
  const convert = (message: Message): pi.Message => {
    const last = converted.get(message);
    if (last && (last.role !== "assistant" || (last.api === model.api && last.providerThinkingLevel === effort))) {
      return last;
    }
    const next = toPiMessage(message, model, effort);
    converted.set(message, next);
    return next;
  };
  let messages = request.messages
    .filter(isForModel)
    .map((message) => withContent(convert(message), images.blocks.get(message)));
  if (images.areApart) messages = withToolImagesApart(messages);
  if (quirks.needsAlternation) messages = alternate(messages, model);
  if (quirks.needsShortIds) messages = messages.map(withShortIds);
  const tools = request.purpose === "summary" ? [] : request.tools;
  return {
    systemPrompt: request.system,
    tools: tools.map(({ name, description, parameters }) => ({ name, description, parameters })),
    messages,
  };
}

function withContent(message: pi.Message, more: readonly Content[] | undefined): pi.Message {
  if (!more || (message.role !== "user" && message.role !== "toolResult")) return message;
  return { ...message, content: [...blocksOf(message.content), ...more] };
}

/** Moves the images of each run of tool results to a user message that follows it. */
function withToolImagesApart(messages: readonly pi.Message[]): pi.Message[] {
  const moved: Content[] = [];
  return messages.flatMap((message, index): pi.Message[] => {
    if (message.role !== "toolResult") return [message];
    const images = message.content.filter(({ type }) => type === "image");
    if (images.length > 0) moved.push({ type: "text", text: `[From the result of ${message.toolName}]` }, ...images);
    const result = { ...message, content: message.content.filter(({ type }) => type !== "image") };
    if (moved.length === 0 || messages[index + 1]?.role === "toolResult") return [result];
    return [result, { role: "user", content: moved.splice(0), timestamp: message.timestamp }];
  });
}

function blocksOf(content: string | Content[]): Content[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

function isForModel(message: Message): boolean {
  if (message.role === "user") return true;
  if (message.role === "toolResult") return !message.isStep;
  // Every API refuses some form of a reply that is blank or only reasoning.
  return message.content.some((block) => block.type === "toolCall" || (block.type === "text" && /\S/.test(block.text)));
}

/** For chat templates in which the user and the model must take turns. */
function alternate(messages: readonly pi.Message[], model: pi.Model<pi.Api>): pi.Message[] {
  const turns: pi.Message[] = [];
  for (const message of messages) {
    const last = turns.at(-1);
    if (message.role === "user" && last?.role === "user") {
      const [before, after] = [last.content, message.content];
      turns[turns.length - 1] =
        typeof before === "string" && typeof after === "string"
          ? { ...last, content: `${before}\n\n${after}` }
          : withContent(last, blocksOf(after));
      continue;
    }
    if (message.role === "user" && last?.role === "toolResult") {
      const content = [{ type: "text" as const, text: BRIDGE }];
      const { api, provider, id } = model;
      turns.push({
        role: "assistant",
        content,
        api,
        provider,
        model: id,
        usage: NO_USAGE,
        stopReason: "stop",
        timestamp: 0,
      });
    }
    turns.push(message);
  }
  return turns;
}

/** Mistral's models take only ids of nine letters and digits. */
function withShortIds(message: pi.Message): pi.Message {
  const shorten = (id: string): string => createHash("sha256").update(id).digest("hex").slice(0, 9);
  if (message.role === "toolResult") return { ...message, toolCallId: shorten(message.toolCallId) };
  if (message.role !== "assistant") return message;
  const content = message.content.map((block) =>
    block.type === "toolCall" ? { ...block, id: shorten(block.id) } : block,
  );
  return { ...message, content };
}

/** Newer Claude models take the effort as a marker before each reply. Replaying it keeps the cached prefix whole. */
function anthropicEffort(model: pi.Model<pi.Api>, thinking: ModelRequest["thinking"]): string {
  if (thinking === undefined || thinking === "off") return "high";
  return model.thinkingLevelMap?.[thinking] ?? { minimal: "low", xhigh: "high" }[thinking as string] ?? thinking;
}

function toPiMessage(message: Message, model: pi.Model<pi.Api>, providerThinkingLevel: string | undefined): pi.Message {
  const { timestamp } = message;
  if (message.role === "user") return { role: "user", content: message.content, timestamp };
  if (message.role === "toolResult") {
    const { toolCallId, toolName, isError, content: text } = message;
    return { role: "toolResult", toolCallId, toolName, isError, content: [{ type: "text", text }], timestamp };
  }
  // pi-ai replays thinking and signatures only to the model that made them.
  const slash = message.model.indexOf("/");
  return {
    role: "assistant",
    content: message.content.filter((block) => isReplayed(block, model)).map(toPiBlock),
    api: model.api,
    provider: message.model.slice(0, Math.max(slash, 0)),
    model: message.model.slice(slash + 1),
    providerThinkingLevel,
    usage: NO_USAGE,
    stopReason: message.stopReason,
    timestamp,
  };
}

/** Reasoning with no signature, such as that cut out of a reply's text, would go back as the model's own words. */
function isReplayed(block: Block, { api, compat }: pi.Model<pi.Api>): boolean {
  if (block.type !== "thinking") return true;
  if (api === "openai-responses") return block.signature?.startsWith("{") ?? false;
  return block.signature !== undefined || (compat as pi.AnthropicMessagesCompat).allowEmptySignature === true;
}

function toPiBlock(block: Block): pi.AssistantMessage["content"][number] {
  const { signature } = block;
  if (block.type === "text") return { type: "text", text: block.text, textSignature: signature };
  if (block.type === "thinking") {
    return { type: "thinking", thinking: block.thinking, thinkingSignature: signature, redacted: block.redacted };
  }
  const { id, name } = block;
  return { type: "toolCall", id, name, arguments: block.arguments as pi.JsonObject, thoughtSignature: signature };
}
