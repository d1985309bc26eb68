// `herdcall models check`: three small calls through the same port that agents use. A report never quotes what the
// model wrote, which could echo a credential. The port's errors are already free of them.
import { formatCost, type Models, tokensOf } from "@herdcall/core";
import { type AssistantMessage, type Message, textOf, toolCallsOf, type Usage } from "@herdcall/protocol";
import type { Config } from "../config/types.ts";
import { describeModel, loadListings, type ModelEntry } from "./catalog.ts";
import { CheckCalls, type Outcome, said } from "./check-calls.ts";
import * as prompts from "./check-prompts.ts";
import type { Target } from "./check-targets.ts";

export interface Check {
  readonly name: "text" | "tool call" | "tool result" | "cache" | "usage" | "window" | "note";
  /** Agents cannot work on a model with a `failed` check. A check is `skipped` when one that it needs has failed. */
  readonly status: "ok" | "warning" | "failed" | "skipped";
  /** What was seen, and the remedy if something is wrong. */
  readonly detail: string;
}

export interface Window {
  readonly tokens: number;
  readonly source: "server" | "config" | "catalogue" | "assumed";
}

export interface ModelReport extends Target {
  readonly ok: boolean;
  readonly checks: readonly Check[];
  readonly window: Window;
  /** What the server reported for these calls. */
  readonly totalTokens: number;
  /** Absent when the model has no price, or the server reported no usage. */
  readonly costUsd?: number;
}

type Finding = Omit<Check, "name">;

const ok = (detail: string): Finding => ({ status: "ok", detail });
const warning = (detail: string): Finding => ({ status: "warning", detail });
const failed = (detail: string): Finding => ({ status: "failed", detail });
const SKIPPED: Finding = { status: "skipped", detail: "" };

/** What an unknown window is planned for: Ollama's default, and the least that an agent can work in. */
const SMALL_WINDOW = 4096;
/** Leaves a reasoning model room to think. */
const MAX_OUTPUT_TOKENS = 4096;
const TOOL_REMEDY =
  "Agents need a model that is trained for tools, and a server that parses its calls: llama-server with --jinja, or vLLM with --enable-auto-tool-choice and --tool-call-parser.";

/** Ends within three times `timeoutMs`, whatever the server does. */
export async function checkModel(
  config: Config,
  models: Models,
  target: Target,
  timeoutMs: number,
): Promise<ModelReport> {
  const entry = describeModel(config.models, await loadListings(), target.model);
  const calls = new CheckCalls(models, target, timeoutMs);
  const room = (): number => {
    const { tokens, source } = windowOf(entry, calls.contextWindow);
    return source === "assumed" ? SMALL_WINDOW : tokens;
  };
  const maxOutputTokens = (): number => Math.min(MAX_OUTPUT_TOKENS, Math.ceil(room() / 4));

  const messages = [said(prompts.TEXT_PROMPT)];
  const greeting = await calls.ask({ system: prompts.SYSTEM, messages, tools: [], maxOutputTokens: maxOutputTokens() });
  const text = judge(greeting, (reply) => notAnAnswer(reply) ?? ok(`Answered in ${secondsOf(reply)}.`));
  const [toolCall, toolResult, cache] =
    text.status === "ok"
      ? await checkTools(calls, prompts.paddingFor(room(), entry.prices), maxOutputTokens())
      : [SKIPPED, SKIPPED, SKIPPED];

  const window = windowOf(entry, calls.contextWindow);
  const reported = calls.usages;
  const totalTokens = reported.reduce((sum, usage) => sum + tokensOf(usage), 0);
  const isPriced = entry.prices !== undefined && reported.length > 0;
  const costUsd = isPriced ? reported.reduce((sum, usage) => sum + (usage.costUsd ?? 0), 0) : undefined;
  const checks: Check[] = [
    { name: "text", ...text },
    { name: "tool call", ...toolCall },
    { name: "tool result", ...toolResult },
    { name: "cache", ...cache },
    { name: "usage", ...judgeUsage(calls, totalTokens, costUsd, entry) },
    { name: "window", ...judgeWindow(window, entry) },
    ...[...calls.notes].map((note): Check => ({ name: "note", ...warning(note) })),
  ];
  return { ...target, ok: checks.every(({ status }) => status !== "failed"), checks, window, totalTokens, costUsd };
}

/** The second call starts with the whole of the first, as an agent's steps do, so it also tests the cache. */
async function checkTools(
  calls: CheckCalls,
  paddingTokens: number,
  maxOutputTokens: number,
): Promise<[toolCall: Finding, toolResult: Finding, cache: Finding]> {
  const prefix = { system: prompts.paddedSystem(paddingTokens), tools: [prompts.TOOL], maxOutputTokens };
  const request = said(prompts.TOOL_PROMPT);
  const first = await calls.ask({ ...prefix, messages: [request] });
  const toolCall = judge(first, judgeToolCall);
  if ("error" in first || toolCall.status !== "ok") return [toolCall, SKIPPED, SKIPPED];

  const results = toolCallsOf(first.reply).map(({ id, name }): Message => ({
    role: "toolResult",
    toolCallId: id,
    toolName: name,
    content: prompts.TOOL_RESULT,
    isError: false,
    durationMs: 0,
    timestamp: Date.now(),
  }));
  const second = await calls.ask({ ...prefix, messages: [request, first.reply, ...results] });
  const cache = "error" in second ? SKIPPED : judgeCache(second.reply.usage, paddingTokens);
  return [toolCall, judge(second, judgeToolResult), cache];
}

