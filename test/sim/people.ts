import type { Sessions } from "@herdcall/core";
import { addressOf, type Approval, HerdcallError } from "@herdcall/protocol";
import type { Observations, SentDecision } from "../checker/index.ts";
import type { Caller } from "./caller.ts";
import type { World } from "./world.ts";

const LOOKS = 3;

/** Looks at the list of open approvals, and records what it showed. */
export async function listApprovals(
  sessions: Sessions,
  { approvalLists }: Pick<Observations, "approvalLists">,
  now: () => number,
): Promise<Approval[]> {
  const from = now();
  const approvals = await sessions.approvals();
  const listed = approvals.map(({ approvalId, sessionKey: key, tenant }) => ({
    approvalId,
    address: addressOf({ key, tenant }),
  }));
  approvalLists.push({ from, to: now(), approvals: listed });
  return approvals;
}

/** Sends a decision, and records its answer. Only a failure that may pass is thrown. */
export async function sendDecision(sessions: Sessions, decision: SentDecision): Promise<void> {
  const { approvalId, approve, by } = decision;
  try {
    decision.answer = (await sessions.decide(approvalId, { approve, by })).outcome;
  } catch (error) {
    if (!(error instanceof HerdcallError) || (error.code !== "conflict" && error.code !== "not_found")) throw error;
    decision.answer = error.code;
  }
}

/** People who approve, deny, repeat and contradict each other, race a stop, come too late, or never answer. */
export function answerApprovals(world: World, caller: Caller): void {
  const { dice, clock, seen, scenario } = world;
  const now = (): number => clock.now();

  async function find(approvalId: string): Promise<Approval | undefined> {
    for (let looks = 0; looks < LOOKS; looks++) {
      await world.sleep(dice.ms(dice.pick([100, 5000, 60_000])));
      const listed = await caller.call("list approvals", (sessions) => listApprovals(sessions, seen, now));
      const approval = listed?.find((each) => each.approvalId === approvalId);
      if (approval) return approval;
    }
    return undefined;
  }

  async function decide({ approvalId, arguments: shown }: Approval): Promise<void> {
    await world.sleep(dice.ms(dice.pick([10, 10, scenario.approvalTimeoutSeconds * 1500])));
    const decision = { approvalId, shown, approve: dice.chance(0.7), by: world.name("person") };
    seen.decisions.push(decision);
    const name = `${decision.by} ${decision.approve ? "approves" : "denies"} ${approvalId}`;
    await caller.call(name, (sessions) => sendDecision(sessions, decision));
  }

  async function stop({ sessionKey: key, tenant }: Approval): Promise<void> {
    await world.sleep(dice.ms(20));
    const [id, sentAt] = [world.name("c"), now()];
    const stopped = await caller.call(`${id} stop ${key}`, (sessions) => sessions.stop(key, { id }), tenant);
    if (stopped) seen.stops.push({ key: addressOf({ key, tenant }), target: "session", sentAt, acknowledgedAt: now() });
  }

  async function answer(approvalId: string): Promise<void> {
    const approval = await find(approvalId);
    if (!approval) return;
    const decisions = Array.from({ length: dice.pick([0, 1, 1, 1, 2, 3]) }, () => decide(approval));
    await Promise.all([...decisions, dice.chance(0.1) && stop(approval)]);
  }

  world.onWait = (wait) => {
    if (wait.for === "approval") world.attend("a decision", answer(wait.approvalId));
  };
}
