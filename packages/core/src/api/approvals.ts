import {
  type Approval,
  type ApprovalEvent,
  type ClosedApproval,
  Decision,
  describeOutcome,
  HerdcallError,
  logIdIn,
  parseInput,
  RunId,
  type SessionKey,
} from "@herdcall/protocol";
import { assertUpgraded } from "../common/upgraded.ts";
import { Bell } from "../common/waiting.ts";
import type { Store, System } from "../ports/index.ts";
import type { Router } from "./router.ts";
import type { ApprovalFilter } from "./sessions.ts";

/** How long a decision waits for the list to show it. */
const LIST_LAG_MS = 2000;
/** Live notices can be lost, so a follower also reads the list this often. */
const READ_AGAIN_MS = 30_000;

type Ports = Pick<Store, "approvals" | "journal" | "values"> & Pick<System, "clock">;

function matches(approval: Approval, { sessionKey }: ApprovalFilter): boolean {
  return sessionKey === undefined || approval.sessionKey === sessionKey || approval.rootSessionKey === sessionKey;
}

export async function listApprovals({ approvals, clock }: Ports, filter: ApprovalFilter): Promise<Approval[]> {
  const open: Approval[] = [];
  for await (const approval of approvals.list()) {
    if (matches(approval, filter) && approval.expiresAt > clock.now()) open.push(approval);
  }
  return open;
}

export async function* followApprovals(
  ports: Ports,
  filter: ApprovalFilter,
  signal?: AbortSignal,
): AsyncGenerator<ApprovalEvent> {
  const { approvals, clock } = ports;
  const bell = new Bell(clock);
  const unread: ApprovalEvent[] = [];
  const shown = new Set<string>();
  const stopWatching = approvals.watch((event) => {
    if (event.type === "closed" || matches(event.approval, filter)) unread.push(event);
    bell.ring();
  });
  /** What the list says that this follower has yet to tell. */
  async function missed(): Promise<ApprovalEvent[]> {
    const open = await listApprovals(ports, filter);
    const events = open.map((approval): ApprovalEvent => ({ type: "requested", approval }));
    for (const approvalId of shown.difference(new Set(open.map((approval) => approval.approvalId)))) {
      events.push({ type: "closed", approvalId, outcome: (await approvals.outcomeOf(approvalId)) ?? "expired" });
    }
    return events;
  }
  try {
    for (let readAt = clock.now(); !signal?.aborted; await bell.wait(readAt - clock.now(), signal)) {
      const isDue = clock.now() >= readAt;
      const events = isDue ? await missed() : [];
      if (isDue) readAt = clock.now() + READ_AGAIN_MS;
      for (const event of events.concat(unread.splice(0))) {
        if (signal?.aborted) return;
        const approvalId = event.type === "closed" ? event.approvalId : event.approval.approvalId;
        // The list and the notices overlap, and each change is told once.
        if (shown.has(approvalId) !== (event.type === "closed")) continue;
        if (!shown.delete(approvalId)) shown.add(approvalId);
        yield event;
      }
    }
  } finally {
    stopWatching();
  }
}

/** The session that asked, if its log is still there. */
async function sessionOf({ journal }: Ports, approvalId: string): Promise<SessionKey | undefined> {
  return RunId.safeParse(approvalId).success ? journal.keyOf(logIdIn(approvalId)) : undefined;
}

export async function findApproval(ports: Ports, router: Router, approvalId: string): Promise<Approval | undefined> {
  const key = await sessionOf(ports, approvalId);
  return key === undefined ? undefined : (await router.send(key, { type: "approval", approvalId })).approval;
}

export async function decide(
  ports: Ports,
  router: Router,
  approvalId: string,
  given: Decision,
): Promise<ClosedApproval> {
  const { approvals, clock } = ports;
  const decision = parseInput(Decision, given, "decision");
  if (!RunId.safeParse(approvalId).success) throw unknownApproval(approvalId);
  const explain = async (error: unknown): Promise<never> => {
    // The decision is valid, so this came from a node that knows of none.
    if (error instanceof HerdcallError && error.code === "invalid") await assertUpgraded(ports, "Approvals");
    throw error;
  };
  const bell = new Bell(clock);
  const stopWatching = approvals.watch(
    (event) => event.type === "closed" && event.approvalId === approvalId && bell.ring(),
  );
  try {
    const key = await sessionOf(ports, approvalId);
    const { closed } = key ? await router.send(key, { type: "decide", approvalId, decision }).catch(explain) : {};
    // The list remembers an outcome for longer than a busy or archived session does.
    const listed = await approvals.outcomeOf(approvalId);
    const standing = closed ?? (listed && { approvalId, outcome: listed });
    if (!standing) throw unknownApproval(approvalId);
    if (standing.outcome !== (decision.approve ? "approved" : "denied")) {
      throw new HerdcallError(
        "conflict",
        `This approval is closed, and nothing was changed. ${describeOutcome(standing)}`,
      );
    }
    if (!listed) await bell.wait(LIST_LAG_MS);
    return standing;
  } finally {
    stopWatching();
  }
}

export function unknownApproval(approvalId: string): HerdcallError {
  return new HerdcallError(
    "not_found",
    `There is no approval ${JSON.stringify(approvalId.slice(0, 64))}. \`herdcall approvals\` lists those that are open.`,
  );
}
