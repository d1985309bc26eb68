import { z } from "zod";
import { LIMITS } from "./limits.ts";
import { UsageByModel } from "./transcript.ts";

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

const Notify = z.enum(["turn", "post", "none"]);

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

export const ModelChoice = z.object({ primary: z.string(), fallbacks: z.array(z.string()) });
export type ModelChoice = z.infer<typeof ModelChoice>;

export const Supervision = z.object({
  maxRestarts: z.number(),
  onFailure: z.enum(["continue", "stop-siblings", "escalate"]),
});
export type Supervision = z.infer<typeof Supervision>;

export const RunLimits = z.object({
  timeoutMs: z.number(),
  queueTimeoutMs: z.number(),
  maxSteps: z.number(),
  maxResumes: z.number(),
  maxDescendants: z.number(),
  maxTokens: z.number().optional(),
  maxCostUsd: z.number().optional(),
});
export type RunLimits = z.infer<typeof RunLimits>;

/** A session above a run, with the child of that session through which the run descends. */
const Ancestor = z.object({ key: z.string(), branch: z.string() });

/** What caps the spending of a subtree: this run, one above it, or the root with an `origin` for `runId`. */
const Ledger = z.object({ key: z.string(), runId: z.string(), capsCost: z.boolean() });

/** The spawn record. Everything about a run is decided at spawn, so that any node can carry it out. */
export const RunSpec = z.object({
  runId: z.string(),
  sessionKey: z.string(),
  sessionId: z.string(),
  /** Root first, requester last. Its length is the run's depth. */
  ancestors: z.array(Ancestor).min(1),
  ledgers: z.array(Ledger),
  /** The root session's turn whose model spawned this run or its first ancestor. Absent for a spawn from outside. */
  rootTurnId: z.string().optional(),
  /** For a run that a root's model started: names the message whose caps it shares. */
  origin: z.string().optional(),
  task: z.string(),
  label: z.string(),
  /** Absent for an agent that a runner stands in for. */
  model: ModelChoice.optional(),
  thinking: Thinking.optional(),
  maxDepth: z.number(),
  limits: RunLimits,
  supervision: Supervision,
  announceStep: z.boolean(),
  notify: Notify,
  cleanup: z.enum(["keep", "delete"]),
  archiveAfterMs: z.number(),
  route: Route.optional(),
  metadata: z.record(z.string(), z.unknown()).optional(),
  createdAt: z.number(),
});
export type RunSpec = z.infer<typeof RunSpec>;

export const Steer = z.object({ id: z.string(), text: z.string() });
export type Steer = z.infer<typeof Steer>;

/**
 * All that a parent wants of a child. Create, restart, steer and stop each send the whole of it,
 * so they may arrive repeated and in any order.
 */
export const Assignment = z.object({
  spec: RunSpec,
  /** Counts the child session's starts: each restart and each new run adds one. */
  generation: z.number(),
  notBefore: z.number().optional(),
  steers: z.array(Steer),
  stoppedBy: z.string().optional(),
  /** The parent has lost a log entry, which may have held the child's report. The child starts nothing, and reports again. */
  again: z.boolean().optional(),
});
export type Assignment = z.infer<typeof Assignment>;

export const RunStatus = z.enum(["success", "error", "timeout", "unknown"]);
export type RunStatus = z.infer<typeof RunStatus>;

export const RunState = z.enum(["queued", "running", "waiting", "ended"]);
export type RunState = z.infer<typeof RunState>;

/** `inputTokens` includes cached tokens. */
export const Totals = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  totalTokens: z.number(),
  costUsd: z.number().optional(),
  /** Some of the tokens were worked out from the text, because a server did not report them. */
  estimated: z.boolean().optional(),
});
export type Totals = z.infer<typeof Totals>;

/** A run together with its descendants. */
export const Subtree = Totals.extend({ runs: z.number() });
export type Subtree = z.infer<typeof Subtree>;

export const Outcome = z.object({
  status: RunStatus,
  /** Why it did not succeed. Only a `failure` is ever restarted. */
  cause: z.enum(["failure", "limit", "stop"]).optional(),
  /** The announce step's reply. */
  result: z.string().optional(),
  notes: z.array(z.string()),
});
export type Outcome = z.infer<typeof Outcome>;

/** What an ended child tells its parent. */
export const Report = z.object({
  runId: z.string(),
  generation: z.number(),
  outcome: Outcome,
  output: z.string(),
  /** The entry of the child's log that has `output` as its reply. */
  outputAt: z.number().optional(),
  /** The steers that reached the run. The parent starts a new run for the rest. */
  heard: z.array(z.string()),
  startedAt: z.number().optional(),
  endedAt: z.number(),
  node: z.string().optional(),
  byModel: UsageByModel,
  subtree: Subtree,
  transcriptPath: z.string(),
  /** It answers an assignment with `again`, so the parent may have acted on it before. */
  again: z.boolean().optional(),
});
export type Report = z.infer<typeof Report>;
