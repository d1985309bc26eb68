import { z } from "zod";
import { FileRef } from "./files.ts";
import { LIMITS } from "./limits.ts";
import { Metadata, RunStatus, SpawnParams, Text } from "./spawn.ts";

/** An item's result goes to whoever reads the batch's items, so it notifies nobody. */
export const ItemParams = SpawnParams.omit({ notify: true });
export type ItemParams = z.infer<typeof ItemParams>;

export const BatchOptions = z.strictObject({
  defaults: ItemParams.omit({ task: true })
    .optional()
    .describe("Spawn parameters for every task that does not set its own"),
  concurrency: z
    .int()
    .min(1)
    .max(LIMITS.batchConcurrency)
    .optional()
    .describe("How many items are queued or running at once. Default: the lane's quota"),
  until: z.int().min(1).optional().describe("Succeed once this many items have, and stop the rest"),
  label: SpawnParams.shape.label,
  maxTokens: SpawnParams.shape.maxTokens.describe("Token cap for the whole batch"),
  maxCostUsd: SpawnParams.shape.maxCostUsd.describe("Cost cap for the whole batch"),
  metadata: Metadata.optional().describe("Carried by the batch's announce, and inherited by its items"),
});
export type BatchOptions = z.infer<typeof BatchOptions>;

export const BatchParams = BatchOptions.extend({
  tasks: z
    .array(z.union([Text, ItemParams]))
    .min(1)
    .max(LIMITS.batchItems),
});
export type BatchParams = z.infer<typeof BatchParams>;

/** A task with its index among those that the user gave. A retry keeps the indexes, so they may have gaps. */
export const IndexedTask = z.object({ index: z.number(), params: ItemParams });
export type IndexedTask = z.infer<typeof IndexedTask>;

/** A file that holds `count` indexed tasks as JSON. With `namesFiles`, some of them have attachments. */
export const TaskPage = FileRef.extend({ count: z.number(), namesFiles: z.boolean().optional() });
export type TaskPage = z.infer<typeof TaskPage>;

/** A batch as it is stored. Its tasks are in pages, so that no log entry or state ever holds them all. */
export const BatchPlan = z.object({
  options: BatchOptions,
  concurrency: z.number(),
  total: z.number(),
  pages: z.array(TaskPage),
});
export type BatchPlan = z.infer<typeof BatchPlan>;

export const BatchAccepted = z.object({
  runId: z.string(),
  childSessionKey: z.string(),
  total: z.number(),
  warning: z.string().optional(),
});
export type BatchAccepted = z.infer<typeof BatchAccepted>;

/** Once a batch has ended, `stopped` includes the items that never began, so the three add up to `total`. */
export const BatchCounts = z.object({
  total: z.number(),
  succeeded: z.number(),
  failed: z.number(),
  stopped: z.number(),
});
export type BatchCounts = z.infer<typeof BatchCounts>;

export const EndedItem = z.object({ index: z.number(), runId: z.string(), sessionKey: z.string(), status: RunStatus });
export type EndedItem = z.infer<typeof EndedItem>;

export const BatchItem = z.object({
  index: z.number(),
  runId: z.string(),
  status: RunStatus,
  result: z.string(),
  data: z.unknown().optional(),
  /** Why it did not succeed, or anything else worth knowing. */
  notes: z.string().optional(),
  files: z.array(FileRef).optional(),
});
export type BatchItem = z.infer<typeof BatchItem>;

/** Items in order of ending. With `done`, the batch has ended and there are no more. */
export const ItemPage = z.object({ items: z.array(BatchItem), cursor: z.string(), done: z.boolean() });
export type ItemPage = z.infer<typeof ItemPage>;
