import type { Outcome, Supervision } from "@herdcall/protocol";

export type Verdict = "restart" | Supervision["onFailure"];

/** What a parent does about a child's outcome. */
export function supervise(policy: Supervision, outcome: Outcome, restarts: number): Verdict {
  if (outcome.status === "success" || outcome.cause === "stop") return "continue";
  return outcome.cause === "failure" && restarts < policy.maxRestarts ? "restart" : policy.onFailure;
}
