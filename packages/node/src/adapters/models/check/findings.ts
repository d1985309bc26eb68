// What each reply says about a model, and the remedy. A finding never quotes what the model wrote, which could echo a
// credential. The port's errors are already free of them.
import { FLAWS, formatCost, readReply, tokensOf } from "@herdcall/core";
import { type AssistantMessage, toolCallsOf, type Usage } from "@herdcall/protocol";
import type { ModelEntry } from "../../../config/catalog.ts";
import type { CheckCalls, Outcome } from "./calls.ts";
import * as prompts from "./prompts.ts";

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

export type Finding = Omit<Check, "name">;

const ok = (detail: string): Finding => ({ status: "ok", detail });
export const warning = (detail: string): Finding => ({ status: "warning", detail });
const failed = (detail: string): Finding => ({ status: "failed", detail });
export const SKIPPED: Finding = { status: "skipped", detail: "" };

const TOOL_REMEDY =
  "Agents need a model that is trained for tools, and a server that parses its calls: llama-server with --jinja, or vLLM with --enable-auto-tool-choice and --tool-call-parser.";
const REMEDIES: Record<keyof typeof FLAWS, string> = {
  blank: "Check the server's chat template, or choose another model.",
  reasoning: "Lower the thinking level, or check the server's chat template and reasoning parser.",
  cutOff: "Lower the thinking level, or check the server's chat template and stop tokens.",
  markup: TOOL_REMEDY,
};

export function judge(outcome: Outcome, judgeReply: (reply: AssistantMessage) => Finding): Finding {
  return "error" in outcome ? failed(outcome.error) : judgeReply(outcome.reply);
}

function secondsOf({ durationMs }: AssistantMessage): string {
  return `${(durationMs / 1000).toFixed(1)} s`;
}

export function judgeText(reply: AssistantMessage): Finding {
  return judgeAnswer(reply, () => ok(`Answered in ${secondsOf(reply)}.`));
}

function judgeAnswer(reply: AssistantMessage, judgeWords: (text: string) => Finding): Finding {
  const reading = readReply(reply);
  if (reading.type === "noAnswer") return flawed(reading.flaw);
  if (reading.type === "calls") return failed(`It called a tool when it should have answered. ${TOOL_REMEDY}`);
  return judgeWords(reading.text);
}

function flawed(flaw: keyof typeof FLAWS): Finding {
  return failed(`The reply ${FLAWS[flaw]}. ${REMEDIES[flaw]}`);
}

export function judgeToolCall(reply: AssistantMessage): Finding {
  const reading = readReply(reply);
  if (reading.type === "noAnswer") return flawed(reading.flaw);
  if (reading.type !== "calls") return failed(`It did not call the tool that it was asked to. ${TOOL_REMEDY}`);
  const isRight = toolCallsOf(reply).every(
    (call) => call.name === prompts.TOOL.name && Number(call.arguments.number) === prompts.LOCKER,
  );
  if (!isRight) return failed(`It called a tool with the wrong name or arguments. ${TOOL_REMEDY}`);
  return ok(`Called the tool in ${secondsOf(reply)}.`);
}

export function judgeToolResult(reply: AssistantMessage): Finding {
  return judgeAnswer(reply, (text) =>
    text.toLowerCase().includes(prompts.CONTENTS)
      ? ok(`Used the result in ${secondsOf(reply)}.`)
      : failed("Its answer did not use the tool's result. Check that the chat template renders tool messages."),
  );
}

export function judgeCache(usage: Usage, paddingTokens: number): Finding {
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

export function judgeUsage(
  calls: CheckCalls,
  totalTokens: number,
  costUsd: number | undefined,
  entry: ModelEntry,
): Finding {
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

/** A figure in the config or the catalogue holds unless the server's is no larger. */
export function windowOf({ configured, listed, contextWindow }: ModelEntry, fromServer: number | undefined): Window {
  const source = configured?.contextWindow ? "config" : listed ? "catalogue" : "assumed";
  const serverDecides = fromServer !== undefined && (fromServer <= contextWindow || source === "assumed");
  return serverDecides ? { tokens: fromServer, source: "server" } : { tokens: contextWindow, source };
}

export function judgeWindow({ tokens, source }: Window, entry: ModelEntry): Finding {
  const key = keyOf(entry, "contextWindow");
  if (source === "assumed") {
    return warning(`${tokens} tokens are assumed. Set ${key}: some servers silently drop what does not fit.`);
  }
  const figure = `${tokens} tokens, from the ${source}.`;
  if (tokens > entry.contextWindow) return ok(`${figure} To use more than ${entry.contextWindow}, set ${key}.`);
  const configured = entry.configured?.contextWindow ?? 0;
  if (configured <= tokens) return ok(figure);
  return warning(`${figure} The config says ${configured}. Give the server a larger window, or correct ${key}.`);
}

function keyOf({ provider }: ModelEntry, field: string): string {
  return `models.providers.${provider}.models[].${field}`;
}
