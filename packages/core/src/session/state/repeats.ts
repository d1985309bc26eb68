import { hash } from "node:crypto";
import type { ToolCall } from "@herdcall/protocol";
import { REPEAT_WARNING } from "../../text/prompts.ts";

/** How a turn notices that its model goes round in circles. */
export interface Repeats {
  /** Fingerprints of the turn's latest tool calls, each with its result. */
  readonly seen: readonly string[];
  /** Whether the step under way has had a call or a result that is not among them. */
  readonly sawNews: boolean;
  /** Steps in a row that brought nothing new. */
  readonly staleSteps: number;
}

export const NO_REPEATS: Repeats = { seen: [], sawNews: false, staleSteps: 0 };

/** The third time is warned, and the tenth is the last. */
export const STALE_STEPS = { warn: 2, end: 9 } as const;
const REMEMBERED_CALLS = 100;

const POLL = "poll ";
/** After one of these has done something new, a listing has something new to show. */
const CHANGE_CHILDREN = new Set(["sessions_spawn", "sessions_send", "subagents"]);

/** Whether the call only asks how the session's children are getting on. */
function isPoll({ name, arguments: { action = "list" } }: ToolCall): boolean {
  return name === "sessions_list" || (name === "subagents" && action === "list");
}

/** Whether the call lists the children again, though the session has done nothing to them since it last did. */
export function isRepeatedPoll({ seen }: Repeats, call: ToolCall): boolean {
  return isPoll(call) && seen.includes(POLL + call.name);
}

function fingerprint(call: ToolCall, result: string): string {
  // A listing's figures move all the time, and that is no reason to ask again.
  if (isPoll(call)) return POLL + call.name;
  const unwarned = result.endsWith(REPEAT_WARNING) ? result.slice(0, -REPEAT_WARNING.length) : result;
  return hash("sha1", `${call.name}${JSON.stringify(call.arguments)}${unwarned}`, "base64url").slice(0, 12);
}

/** `calls` are those of the step that had no result yet. The result is that of the first. */
export function withResult(repeats: Repeats, calls: readonly ToolCall[], result: string): Repeats {
  const [call] = calls;
  if (!call) return repeats;
  const print = fingerprint(call, result);
  const isNew = !repeats.seen.includes(print);
  const hasChanged = isNew && CHANGE_CHILDREN.has(call.name) && !isPoll(call);
  const kept = hasChanged ? repeats.seen.filter((each) => !each.startsWith(POLL)) : repeats.seen;
  const seen = isNew ? kept.slice(1 - REMEMBERED_CALLS).concat(print) : kept;
  const sawNews = repeats.sawNews || isNew;
  if (calls.length > 1) return { ...repeats, seen, sawNews };
  return { seen, sawNews: false, staleSteps: sawNews ? 0 : repeats.staleSteps + 1 };
}
