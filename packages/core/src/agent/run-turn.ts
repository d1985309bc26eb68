import { errorMessage, HerdcallError } from "@herdcall/protocol";
import { callRunner } from "./call-runner.ts";
import { type Equipment, equip } from "./equipment.ts";
import { LimitReached } from "./limit-reached.ts";
import { modelStep } from "./model-step.ts";
import { toolStep } from "./tool-step.ts";
import type { Turn } from "./turn.ts";

/**
 * The agent loop. It keeps nothing between steps: each is read off the committed state and ends in a commit,
 * so a turn that resumes on another node is just this loop again.
 */
export async function runTurn(turn: Turn): Promise<void> {
  const runner = turn.host.runners.get(turn.agentId);
  let equipment: Equipment | undefined;
  for (let session = turn.session; session; session = turn.session) {
    const call = session.turn.work.calls[0];
    try {
      if (turn.mustHandOver) await turn.commit(turn.release);
      else if (runner) await callRunner(turn, session, runner);
      else if (!equipment) equipment = await equip(turn, session);
      else if (call) await toolStep(turn, session, equipment, call);
      else await modelStep(turn, session, equipment);
    } catch (err) {
      // An outage is not the run's failure: the turn goes back to the queue.
      if (err instanceof HerdcallError && err.retryable) {
        await turn.commit({ type: "released" });
        throw err;
      }
      const fields = { sessionKey: session.key, runId: session.run?.spec.runId, err };
      const cause = err instanceof LimitReached ? "limit" : "failure";
      if (cause === "failure" && !(err instanceof HerdcallError)) turn.host.log.error(fields, "a turn failed");
      await turn.commit({ type: "failed", cause, error: errorMessage(err) });
    }
  }
}
