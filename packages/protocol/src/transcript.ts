import { z } from "zod";

/** `input` excludes cached tokens. `costUsd` is absent when the model has no known price. */
export const Usage = z.object({
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
  costUsd: z.number().optional(),
  /** Some of it was worked out from the text, because the server did not report it. */
  estimated: z.boolean().optional(),
});
export type Usage = z.infer<typeof Usage>;

/** Keyed by `provider/model`. */
export const UsageByModel = z.record(z.string(), Usage);
export type UsageByModel = z.infer<typeof UsageByModel>;

/** Opaque to us. A provider wants it back with the block that it signed. */
const signature = z.string().optional();

/** The one key of a tool call whose arguments were not JSON. Running it with `{}` could do what nobody asked for. */
export const UNPARSED_ARGUMENTS = "_unparsed";

export const ToolCall = z.object({
  type: z.literal("toolCall"),
  id: z.string(),
  name: z.string(),
  arguments: z.record(z.string(), z.unknown()),
  signature,
});
export type ToolCall = z.infer<typeof ToolCall>;

export const Block = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string(), signature }),
  z.object({ type: z.literal("thinking"), thinking: z.string(), signature, redacted: z.boolean().optional() }),
  ToolCall,
]);
export type Block = z.infer<typeof Block>;

export const UserMessage = z.object({
  role: z.literal("user"),
  /** Only a `message` is a person's words. A `prompt` and a `summary` come from the runtime. */
  kind: z.enum(["message", "task", "announce", "prompt", "summary"]),
  content: z.string(),
  /** The run that an announce is about. */
  runId: z.string().optional(),
  childSessionKey: z.string().optional(),
  timestamp: z.number(),
});
export type UserMessage = z.infer<typeof UserMessage>;

export const AssistantMessage = z.object({
  role: z.literal("assistant"),
  content: z.array(Block),
  /** `provider/model`, or `runner`. */
  model: z.string(),
  usage: Usage,
  stopReason: z.enum(["stop", "length", "toolUse"]),
  durationMs: z.number(),
  timestamp: z.number(),
});
export type AssistantMessage = z.infer<typeof AssistantMessage>;

export const ToolResultMessage = z.object({
  role: z.literal("toolResult"),
  toolCallId: z.string(),
  toolName: z.string(),
  content: z.string(),
  isError: z.boolean(),
  durationMs: z.number(),
  timestamp: z.number(),
});
export type ToolResultMessage = z.infer<typeof ToolResultMessage>;

export const Message = z.discriminatedUnion("role", [UserMessage, AssistantMessage, ToolResultMessage]);
export type Message = z.infer<typeof Message>;

/** A whole session, as it is read back and as it is archived. */
export const Transcript = z.object({
  v: z.literal(1),
  sessionKey: z.string(),
  sessionId: z.string(),
  /** The sessions above this one, root first. */
  ancestors: z.array(z.string()),
  createdAt: z.number(),
  archivedAt: z.number().optional(),
  messages: z.array(Message),
});
export type Transcript = z.infer<typeof Transcript>;

/** What a reader would call the message's text: no thinking and no tool calls. */
export function textOf(message: Message): string {
  if (message.role !== "assistant") return message.content;
  return message.content.map((block) => (block.type === "text" ? block.text : "")).join("");
}

export function toolCallsOf(message: AssistantMessage): ToolCall[] {
  return message.content.filter((block) => block.type === "toolCall");
}
