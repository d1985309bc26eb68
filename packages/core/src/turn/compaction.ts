import { type Message, textOf, toolCallsOf } from "@herdcall/protocol";
import { estimateTokens } from "../session/estimate.ts";
import type { RunningSession } from "../session/state.ts";
import { DEFAULT_CONTEXT_WINDOW } from "../settings.ts";
import { clip } from "../text/format.ts";
import { SUMMARY_INSTRUCTIONS, userMessage } from "../text/prompts.ts";
import { callModel } from "./call-model.ts";
import type { Equipment } from "./equipment.ts";
import { LimitReached } from "./limit-reached.ts";
import type { Turn } from "./turn.ts";

/** Shares of the context window: when to compact, how much to keep as it is, and the most for the newest step. */
const FULL = 0.75;
const TAIL = 0.25;
const NEWEST = 0.6;
/** Cautious, as the text to summarise must fit whatever its language. */
const SUMMARY_INPUT_CHARS_PER_TOKEN = 2.5;
const TASK_CHARS = 4000;

function windowOf(turn: Turn, { models: [model] }: Equipment): number {
  return (model && turn.host.settings.findModel(model)?.contextWindow) || DEFAULT_CONTEXT_WINDOW;
}

export function isNearlyFull(turn: Turn, session: RunningSession, equipment: Equipment): boolean {
  return session.contextTokens > FULL * windowOf(turn, equipment);
}

/** The index from which messages stay as they are. It never parts a tool call from its results. */
function tailStart(context: readonly Message[], windowTokens: number): number {
  let start = context.length;
  let tokens = 0;
  for (const [i, message] of [...context.entries()].toReversed()) {
    tokens += estimateTokens([message]);
    if (message.role === "toolResult") continue;
    if (tokens > (start === context.length ? NEWEST : TAIL) * windowTokens) break;
    start = i;
  }
  return start;
}

/** Replaces the older part of the context with a summary. Returns whether it did. */
export async function compact(turn: Turn, session: RunningSession, equipment: Equipment): Promise<boolean> {
  const { context, run } = session;
  // When the provider counts more tokens than the estimate, it is the provider that is right.
  const estimated = estimateTokens(context);
  const windowTokens =
    Math.min(windowOf(turn, equipment), session.contextTokens / FULL) * (estimated / session.contextTokens);
  const older = context.slice(0, tailStart(context, windowTokens));
  if (older.every(({ role }) => role === "user") && older.length <= 1) return false;

  const text = render(older, windowTokens * SUMMARY_INPUT_CHARS_PER_TOKEN);
  const messages = [userMessage("prompt", text, turn.host.clock.now())];
  const result = await callModel(turn, session, equipment, {
    purpose: "summary",
    system: SUMMARY_INSTRUCTIONS,
    messages,
    tools: [],
  });
  if (result.type !== "reply") return false;

  const { model, usage, timestamp } = result.message;
  const task = run ? `[Subagent Task]: ${clip(run.spec.task, TASK_CHARS)}\n\n` : "";
  const summary = userMessage(
    "summary",
    `${task}[Summary of the earlier conversation]\n${textOf(result.message)}`,
    timestamp,
  );
  await Promise.all([
    turn.commit({ type: "spent", model, usage }),
    turn.commit({ type: "compacted", summary, keep: context.length - older.length }),
  ]);
  const exhausted = run && (await turn.charge(run.spec));
  if (exhausted) throw new LimitReached(exhausted);
  return true;
}

/** Fits messages into a size by cutting the longest ones. */
function render(messages: readonly Message[], maxChars: number): string {
  const lines = messages.map((message) => {
    const calls = message.role === "assistant" ? toolCallsOf(message) : [];
    return [
      `${message.role}: ${textOf(message)}`,
      ...calls.map((call) => `${call.name}(${JSON.stringify(call.arguments)})`),
    ].join("\n");
  });
  let left = maxChars;
  let perLine = Infinity;
  for (const [i, length] of lines
    .map((line) => line.length)
    .toSorted((a, b) => a - b)
    .entries()) {
    const share = Math.floor(left / (lines.length - i));
    if (length > share) {
      perLine = share;
      break;
    }
    left -= length;
  }
  return lines.map((line) => (line.length > perLine ? `${line.slice(0, perLine).toWellFormed()}…` : line)).join("\n");
}
