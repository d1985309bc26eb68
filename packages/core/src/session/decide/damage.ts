import { isSubagentKey } from "@herdcall/protocol";
import { archiveDue } from "./deletion.ts";
import type { Draft } from "./draft.ts";
import { halt, sendAssignment } from "./ending.ts";
import { resendPosts } from "./outbox.ts";
import { reportOf, UNREADABLE } from "./report.ts";
import { giveUp } from "./steps.ts";

/**
 * The one rule for a session whose log has an unreadable entry. Its own work is set aside: the turn ends, which frees
 * its slot, and its run ends as `unknown`. And since the entry's effects may never have happened, all that the state
 * still calls for is ordered again.
 */
export function setAside(draft: Draft): void {
  const report = reportOf(draft.session, draft.env);
  if (report) draft.order(report);
  giveUp(draft, UNREADABLE);
  // An entry of format 1 has no outline, so a sub-agent can lose all record of its run. It must not go on as a root.
  if (isSubagentKey(draft.session.key) && !draft.session.run) halt(draft, UNREADABLE, "the loss of its parent's run");
  for (const { spec } of draft.session.children.active) sendAssignment(draft, spec.runId, { again: true });
  for (const { approvalId, outcome } of draft.session.closedApprovals)
    draft.order({ type: "approval", approvalId, outcome });
  resendPosts(draft);
  archiveDue(draft, draft.env.now);
  draft.emit({ type: "setAside", revisions: [...draft.session.damaged] });
}
