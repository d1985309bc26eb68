import { Thinking } from "@herdcall/protocol";
import { blamesImages, withFewerImages } from "./image-refusals.ts";
import { readOverflow } from "./overflow.ts";
import { holdersOf } from "./payload.ts";
import { type Plan, REPLY_SHARE } from "./plan.ts";
import { fieldsOf, parseJson, stringOf } from "./response/json.ts";
import type { Quirks } from "./response/quirks.ts";
import { figureIn, type ServerError } from "./response/server-error.ts";

interface Refusal {
  readonly error: ServerError;
  readonly plan: Plan;
  /** The body that was refused. */
  readonly sent: Record<string, unknown>;
}

type Cure = (refusal: Refusal) => Quirks | undefined;

/** A lower cap would only buy a reply that is cut off. */
const MIN_USEFUL_TOKENS = 256;
/** The next prompt is longer and the balance lower, so a cap stays below what the server offered. */
const HEADROOM = 0.9;

const CAP_FIELD = /max_?(?:completion_|output_|new_)?tokens|max(?:imum)? output tokens/i;
const UNKNOWN_FIELD =
  /unsupported|not supported|unrecognized|unknown|unexpected|not permitted|not allowed|extra_forbidden|additional propert|must be verified/i;
const THINKING_FIELD = /think|reasoning|effort|budget_tokens|output_config/i;
const FORMAT_FIELD =
  /response_?format|text\.format|output_config(?!\.effort)|response.?mime|schema|grammar|structured output|json mode/i;
const MAX_REFUSED_SCHEMAS = 100;
/** A request means the same without these. */
const OPTIONAL_FIELDS = [
  "stream_options",
  "store",
  "prompt_cache_key",
  "prompt_cache_retention",
  "prompt_cache_options",
  "cache_control",
  "eager_input_streaming",
  "tool_stream",
  "strict",
  "include",
  "summary",
  "display",
  "block_binding",
  "reasoning_content",
  "reasoning_details",
  "extra_content",
];

/** How to change a request so that the server which refused it may take it, if there is a way. */
export function adjust(error: ServerError, plan: Plan, body: string): Quirks | undefined {
  const { status = 400 } = error;
  const cures: Cure[] = [];
  // What the server blames goes first. Local servers and routers give such errors other statuses than 400.
  if ([400, 404, 413, 415, 422, 500, 501].includes(status)) {
    if (blamesImages(error)) cures.push(dropImages);
    if (FORMAT_FIELD.test(error.raw)) cures.push(dropFormat);
  }
  if (readOverflow(error)) cures.push(fitWindow);
  else if ([402, 413, 429].includes(status)) cures.push(fitAllowance);
  else if ([400, 422].includes(status))
    cures.push(fitHistory, fitCap, useSystemRole, dropFields, fitThinking, dropFormat, dropImages);
  // A chat template's complaint comes as the server's own failure.
  else if (status === 500) cures.push(fitHistory, useSystemRole);
  const refusal = { error, plan, sent: fieldsOf(parseJson(body)) };
  for (const cure of cures) {
    const change = cure(refusal);
    if (change) return { ...plan.quirks, ...change };
  }
  return undefined;
}

/** The task still has the schema, and the runtime checks the reply. */
function dropFormat({ plan: { format, quirks } }: Refusal): Quirks | undefined {
  return format && { refusedSchemas: [...(quirks.refusedSchemas ?? []), format.id].slice(-MAX_REFUSED_SCHEMAS) };
}

function dropImages({ error, plan }: Refusal): Quirks | undefined {
  return withFewerImages(error, plan);
}

/** The prompt may well fit, and only the cap was sized for a larger window than the real one. */
function fitWindow({ error, plan }: Refusal): Quirks | undefined {
  const { contextWindow, promptTokens } = readOverflow(error) ?? {};
  if (!contextWindow) return undefined;
  const cap = Math.floor(contextWindow * REPLY_SHARE);
  if (cap >= plan.model.maxTokens) return undefined;
  const mayFit = promptTokens
    ? promptTokens + cap <= contextWindow
    : /max_\w*tokens|output|completion/.test(error.message);
  return mayFit ? { contextWindow } : undefined;
}

/** Credit and tokens a minute are set aside for the whole cap before the model runs. */
function fitAllowance({ error, plan }: Refusal): Quirks | undefined {
  const { maxTokens } = plan.model;
  const [, limit, requested] = /Limit:? (\d+), Requested:? (\d+)/i.exec(error.message) ?? [];
  const affordable = figureIn(error.message, [/can only afford (\d+)/]);
  if (affordable) return lowerCap(plan, affordable * HEADROOM);
  if (limit) return lowerCap(plan, (maxTokens - (Number(requested) - Number(limit))) * HEADROOM);
  return error.raw.includes("weight_exceeds_budget") ? lowerCap(plan, maxTokens / 4) : undefined;
}

