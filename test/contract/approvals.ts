import { randomBytes } from "node:crypto";
import { type Approval, type ApprovalEvent, makeRunId } from "@herdcall/protocol";
import { expect, onTestFinished, test } from "vitest";
import { LARGE_TEXT, rootKey, until } from "./fixtures.ts";
import type { Nodes } from "./worlds.ts";

export function approval(command = "ls", fields: Partial<Approval> = {}): Approval {
  const sessionKey = rootKey();
  return {
    approvalId: makeRunId(randomBytes(6).toString("hex"), sessionKey),
    sessionKey,
    rootSessionKey: sessionKey,
    agentId: "main",
    tool: "exec",
    arguments: { command },
    requestedAt: Date.now(),
    expiresAt: Date.now() + 600_000,
    metadata: {},
    ...fields,
  };
}

export function approvalsContract(nodes: Nodes) {
  const listed = async (...among: Approval[]) =>
    (await Array.fromAsync(nodes.b.approvals.list())).filter((one) =>
      among.some(({ approvalId }) => approvalId === one.approvalId),
    );

  test("approvals of any size or term are listed once, oldest first, until they are closed", async () => {
    const all = [approval(), approval(LARGE_TEXT), approval("later", { expiresAt: Number.MAX_SAFE_INTEGER })];
    for (const one of [...all, ...all.toReversed()]) await nodes.a.approvals.open(one);
    expect(await listed(...all)).toEqual(all);
    const outcomes = () => Promise.all(all.map(({ approvalId }) => nodes.b.approvals.outcomeOf(approvalId)));
    expect(await outcomes()).toEqual([undefined, undefined, undefined]);

    for (const { approvals } of [nodes.a, nodes.b]) {
      await approvals.close(all[0]!.approvalId, "approved");
      await approvals.close(all[1]!.approvalId, "denied");
    }
    expect(await listed(...all)).toEqual([all[2]]);
    expect(await outcomes()).toEqual(["approved", "denied", undefined]);
  });

  test("a closing keeps out a late request", async () => {
    const late = approval();
    await nodes.b.approvals.close(late.approvalId, "withdrawn");
    await nodes.a.approvals.open(late);
    expect(await listed(late)).toEqual([]);
    expect(await nodes.a.approvals.outcomeOf(late.approvalId)).toBe("withdrawn");
  });

  test("a watcher hears of requests of any size, and of their closing", async () => {
    const heard: ApprovalEvent[] = [];
    onTestFinished(nodes.b.approvals.watch((event) => heard.push(event)));
    // In a cluster, a subscription takes a moment to reach the other servers.
    await until(async () => {
      await nodes.a.approvals.close(approval().approvalId, "expired");
      expect(heard).not.toEqual([]);
    });
    for (const one of [approval(), approval(LARGE_TEXT)]) {
      await nodes.a.approvals.open(one);
      await until(() => expect(heard.at(-1)?.type).toBe("requested"));
      await nodes.a.approvals.close(one.approvalId, "denied");
      await until(() => expect(heard.at(-1)?.type).toBe("closed"));
      expect(heard.slice(-2)).toEqual([
        { type: "requested", approval: one },
        { type: "closed", approvalId: one.approvalId, outcome: "denied" },
      ]);
    }
  });
}
