import { z } from "zod";
import { Attachments } from "./files.ts";
import { LIMITS } from "./limits.ts";

export const Text = z.string().max(LIMITS.textChars).regex(/\S/, "must not be blank");

const routeField = z.string().min(1).max(LIMITS.routeFieldChars);
/** Chat services number their chats and topics. */
const routeId = z.union([routeField, z.number().int().transform(String)]);

/** Where in a chat service a reply or announce goes. */
export const Route = z.object({
  channel: z.string().regex(/^[a-z][a-z0-9_-]{0,31}$/, "must be a channel name such as slack or webhook"),
  accountId: routeField.optional(),
  to: routeId,
  threadId: routeId.optional(),
});
export type Route = z.infer<typeof Route>;

function jsonBytes(value: unknown): number {
  try {
    return Buffer.byteLength(JSON.stringify(value));
  } catch {
    // Circular, nested past the stack, or holding a BigInt.
    return Infinity;
  }
}

export const Metadata = z.record(z.string(), z.unknown()).refine((value) => jsonBytes(value) <= LIMITS.metadataBytes, {
  message: `must be at most ${LIMITS.metadataBytes} bytes of JSON`,
});
export type Metadata = z.infer<typeof Metadata>;

export const OutputSchema = z
  .record(z.string(), z.unknown())
  .refine((value) => jsonBytes(value) <= LIMITS.outputSchemaBytes, {
    message: `must be at most ${LIMITS.outputSchemaBytes} bytes of JSON`,
  });
export type OutputSchema = z.infer<typeof OutputSchema>;

export const Thinking = z.enum(["off", "minimal", "low", "medium", "high", "xhigh"]);
export type Thinking = z.infer<typeof Thinking>;

const THINKING_ALIASES: Record<Thinking, string[]> = {
  off: [],
  minimal: ["min", "think"],
  low: ["on", "enable", "enabled", "thinkhard"],
  medium: ["mid", "med", "harder", "thinkharder", "adaptive"],
  high: ["max", "ultra", "ultrathink", "highest", "thinkhardest"],
  xhigh: ["extrahigh"],
};

/** Reads a level as people write it, OpenClaw's aliases included. */
export function parseThinking(text: string): Thinking | undefined {
  const word = text.toLowerCase().replaceAll(/[\s_-]/g, "");
  return Thinking.options.find((level) => level === word || THINKING_ALIASES[level].includes(word));
}

export const Notify = z.enum(["turn", "post", "none"]);

export const TEN_YEARS_SECONDS = 10 * 365 * 86_400;
const timeoutSeconds = z.number().min(0).max(TEN_YEARS_SECONDS);

export const SpawnParams = z.strictObject({
  task: Text.describe("What to do. The sub-agent sees nothing else of this conversation."),
  label: z.string().max(LIMITS.labelChars).optional().describe("Short display name"),
  agentId: z.string().max(64).optional().describe("Run as another agent"),
  model: z.string().max(256).optional().describe("provider/model, or an alias"),
  thinking: z.string().max(32).optional().describe(Thinking.options.join(", ")),
  runTimeoutSeconds: timeoutSeconds.optional().describe("0 is no limit"),
  timeoutSeconds: timeoutSeconds.optional().describe("OpenClaw's other name for runTimeoutSeconds"),
  cleanup: z.enum(["keep", "delete"]).optional().describe("delete archives the session straight after its announce"),
  notify: Notify.optional().describe("turn: you answer the result. post: it goes to the chat. none: recorded only"),
  announceStep: z.boolean().optional().describe("false makes the final reply the result"),
  outputSchema: OutputSchema.optional().describe("JSON Schema that the result must fit"),
  attachments: Attachments.optional().describe("Ids of files to give it"),
  maxTokens: z.number().int().positive().optional().describe("Token cap for the run and its subtree"),
  maxCostUsd: z.number().positive().optional().describe("Cost cap for the run and its subtree"),
  metadata: Metadata.optional().describe("Inherited by descendants and carried by tools and announces"),
});
export type SpawnParams = z.infer<typeof SpawnParams>;

export const SpawnResult = z.discriminatedUnion("status", [
  z.object({
    status: z.literal("accepted"),
    runId: z.string(),
    childSessionKey: z.string(),
    warning: z.string().optional(),
  }),
  z.object({ status: z.literal("forbidden"), error: z.string() }),
  z.object({ status: z.literal("error"), error: z.string() }),
]);
export type SpawnResult = z.infer<typeof SpawnResult>;

export const RunStatus = z.enum(["success", "error", "timeout", "unknown"]);
export type RunStatus = z.infer<typeof RunStatus>;
