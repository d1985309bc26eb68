import { type AssistantMessage, errorMessage, parseInput } from "@herdcall/protocol";
import { z } from "zod";
import { NO_USAGE } from "../common/usage.ts";
import type { Runner, RunnerContext } from "../ports/index.ts";
import type { Step } from "../session/decide/steps.ts";
import type { RunningSession } from "../session/state/session.ts";
import { RUNNER } from "../text/reply.ts";
import { checkResult } from "./check-result.ts";
import { Replay } from "./replay.ts";
import { runnerFiles } from "./runner-files.ts";
import { runnerSteps } from "./runner-steps.ts";
import { enforceBudget, usageReporter } from "./runner-usage.ts";
import type { Turn } from "./turn.ts";

/** Calls a user's own agent once, until it returns or can only wait. */
export async function callRunner(turn: Turn, session: RunningSession, runner: Runner): Promise<void> {
  if (!(await turn.maySpend())) return;
  await enforceBudget(turn, session);
  const replay = new Replay(turn, session.turn.work);
  const leftBehind = new AbortController();
  const context = contextFor(turn, session, replay, AbortSignal.any([turn.signal, leftBehind.signal]));
  let step: Step | undefined;
  try {
    step = await turn.call(() => replay.serve(replyOf(turn, runner, context)));
  } finally {
    if (step?.type !== "replied" || replay.isBusy) leftBehind.abort();
  }
  if (step?.type === "replied") step = { ...step, checked: await checkResult(session, step.message) };
  if (step) await turn.commit(step);
}

function contextFor(turn: Turn, session: RunningSession, replay: Replay, signal: AbortSignal): RunnerContext {
  const { run, context: messages } = session;
  const { inputs, checkpoint } = session.turn.work;
  const steps = runnerSteps(turn, replay);
  return {
    ...turn.callContext(session),
    ...steps,
    signal,
    task: inputs.map(({ message }) => (run && message.kind === "task" ? run.spec.task : message.content)).join("\n\n"),
    attachments: inputs.flatMap(({ message }) => message.files ?? []),
    outputSchema: run?.spec.outputSchema,
    messages,
    files: runnerFiles(turn, session, replay, steps.step),
    checkpoint,
    emitText: turn.emitText,
    reportUsage: usageReporter(turn, session, replay),
    async saveCheckpoint(value) {
      // The copy is what another node would read back, and is safe from later changes to the original.
      const data: unknown = JSON.parse(JSON.stringify(value ?? null));
      await replay.begin(() => turn.commit({ type: "checkpointed", data }));
      signal.throwIfAborted();
    },
  };
}

async function replyOf({ host: { clock } }: Turn, runner: Runner, context: RunnerContext): Promise<Step> {
  const began = clock.now();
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
}
