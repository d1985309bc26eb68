import type * as pi from "@earendil-works/pi-ai";
import type { ModelRequest } from "@herdcall/core";
import { type Block, type Message, UNPARSED_ARGUMENTS, type Usage } from "@herdcall/protocol";
import { customAlphabet } from "nanoid";

/** pi-ai wants the field on each message, and no request depends on it. */
const NO_USAGE: pi.Usage = {
  input: 0,
  output: 0,
  cacheRead: 0,
  cacheWrite: 0,
  totalTokens: 0,
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 },
};

const converted = new WeakMap<Message, pi.Message>();
const randomId = customAlphabet("0123456789abcdefghijklmnopqrstuvwxyz", 16);

/** A session's messages are immutable, so each is converted once however many calls replay it. */
export function toContext({ system, messages, tools, thinking }: ModelRequest, model: pi.Model<pi.Api>): pi.Context {
  const effort = model.api === "anthropic-messages" ? anthropicEffort(model, thinking) : undefined;
  return {
    systemPrompt: system,
    tools: tools.map(({ name, description, parameters }) => ({ name, description, parameters })),
    messages: messages.map((message) => {
      const last = converted.get(message);
      if (last && (last.role !== "assistant" || (last.api === model.api && last.providerThinkingLevel === effort))) {
        return last;
      }
      const next = toPiMessage(message, model.api, effort);
      converted.set(message, next);
      return next;
    }),
  };
}

/** Newer Claude models take the effort as a marker before each reply. Replaying it keeps the cached prefix whole. */
function anthropicEffort(model: pi.Model<pi.Api>, thinking: ModelRequest["thinking"]): string {
  if (thinking === undefined || thinking === "off") return "high";
  return model.thinkingLevelMap?.[thinking] ?? { minimal: "low", xhigh: "high" }[thinking as string] ?? thinking;
}

function toPiMessage(message: Message, api: pi.Api, providerThinkingLevel: string | undefined): pi.Message {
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
    content: message.content.map(toPiBlock),
    api,
    provider: message.model.slice(0, Math.max(slash, 0)),
    model: message.model.slice(slash + 1),
    providerThinkingLevel,
    usage: NO_USAGE,
    stopReason: message.stopReason,
    timestamp,
  };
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

export function toBlocks(content: pi.AssistantMessage["content"]): Block[] {
  const ids = new Set<string>();
  return content.map((block): Block => {
    if (block.type === "text") return { type: "text", text: block.text, ...signed(block.textSignature) };
    if (block.type === "thinking") {
      const { thinking, redacted } = block;
      return { type: "thinking", thinking, ...signed(block.thinkingSignature), ...(redacted && { redacted }) };
    }
    // Some local servers send no id, or the same one for every call, and results are matched by id.
    const id = block.id && !ids.has(block.id) ? block.id : `call_${randomId()}`;
    ids.add(id);
    const args = block.argumentsError ? { [UNPARSED_ARGUMENTS]: block.argumentsError.slice(0, 500) } : block.arguments;
    return { type: "toolCall", id, name: block.name, arguments: args, ...signed(block.thoughtSignature) };
  });
}

function signed(signature: string | undefined): { signature?: string } {
  return signature ? { signature } : {};
}

export function toUsage({ input, output, cacheRead, cacheWrite, cost }: pi.Usage, priced: boolean): Usage {
  return { input, output, cacheRead, cacheWrite, ...(priced && { costUsd: cost.total }) };
}
