import { formatDuration } from "@herdcall/core";
import { type Approval, type ApprovalEvent, type Decision, describeOutcome } from "@herdcall/protocol";
import { describeApproval, osUser } from "../common/approvals.ts";
import { joinCluster, using } from "../common/cluster.ts";
import { type JsonFlag, type TenantFlags, tenantSuffix } from "../common/flags.ts";
import { describeSession, note, oneLine, print, printJson, toJsonLine, write } from "../common/output.ts";
import { interrupted } from "../common/process.ts";

interface ListFlags extends TenantFlags, JsonFlag {
  readonly session?: string;
  readonly follow?: boolean;
}

export async function list(flags: ListFlags): Promise<void> {
  await using(await joinCluster(flags), async ({ sessions, backend }) => {
    const filter = { sessionKey: flags.session };
    if (flags.follow) {
      const events = sessions.approvalEvents({ ...filter, signal: interrupted() });
      note(`Following approvals in ${backend.namespace}.`);
      for await (const event of events) await write(flags.json ? toJsonLine(event) : `${describeEvent(event)}\n\n`);
      return;
    }
    const approvals = await sessions.approvals(filter);
    if (flags.json) return printJson({ approvals });
    if (approvals.length === 0) return print("Nothing waits for approval.");
    await write(`${approvals.map(describeOpen).join("\n\n")}\n`);
    note(`Decide with: herdcall approvals approve|deny <id> [--reason <text>]${tenantSuffix(flags)}`);
  });
}

export async function decide(
  approvalId: string,
  approve: boolean,
  flags: TenantFlags & JsonFlag & Omit<Decision, "approve">,
): Promise<void> {
  await using(await joinCluster(flags), async ({ sessions }) => {
    const closed = await sessions.decide(approvalId, { approve, by: flags.by ?? osUser(), reason: flags.reason });
    if (flags.json) printJson(closed);
    else print(describeOutcome(closed));
  });
}

function describeOpen(approval: Approval): string {
  const { rootSessionKey, tenant, requestedAt, expiresAt } = approval;
  const times = `asked ${formatDuration(Date.now() - requestedAt)} ago · expires ${new Date(expiresAt).toISOString()}`;
  return `${describeApproval(approval)}\n${describeSession(oneLine(rootSessionKey), tenant)} · ${times}`;
}

function describeEvent(event: ApprovalEvent): string {
  return event.type === "requested" ? describeOpen(event.approval) : `${event.approvalId} · ${event.outcome}`;
}
