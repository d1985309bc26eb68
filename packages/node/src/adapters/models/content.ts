import type { ModelRequest } from "@herdcall/core";
import { checkReply, parseReply } from "@herdcall/core/typed-result";
import { type Block, toolCallsOf } from "@herdcall/protocol";
import type { Part } from "./response/draft.ts";
import { splitThought } from "./response/think-tags.ts";
import { findTool, toToolCall } from "./tool-calls.ts";
import { splitMarkup } from "./tool-markup.ts";

/** The blocks of a reply, with reasoning and tool calls that came as text put in their place. */
export async function toContent(
  sent: readonly Part[],
  request: ModelRequest,
  isCutOff: boolean,
): Promise<{ content: Block[]; startsInThought: boolean }> {
  const parts = [...sent];
  const { outputSchema } = request;
  const said = (): string => parts.map(({ type, text }) => (type === "text" ? text : "")).join("");
  // A tag inside a typed result is data.
  const isJson = outputSchema !== undefined && "data" in parseReply(said());
  const first = parts.find(({ type, text }) => type === "text" && /\S/.test(text));
  const thought =
    first && !isJson
      ? splitThought(first.text, !parts.some(({ type, text }) => type === "thinking" && text))
      : undefined;
  if (first && thought) {
    parts.splice(
      parts.indexOf(first),
      1,
      { type: "thinking", text: thought.thinking },
      { ...first, text: thought.text },
    );
  }

  const last = parts.findLast(({ type }) => type === "text");
  const isCall = ({ type }: Part): boolean => type === "toolCall";
  if (last && !isCutOff && !parts.some(isCall)) {
    const markup = splitMarkup(last.text);
    const namesTools = markup?.calls.every(({ name = "" }) => findTool(name, request.tools));
    // Some models write a call as bare JSON. If that fits the schema, it is the result.
    if (markup && namesTools && !(outputSchema && "data" in (await checkReply(outputSchema, said())))) {
      parts.splice(parts.indexOf(last), 1, { ...last, text: markup.text }, ...markup.calls);
    }
  }

  const lastCall = parts.findLast(isCall);
  const earlierCalls = lastCall
    ? request.messages.flatMap((message) => (message.role === "assistant" ? toolCallsOf(message) : []))
    : [];
  const usedIds = new Set(earlierCalls.map(({ id }) => id));
  const content = parts.flatMap((part): Block[] => {
    if (isCall(part)) return [toToolCall(part, request.tools, usedIds, isCutOff && part === lastCall)];
    const { type, signature, redacted } = part;
    const text = part.text.toWellFormed();
    if (!text && !signature) return [];
    if (type === "text") return [{ type, text, ...(signature && { signature }) }];
    return [{ type: "thinking", thinking: text, ...(signature && { signature }), ...(redacted && { redacted }) }];
  });
  return { content, startsInThought: thought?.hadNoOpener === true && thought.thinking !== "" };
}
