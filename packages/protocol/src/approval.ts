import { z } from "zod";
import { LIMITS } from "./limits.ts";
import { Route } from "./spawn.ts";

/** A call, or a runner's question, that waits for a person's decision. */
export const Approval = z.object({
  approvalId: z.string(),
  /** Absent for a root's own turn. */
  runId: z.string().optional(),
  label: z.string().optional(),
  sessionKey: z.string(),
  rootSessionKey: z.string(),
  tenant: z.string().optional(),
  agentId: z.string(),
  /** The tool's name, or the id that a runner gave its question. */
  tool: z.string(),
  arguments: z.record(z.string(), z.unknown()),
  requestedAt: z.number(),
  /** From this time the answer is no. */
  expiresAt: z.number(),
  /** The chat that the request was posted to. */
  route: Route.optional(),
  metadata: z.record(z.string(), z.unknown()),
});
export type Approval = z.infer<typeof Approval>;

export const Decision = z.strictObject({
  approve: z.boolean(),
  by: z.string().max(LIMITS.labelChars).optional().describe("Who decided, for the transcript"),
  reason: z.string().max(LIMITS.reasonChars).optional().describe("The model is told the reason for a denial"),
});
export type Decision = z.infer<typeof Decision>;

/** `expired`: nobody decided in time. `withdrawn`: its turn ended first, as by a stop. */
export const ApprovalOutcome = z.enum(["approved", "denied", "expired", "withdrawn"]);
export type ApprovalOutcome = z.infer<typeof ApprovalOutcome>;

export const ClosedApproval = z.object({
  approvalId: z.string(),
  outcome: ApprovalOutcome,
  by: z.string().optional(),
  reason: z.string().optional(),
});
export type ClosedApproval = z.infer<typeof ClosedApproval>;

export const ApprovalEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("requested"), approval: Approval }),
  ClosedApproval.pick({ approvalId: true, outcome: true }).extend({ type: z.literal("closed") }),
]);
export type ApprovalEvent = z.infer<typeof ApprovalEvent>;

/** As in "Denied by ada: not on a Friday". */
export function describeOutcome({ outcome, by, reason }: Omit<ClosedApproval, "approvalId">): string {
  if (outcome === "expired") return "Denied, as nobody decided in time (approvalTimeoutSeconds).";
  if (outcome === "withdrawn") return "Withdrawn, as its work ended before anyone decided.";
  return `${outcome === "approved" ? "Approved" : "Denied"} by ${by || "a person"}${reason ? `: ${reason}` : "."}`;
}
