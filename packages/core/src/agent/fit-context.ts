import { BYTES_PER_TOKEN } from "../session/state/estimate.ts";
import type { RunningSession } from "../session/state/session.ts";
import { estimatePrompt, type Prompt } from "./call-model.ts";
import { compact } from "./compaction.ts";
import type { Equipment } from "./equipment.ts";
import { readMore, withExcerpts } from "./excerpts.ts";
import { heedCount, isFull, roomFor, SHARES } from "./room.ts";
import { specOf } from "./session-tools.ts";
import type { Turn } from "./turn.ts";

type Shown = Pick<Prompt, "system" | "messages" | "tools">;

/**
 * What the model is shown at its next step: the whole context if that fits its window, else with excerpts of the
 * longest results, else with the older part summarised too. Nothing is left out without a word to the model.
 */
export async function fitContext(turn: Turn, session: RunningSession, equipment: Equipment): Promise<Shown> {
  const { shown, fits } = show(turn, session, equipment);
  // The server counts a full window where the text is too short to explain it. Only dropping whole steps can help.
  const isOvercounted =
    isFull(turn, equipment, session.contextTokens) &&
    session.contextTokens > mostTokensIn(estimatePrompt(shown)) &&
    shown.messages === session.context;
  // The announce step is not worth a summary: without it, the final reply is the result.
  if ((fits && !isOvercounted) || session.run?.phase === "announcing" || equipment.summaryFailure !== undefined)
    return shown;

  equipment.summaryFailure = await compact(turn, session, equipment, shown.messages, isOvercounted ? 0 : SHARES.kept);
  if (equipment.summaryFailure !== undefined && !turn.mustHandOver) {
    await turn.noteOnce("The history was kept, as a summary failed", equipment.summaryFailure);
  }
  return show(turn, turn.session ?? session, equipment).shown;
}

/** No tokenizer spends more than a token on a byte. The rest of a count is hidden reasoning, or the server's own. */
function mostTokensIn(estimated: number): number {
  return estimated * BYTES_PER_TOKEN;
}

function show(turn: Turn, session: RunningSession, equipment: Equipment): { shown: Shown; fits: boolean } {
  const { context, contextTokens } = session;
  const whole = { system: equipment.system, tools: equipment.tools.specs, messages: context };
  // The running count spares most steps a pass over the context.
  const atMost = contextTokens + estimatePrompt({ ...whole, messages: [] });
  if (atMost <= roomFor(turn, session, equipment).prompt) return { shown: whole, fits: true };

  const estimated = estimatePrompt(whole);
  heedCount(turn, equipment, estimated, Math.min(contextTokens, mostTokensIn(estimated)));
  const room = roomFor(turn, session, equipment);
  if (estimated <= room.prompt) return { shown: whole, fits: true };

  const messages = withExcerpts(context, Math.floor(SHARES.results * room.free));
  const isCut = messages.some((message, i) => message !== context[i]);
  const others = whole.tools.filter(({ name }) => name !== readMore.name);
  const shown = isCut ? { ...whole, messages, tools: [...others, specOf(readMore)] } : whole;
  return { shown, fits: estimatePrompt(shown) <= room.prompt };
}
