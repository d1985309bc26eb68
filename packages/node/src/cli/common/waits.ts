import type { RunProgress } from "@herdcall/protocol";
import { oneLine } from "./output.ts";

/** Room for a provider's whole error, which comes last and holds the remedy. */
const REASON_CHARS = 600;

export function describeReason(reason: string): string {
  return oneLine(reason, REASON_CHARS);
}

/** Takes a run's progress each time that it is polled, and gives a reason for waiting once, when it is worth a line. */
export function lastingReasons(): (progress: Pick<RunProgress, "waitingFor" | "reason">) => string | undefined {
  let previous: string | undefined;
  let given: string | undefined;
  return ({ waitingFor, reason }) => {
    // Every turn queues for a moment, so that counts only if it is still so at the next poll.
    const lasts = waitingFor === undefined ? reason === previous : waitingFor === "provider" || waitingFor === "time";
    previous = reason;
    if (!reason || !lasts || reason === given) return undefined;
    given = reason;
    return describeReason(reason);
  };
}
