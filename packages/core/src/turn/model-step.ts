import { agentOf } from "../policy/spawn.ts";
import type { RunningSession } from "../session/state.ts";
import { callModel } from "./call-model.ts";
import { compact, isNearlyFull } from "./compaction.ts";
import type { Equipment } from "./equipment.ts";
import { LimitReached } from "./limit-reached.ts";
import type { Turn } from "./turn.ts";

/** Checks the limits, makes room in the context if need be, and commits one reply. */
export async function modelStep(turn: Turn, before: RunningSession, equipment: Equipment): Promise<void> {
  const { settings } = turn.host;
  const { run } = before;
  const steps = run?.steps ?? before.turn.work.steps;
  const maxSteps =
    run?.spec.limits.maxSteps ?? agentOf(settings, before).subagents.maxSteps ?? settings.subagents.maxSteps;
  if (steps >= maxSteps) throw new LimitReached(`Hit maxSteps (${maxSteps} model calls).`);
  const exhausted = run?.spec.ledgers.length ? await turn.charge(run.spec) : undefined;
  if (exhausted) throw new LimitReached(exhausted);

  if (isNearlyFull(turn, before, equipment)) await compact(turn, before, equipment);
  for (let mayCompact = true, session = turn.session; session; mayCompact = false, session = turn.session) {
    const result = await callModel(turn, session, equipment, {
      purpose: run?.phase === "announcing" ? "announce" : "step",
      system: equipment.system,
      messages: session.context,
      tools: equipment.tools.specs,
    });
    if (result.type === "reply") return turn.commit({ type: "replied", message: result.message });
    if (result.reason === "overflow" && mayCompact && (await compact(turn, session, equipment))) continue;
    if (turn.mustHandOver && (result.reason === "aborted" || result.reason === "overflow")) return;
    return turn.commit({ type: "failed", cause: "failure", error: result.error });
  }
}
