import { argumentsText, type Dialect, type Part } from "../response/draft.ts";
import { type Fields, fieldsOf, isObject, listOf, stringOf } from "../response/json.ts";

/** Anthropic's Messages API. */
export const anthropic: Dialect = (draft) => {
  const parts = new Map<unknown, Part>();
  /** Calls whose arguments came with the start of their block. Pieces that follow replace them. */
  const prefilled = new Set<Part>();

  function open(block: Fields): Part | undefined {
    const { type } = block;
    if (type === "redacted_thinking") {
      const redacted = { text: "[Reasoning redacted]", signature: stringOf(block.data), redacted: true };
      return Object.assign(draft.open("thinking"), redacted);
    }
    if (type !== "text" && type !== "thinking" && type !== "tool_use") return undefined;
    const part = draft.open(type === "tool_use" ? "toolCall" : type);
    Object.assign(part, { id: stringOf(block.id), name: stringOf(block.name), signature: stringOf(block.signature) });
    const text = type === "tool_use" ? argumentsText(block.input) : stringOf(block[type]);
    if (type === "tool_use" && text === "{}") return part;
    draft.append(part, text);
    if (type === "tool_use") prefilled.add(part);
    return part;
  }

  function extend(index: unknown, delta: Fields): void {
    const type = delta.type === "text_delta" ? "text" : delta.type === "thinking_delta" ? "thinking" : undefined;
    let part = parts.get(index);
    if (type && part?.type !== type) parts.set(index, (part = draft.open(type)));
    if (!part) return;
    if (type) draft.append(part, stringOf(delta[type]));
    else if (delta.type === "signature_delta") part.signature = (part.signature ?? "") + stringOf(delta.signature);
    else if (delta.partial_json && part.type === "toolCall") {
      if (prefilled.delete(part)) part.text = "";
      draft.append(part, argumentsText(delta.partial_json));
    }
  }

  function count(usage: unknown, hasOutput: boolean): void {
    if (!isObject(usage)) return;
    const counts = {
      uncached: usage.input_tokens,
      output: hasOutput ? usage.output_tokens : 0,
      cacheRead: usage.cache_read_input_tokens,
      cacheWrite: usage.cache_creation_input_tokens,
      cacheWrite1h: fieldsOf(usage.cache_creation).ephemeral_1h_input_tokens,
    };
    draft.meter.report(counts, usage);
  }

  function stop({ stop_reason: reason, stop_details: details }: Fields): void {
    draft.finishReason = stringOf(reason) || draft.finishReason;
    if (reason === "refusal") draft.refuse(stringOf(fieldsOf(details).explanation));
  }

  return (event) => {
    if (event.type === "content_block_delta") {
      extend(event.index, fieldsOf(event.delta));
    } else if (event.type === "content_block_start") {
      const part = open(fieldsOf(event.content_block));
      if (part) parts.set(event.index, part);
      else parts.delete(event.index);
    } else if (event.type === "message_start") {
      // Its output count is a placeholder, which would pass for the real one if the call were cut short.
      count(fieldsOf(event.message).usage, false);
    } else if (event.type === "message_delta") {
      stop(fieldsOf(event.delta));
      count(event.usage, true);
    } else if (event.type === "message_stop") {
      draft.isComplete = true;
    } else if (Array.isArray(event.content)) {
      for (const block of listOf(event.content)) open(block);
      stop(event);
      count(event.usage, true);
      draft.isComplete = true;
    }
  };
};
