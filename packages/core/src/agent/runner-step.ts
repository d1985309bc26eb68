import { type AssistantMessage, errorMessage, parseInput } from "@herdcall/protocol";
import { z } from "zod";
import { NO_USAGE } from "../common/usage.ts";
import type { Runner, RunnerContext } from "../ports/index.ts";
import type { Step } from "../session/decide/steps.ts";
import type { RunningSession } from "../session/state/session.ts";
import { RUNNER } from "../text/reply.ts";
import { LimitReached } from "./limit-reached.ts";
import type { Turn } from "./turn.ts";

const amount = z.number().nonnegative();
const tokens = amount.default(0);
const ReportedUsage = z.object({
  input: tokens,
  output: tokens,
  cacheRead: tokens,
  cacheWrite: tokens,
  costUsd: amount.optional(),
});

/** Runs a user's own agent as the turn's one step. */
export async function runnerStep(turn: Turn, session: RunningSession, runner: Runner): Promise<void> {
  const { clock } = turn.host;
  const { run, context: messages } = session;
  const { inputs, checkpoint } = session.turn.work;
  const enforceBudget = async (usage = NO_USAGE): Promise<void> => {
    const { exhausted } = await turn.charge(session, usage);
    if (!exhausted) return;
    // Committed here, so that the run ends even if the runner swallows the error.
    await turn.commit({ type: "failed", cause: "limit", error: exhausted });
    throw new LimitReached(exhausted);
  };
  const context: RunnerContext = {
    ...turn.callContext(session),
    task: inputs.map(({ message }) => (run && message.kind === "task" ? run.spec.task : message.content)).join("\n\n"),
    messages,
    checkpoint,
    emitText: turn.emitText,
    async saveCheckpoint(data) {
      // The copy is what another node would read back, and is safe from later changes to the original.
      await turn.commit({ type: "checkpointed", data: JSON.parse(JSON.stringify(data ?? null)) });
      turn.signal.throwIfAborted();
    },
    async reportUsage(model, reported) {
      const usage = parseInput(ReportedUsage, reported, "usage");
      await turn.commit({ type: "spent", model, usage });
      await enforceBudget(usage);
    },
  };

  await enforceBudget();
  const began = clock.now();
  const step = await turn.call(async (): Promise<Step> => {
    try {
      const text = parseInput(z.string(), await runner(context), "reply from the runner");
      const timestamp = clock.now();
      const message: AssistantMessage = {
        role: "assistant",
        content: [{ type: "text", text }],
        model: RUNNER,
        usage: NO_USAGE,
        stopReason: "stop",
        durationMs: timestamp - began,
        timestamp,
      };
      return { type: "replied", message };
    } catch (error) {
      return { type: "failed", cause: "failure", error: errorMessage(error) };
    }
  });
  if (step) await turn.commit(step);
}