function lowerCap({ model }: Plan, tokens: number): Quirks | undefined {
  return tokens >= MIN_USEFUL_TOKENS && tokens < model.maxTokens ? { maxTokens: Math.floor(tokens) } : undefined;
}

function fitCap({ error: { message, raw }, plan, sent }: Refusal): Quirks | undefined {
  if (!CAP_FIELD.test(raw) || message.includes("budget_tokens")) return undefined;
  if (/too (?:large|high|big)|less than|at most|exceed|range|between|maximum|under|greater|<=|>/i.test(message)) {
    // However it is worded, the limit is the largest figure below the one that was sent.
    const figures = message
      .match(/(?<![\w.-])\d+(?:,\d{3})*(?![\w-])/g)
      ?.map((figure) => Number(figure.replaceAll(",", "")));
    const lower = figures?.filter((figure) => figure < plan.model.maxTokens && figure >= MIN_USEFUL_TOKENS) ?? [];
    const limit = Math.max(...lower) - (message.includes("(exclusive)") ? 1 : 0);
    if (lower.length > 0 || !UNKNOWN_FIELD.test(message))
      return lowerCap(plan, lower.length > 0 ? limit : plan.model.maxTokens / 4);
  }
  const field = ["max_tokens", "max_completion_tokens", "max_output_tokens"].find((name) => name in sent);
  if (!field || !UNKNOWN_FIELD.test(raw) || !message.includes(field)) return undefined;
  const { compat, refusedFields = [] } = plan.quirks;
  if (plan.model.api !== "openai-completions" || compat?.maxTokensField)
    return { refusedFields: [...refusedFields, field] };
  return { compat: { ...compat, maxTokensField: field === "max_tokens" ? "max_completion_tokens" : "max_tokens" } };
}

function fitHistory({ error: { message }, plan: { quirks } }: Refusal): Quirks | undefined {
  if (
    !quirks.needsAlternation &&
    /must alternate|role '?user'? after role '?tool|(?:successive|consecutive) user/i.test(message)
  ) {
    return { needsAlternation: true };
  }
  if (!quirks.needsShortIds && /tool.?call.?id.{0,200}length(?: of)? 9/i.test(message)) return { needsShortIds: true };
  if (!quirks.needsSignatures && /missing .{0,5}thought_?signature/i.test(message)) return { needsSignatures: true };
  return undefined;
}

function useSystemRole({ error, plan, sent }: Refusal): Quirks | undefined {
  const [first] = [sent.messages ?? sent.input].flat();
  if (fieldsOf(first).role !== "developer" || !/\bdeveloper\b|\brole\b/i.test(error.message)) return undefined;
  return { compat: { ...plan.quirks.compat, supportsDeveloperRole: false } };
}

function dropFields({ error: { message, raw }, plan, sent }: Refusal): Quirks | undefined {
  const holders = holdersOf(sent);
  const named = `${message} ${/"param":"[^"]*/.exec(raw)?.[0] ?? ""}`;
  const isComplaint = UNKNOWN_FIELD.test(raw) || named.includes("stream_options");
  const refused = OPTIONAL_FIELDS.filter(
    (field) => isComplaint && new RegExp(`\\b${field}\\b`).test(named) && holders.some((holder) => field in holder),
  );
  return refused.length > 0 ? { refusedFields: [...(plan.quirks.refusedFields ?? []), ...refused] } : undefined;
}

/** Tries the other form of thinking, then a level that the server names, then none. */
function fitThinking({ error: { message, raw }, plan, sent }: Refusal): Quirks | undefined {
  const { compat, thinking } = plan.quirks;
  const level = plan.reasoning ?? "off";
  if (!THINKING_FIELD.test(raw) || thinking?.[level] === null) return undefined;
  const send = (substitute: string | null): Quirks => ({ thinking: { ...thinking, [level]: substitute } });

  if (plan.model.api === "anthropic-messages") {
    if (plan.reasoning && message.includes("adaptive") && compat?.forceAdaptiveThinking === undefined) {
      const forceAdaptiveThinking = fieldsOf(sent.thinking).type !== "adaptive";
      return { compat: { ...compat, forceAdaptiveThinking, supportsMidConvoEffort: false } };
    }
  } else if (thinking?.[level] === undefined) {
    // Such a model thinks by default, so saying nothing is refused too.
    if (message.includes("tools with reasoning_effort")) return send("none");
    const refused = stringOf(sent.reasoning_effort ?? fieldsOf(sent.reasoning).effort);
    const offered =
      /(?:supported values|must be|should be|one of|valid (?:values|levels))(.*)/is.exec(message)?.[1] ?? "";
    const distance = (other: Thinking): number =>
      Math.abs(Thinking.options.indexOf(other) - Thinking.options.indexOf(level));
    const [nearest] = Thinking.options
      .filter((other) => other !== "off" && other !== refused && new RegExp(`\\b${other}\\b`).test(offered))
      .toSorted((a, b) => distance(a) - distance(b));
    if (refused && nearest) return send(nearest);
  }
  return plan.model.reasoning ? send(null) : undefined;
}
