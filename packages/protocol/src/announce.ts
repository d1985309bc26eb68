import { z } from "zod";
import { Route, RunStatus, Subtree, Totals } from "./run.ts";
import { UsageByModel } from "./transcript.ts";

export const ANNOUNCE_SKIP = "ANNOUNCE_SKIP";
export const NO_REPLY = "NO_REPLY";

const metadata = z.record(z.string(), z.unknown());

/** The one record of how a run ended. Times are milliseconds since the epoch. */
export const Announce = z.object({
  v: z.literal(1),
  runId: z.string(),
  parentRunId: z.string().optional(),
  childSessionKey: z.string(),
  requesterSessionKey: z.string(),
  rootSessionKey: z.string(),
  agentId: z.string(),
  label: z.string(),
  depth: z.number(),
  status: RunStatus,
  result: z.string(),
  output: z.string(),
  notes: z.string(),
  skipped: z.boolean(),
  stopped: z.boolean(),
  route: Route.nullable(),
  metadata,
  /** Equal to `endedAt` for a run that never started. */
  startedAt: z.number(),
  endedAt: z.number(),
  text: z.string(),
  /** Only `subtree` counts descendants, so the other figures can be summed over announces. */
  stats: Totals.extend({
    runtimeMs: z.number(),
    byModel: UsageByModel,
    subtree: Subtree,
    sessionId: z.string(),
    transcriptPath: z.string(),
  }),
});
export type Announce = z.infer<typeof Announce>;

/** What one turn of a root session spent. With the announces, these make a complete bill. */
export const TurnUsage = Totals.extend({
  v: z.literal(1),
  turnId: z.string(),
  sessionKey: z.string(),
  agentId: z.string(),
  metadata,
  endedAt: z.number(),
  byModel: UsageByModel,
});
export type TurnUsage = z.infer<typeof TurnUsage>;
