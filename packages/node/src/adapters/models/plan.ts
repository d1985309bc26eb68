import type { Api, Model } from "@earendil-works/pi-ai";
import { clampThinkingLevel } from "@earendil-works/pi-ai/models";
import type { ModelRequest } from "@herdcall/core";
import type { Thinking } from "@herdcall/protocol";
import type { Images } from "./images.ts";
import type { Endpoint } from "./response/endpoint.ts";
import type { Quirks } from "./response/quirks.ts";
import { chooseFormat, type ResultFormat } from "./result-format.ts";

/** Servers refuse a request whose prompt and cap together pass the window, so the cap leaves most of it free. */
export const REPLY_SHARE = 0.25;
/** The Responses API takes no lower cap. */
const MIN_RESPONSES_TOKENS = 16;
/** Anthropic's smallest thinking budget is 1,024 tokens, and pi-ai keeps as many again for the answer. */
const MIN_TOKENS_FOR_BUDGET = 2048;

const OUTCOMES: Readonly<Record<string, string>> = {
  none: "thinking was turned off",
  off: "no level was sent",
  unset: "no level was sent",
};

/** What one request asks of the model. */
export interface Plan {
  readonly ref: string;
  /** Its `maxTokens` is this request's cap. */
  readonly model: Model<Api>;
  readonly reasoning: Exclude<Thinking, "off"> | undefined;
  readonly windowTokens: number;
  readonly quirks: Quirks;
  readonly images: Images;
  readonly format?: ResultFormat;
  /** Says so when the thinking is not what the user asked for. */
  readonly note?: string;
}

export function planRequest(request: ModelRequest, endpoint: Endpoint, quirks: Quirks, images: Images): Plan {
  const { entry, api, mayThink } = endpoint;
  const windowTokens = Math.min(entry.contextWindow, quirks.contextWindow ?? Infinity);
  const caps = [endpoint.model.maxTokens, windowTokens * REPLY_SHARE, quirks.maxTokens, request.maxOutputTokens];
  const lowest = Math.floor(Math.min(...caps.map((cap) => cap ?? Infinity)));
  const maxTokens = Math.max(lowest, api === "openai-responses" ? MIN_RESPONSES_TOKENS : 1);
  const compat: Record<string, unknown> = { ...endpoint.model.compat, ...quirks.compat };
  const model = { ...endpoint.model, maxTokens, compat };

  const asked = request.thinking ?? "off";
  const plan = (changes: Partial<Model<Api>>, level: string, why = "does not take"): Plan => {
    const isSame = level === (request.thinking ?? level) || (level === "none" && asked === "off");
    const outcome = OUTCOMES[level] ?? `"${level}" was used`;
    return {
      ref: entry.ref,
      model: { ...model, ...changes },
      reasoning: asked === "off" || changes.reasoning === false ? undefined : asked,
      windowTokens,
      quirks,
      images,
      format: chooseFormat(request, endpoint, quirks),
      note: isSame ? undefined : `${entry.ref} ${why} the thinking level "${asked}", so ${outcome}.`,
    };
  };

  const substitute = quirks.thinking?.[asked];
  if (substitute === null) return plan({ reasoning: false }, "unset");
  if (substitute) {
    return plan({ reasoning: true, thinkingLevelMap: { ...model.thinkingLevelMap, [asked]: substitute } }, substitute);
  }
  if (asked === "off") return plan({}, clampThinkingLevel(model, asked) === "off" ? "off" : "unset");
  if (!mayThink) return plan({ reasoning: false }, "off");
  if (api === "anthropic-messages" && !compat.forceAdaptiveThinking && maxTokens < MIN_TOKENS_FOR_BUDGET) {
    return plan({ reasoning: false }, "off", `has no room in a reply of ${maxTokens} tokens for`);
  }
  return plan({ reasoning: true }, clampThinkingLevel({ ...model, reasoning: true }, asked));
}
