import { argumentsText, type Dialect, type Part } from "../response/draft.ts";
import { type Fields, fieldsOf, isObject, isTooDeep, listOf, stringOf } from "../response/json.ts";
import { errorIn } from "../response/server-error.ts";

const TYPE_OF_ITEM = new Map<unknown, Part["type"]>([
  ["message", "text"],
  ["reasoning", "thinking"],
  ["function_call", "toolCall"],
]);

const TYPE_OF_DELTA = new Map<unknown, Part["type"]>([
  ["response.output_text.delta", "text"],
  ["response.reasoning_text.delta", "thinking"],
  ["response.reasoning_summary_text.delta", "thinking"],
  ["response.function_call_arguments.delta", "toolCall"],
]);

const LAST_EVENT = /^response\.(completed|done|incomplete|failed|cancelled)$/;

/** OpenAI's Responses API. Signatures and ids take the form in which pi-ai sends them back. */
export const responses: Dialect = (draft) => {
  const byId = new Map<string, Part>();
  const byIndex = new Map<string, Part>();
  /** Parts whose item is done, which a later item at the same index must not join. */
  const closed = new Set<Part>();

  /** llama.cpp names an item only by its id, and some gateways only by its index. */
  function find(type: Part["type"], id: unknown, index: unknown, isNew = false): Part {
    const [idKey, indexKey] = [`${type} ${stringOf(id)}`, `${type} ${stringOf(index)}`];
    const known = isNew ? undefined : ((id ? byId.get(idKey) : undefined) ?? byIndex.get(indexKey));
    const part = known && !closed.has(known) ? known : draft.open(type);
    if (part !== known) {
      byId.set(idKey, part);
      byIndex.set(indexKey, part);
    }
    return part;
  }

  function fill(part: Part, item: Fields): void {
    const texts = (list: unknown): string[] => listOf(list).map(({ text }) => stringOf(text));
    if (part.type === "toolCall") {
      const callId = stringOf(item.call_id);
      part.id = callId && item.id ? `${callId}|${stringOf(item.id)}` : callId || part.id;
      part.name = stringOf(item.name) || part.name;
      draft.settle(part, argumentsText(item.arguments));
    } else if (part.type === "thinking") {
      draft.settle(part, texts(item.summary).join("\n\n") || texts(item.content).join("\n\n"));
      if (!isTooDeep(item) && (item.encrypted_content || !part.signature)) part.signature = JSON.stringify(item);
    } else {
      draft.settle(part, stringOf(item.content) || texts(item.content).join(""));
      if (stringOf(item.id))
        part.signature = JSON.stringify({ v: 1, id: stringOf(item.id), phase: stringOf(item.phase) || undefined });
      const refusal = listOf(item.content).find(({ type }) => type === "refusal");
      if (refusal && !draft.refusal) draft.refuse(stringOf(refusal.refusal));
    }
  }

  /** The last event repeats every item, and is all that some servers send. */
  function finish(response: Fields, status: string): void {
    const streamed = Map.groupBy(draft.parts, (part) => part.type);
    for (const item of listOf(response.output)) {
      const type = TYPE_OF_ITEM.get(item.type);
      if (type) fill(streamed.get(type)?.shift() ?? draft.open(type), item);
    }
    if (isObject(response.usage)) draft.meter.reportOpenAi(response.usage);
    draft.error ??= errorIn({ error: response.error });
    draft.finishReason = stringOf(fieldsOf(response.incomplete_details).reason) || stringOf(response.status) || status;
    draft.isComplete = true;
  }

  return (event) => {
    const deltaType = TYPE_OF_DELTA.get(event.type);
    if (deltaType) return draft.append(find(deltaType, event.item_id, event.output_index), stringOf(event.delta));
    if (event.type === "response.refusal.delta") return draft.refuse(stringOf(event.delta));
    if (event.type === "response.function_call_arguments.done") {
      return draft.settle(find("toolCall", event.item_id, event.output_index), argumentsText(event.arguments));
    }
    const item = fieldsOf(event.item);
    const type = TYPE_OF_ITEM.get(item.type);
    if (type) {
      const isAdded = event.type === "response.output_item.added";
      const part = find(type, item.id ?? item.call_id, event.output_index, isAdded);
      if (!isAdded || type === "toolCall") fill(part, item);
      if (!isAdded) closed.add(part);
      return;
    }
    const status = LAST_EVENT.exec(stringOf(event.type))?.[1];
    if (status) finish(fieldsOf(event.response), status);
    else if (Array.isArray(event.output)) finish(event, "completed");
  };
};
