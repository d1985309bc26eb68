import { LIMITS } from "@herdcall/protocol";
import { estimateTokens } from "../session/state/estimate.ts";
import type { RunningSession } from "../session/state/session.ts";
import { estimatePrompt, type Failure } from "./call-model.ts";
import type { Equipment } from "./equipment.ts";
import { MIN_EXCERPT_CHARS } from "./excerpts.ts";
import type { Turn } from "./turn.ts";

/** The share of the window that a prompt may fill. The rest is for the reply. */
const PROMPT_SHARE = 0.75;
/** The share of the window that results may take at the start of a turn. Further ones wait for the next. */
export const ANNOUNCES_SHARE = 0.35;
/** Shares of the free room: for the results of one step, for the newest step, and for what a compaction leaves. */
export const SHARES = { results: 0.5, newest: 0.65, kept: 0.25, summary: 0.2 } as const;
/** Fewer than the estimate assumes, so that a page which a tool has cut to size is not cut again. */
const RESULT_CHARS_PER_TOKEN = 3;

/** The space in a model's window, in estimated tokens. */
export interface Room {
  /** For a whole prompt. */
  readonly prompt: number;
  /** What the system prompt, the tools and the task leave of that. */
  readonly free: number;
}

export function roomFor(turn: Turn, session: RunningSession, equipment: Equipment): Room {
  const { system, tools, models, promptLimit } = equipment;
  const prompt = Math.floor(Math.min(PROMPT_SHARE * turn.windows.of(models[0]), promptLimit));
  const fixed = estimatePrompt({ system, tools: tools.specs, messages: session.instructions });
  // A task that fills the room is still sent. Only the server knows for sure that it does not fit.
  return { prompt, free: Math.floor(Math.max(prompt - fixed, prompt / 8)) };
}

/** Whether the server counts the window as full. */
export function isFull(turn: Turn, { models }: Equipment, counted: number): boolean {
  return counted > PROMPT_SHARE * turn.windows.of(models[0]);
}

/** Lowers the turn's limit when the server counts more tokens in a prompt than were estimated. */
export function heedCount(turn: Turn, equipment: Equipment, estimated: number, counted: number): void {
  const limit = (PROMPT_SHARE * turn.windows.of(equipment.models[0]) * estimated) / Math.max(estimated, counted);
  equipment.promptLimit = Math.min(equipment.promptLimit, limit);
}

/** Lowers the turn's limit to well below a prompt that was too long, by the server's figures if it gave any. */
export function heedOverflow(turn: Turn, equipment: Equipment, estimated: number, overflow: Failure): void {
  heedCount(turn, equipment, estimated, overflow.promptTokens ?? estimated);
  if (equipment.promptLimit >= estimated * 0.9) equipment.promptLimit = estimated * 0.6;
}

/** How long the result of the turn's next tool call may be, beside those before it and those still to come. */
export function maxResultChars(turn: Turn, session: RunningSession, equipment: Equipment): number {
  const { context } = session;
  const earlier = context.slice(context.findLastIndex(({ role }) => role !== "toolResult") + 1);
  const left = SHARES.results * roomFor(turn, session, equipment).free - estimateTokens(earlier);
  const chars = Math.floor((left / session.turn.work.calls.length) * RESULT_CHARS_PER_TOKEN);
  return Math.min(Math.max(chars, MIN_EXCERPT_CHARS), LIMITS.toolResultChars);
}