function judge(outcome: Outcome, judgeReply: (reply: AssistantMessage) => Finding): Finding {
  return "error" in outcome ? failed(outcome.error) : judgeReply(outcome.reply);
}

function secondsOf({ durationMs }: AssistantMessage): string {
  return `${(durationMs / 1000).toFixed(1)} s`;
}

function notAnAnswer(reply: AssistantMessage): Finding | undefined {
  if (toolCallsOf(reply).length > 0) return failed(`It called a tool when it should have answered. ${TOOL_REMEDY}`);
  if (reply.stopReason === "length") return CUT_OFF;
  if (textOf(reply).trim() === "") return failed("The reply was blank. Check the server's chat template.");
  return undefined;
}

const CUT_OFF = failed(
  "The reply to a trivial question was cut off at the output limit. Lower the thinking level, or check the server's chat template and stop tokens.",
);

function judgeToolCall(reply: AssistantMessage): Finding {
  if (reply.stopReason === "length") return CUT_OFF;
  const toolCalls = toolCallsOf(reply);
  if (toolCalls.length === 0) return failed(`It did not call the tool that it was asked to. ${TOOL_REMEDY}`);
  const isRight = toolCalls.every(
    (call) => call.name === prompts.TOOL.name && Number(call.arguments.number) === prompts.LOCKER,
  );
  if (!isRight) return failed(`It called a tool with the wrong name or arguments. ${TOOL_REMEDY}`);
  return ok(`Called the tool in ${secondsOf(reply)}.`);
}

function judgeToolResult(reply: AssistantMessage): Finding {
  const isUsed = textOf(reply).toLowerCase().includes(prompts.CONTENTS);
  const ignored = "Its answer did not use the tool's result. Check that the chat template renders tool messages.";
  return notAnAnswer(reply) ?? (isUsed ? ok(`Used the result in ${secondsOf(reply)}.`) : failed(ignored));
}

function judgeCache(usage: Usage, paddingTokens: number): Finding {
  const prompt = tokensOf(usage) - usage.output;
  if (paddingTokens === 0)
    return warning("Not tried: a prompt long enough to be cached would not fit, or cost too much.");
  if (prompt === 0) return warning("Unknown, because the server reported no usage.");
  const figures = `${usage.cacheRead} of ${prompt} prompt tokens came from the cache.`;
  // Caches hold whole blocks, so a hit is never the whole prompt. A few tokens, though, are only the template's start.
  if (usage.cacheRead >= paddingTokens / 4) return ok(figures);
  return warning(
    `${figures} Each step may pay for its whole prompt. Some providers cache only at times, so try again; else turn on the server's prefix cache and its reporting.`,
  );
}

function judgeUsage(calls: CheckCalls, totalTokens: number, costUsd: number | undefined, entry: ModelEntry): Finding {
  if (calls.replies.length === 0) return SKIPPED;
  if (calls.replies.some(({ usage }) => usage.output === 0 || usage.output === tokensOf(usage))) {
    return warning(
      "Not reported in full, so budgets and bills will go by estimates. Have the server send usage in its streams (stream_options.include_usage).",
    );
  }
  const cost =
    costUsd === undefined ? `No price is known: set ${keyOf(entry, "cost")}.` : `They cost ${formatCost(costUsd)}.`;
  return ok(`Reported: ${totalTokens} tokens. ${cost}`);
}

function windowOf({ configured, listed, contextWindow }: ModelEntry, fromServer: number | undefined): Window {
  const fromConfig = configured?.contextWindow;
  if (fromServer !== undefined && fromServer <= (fromConfig ?? Infinity))
    return { tokens: fromServer, source: "server" };
  if (fromConfig !== undefined) return { tokens: fromConfig, source: "config" };
  return { tokens: contextWindow, source: listed ? "catalogue" : "assumed" };
}

function judgeWindow({ tokens, source }: Window, entry: ModelEntry): Finding {
  const key = keyOf(entry, "contextWindow");
  if (source === "assumed") {
    return warning(`${tokens} tokens are assumed. Set ${key}: some servers silently drop what does not fit.`);
  }
  const figure = `${tokens} tokens, from the ${source}.`;
  const configured = entry.configured?.contextWindow ?? 0;
  if (configured <= tokens) return ok(figure);
  return warning(`${figure} The config says ${configured}. Give the server a larger window, or correct ${key}.`);
}

function keyOf({ provider }: ModelEntry, field: string): string {
  return `models.providers.${provider}.models[].${field}`;
}
