import {
  appendOpenAIReasoningDetail,
  encodeThinkingSignature,
  OPENAI_COMPLETIONS_REASONING_FIELDS,
  parseOpenAIReasoningDetail,
} from "@earendil-works/pi-ai/api/openai-completions-reasoning";
import { argumentsText, type Dialect, type Draft, type Part } from "../response/draft.ts";
import { type Fields, fieldsOf, isObject, isTooDeep, JsonEnd, listOf, stringOf } from "../response/json.ts";
import { errorIn } from "../response/server-error.ts";

/** OpenAI's Chat Completions, and the many servers that imitate it. */
export const completions: Dialect = (draft) => {
  const calls = new Calls(draft);
  const details: Parameters<typeof appendOpenAIReasoningDetail>[0] = [];
  let text: Part | undefined;
  let thinking: Part | undefined;
  let hasUsage = false;

  const think = (words: string, field?: string): void => {
    thinking ??= draft.open("thinking");
    // pi-ai sends reasoning back in the field that the signature names.
    thinking.signature ??= field;
    draft.append(thinking, words);
  };
  const say = (words: string): void => {
    if (words) draft.append((text ??= draft.open("text")), words);
  };

  function readReasoning(delta: Fields): void {
    const field = OPENAI_COMPLETIONS_REASONING_FIELDS.find((name) => stringOf(delta[name]));
    if (field) think(stringOf(delta[field]), field);
    else if (stringOf(delta.thinking)) think(stringOf(delta.thinking));
    if (!delta.reasoning_details || isTooDeep(delta.reasoning_details)) return;
    for (const sent of listOf(delta.reasoning_details)) {
      const detail = parseOpenAIReasoningDetail(sent);
      if (!detail) continue;
      appendOpenAIReasoningDetail(details, detail);
      think(field ? "" : stringOf(sent.text ?? sent.summary));
      draft.beforeUse = () =>
        void Object.assign(thinking ?? {}, { signature: encodeThinkingSignature({ kind: "details", details }) });
    }
  }

  function readContent(content: unknown): void {
    if (typeof content !== "object") return say(stringOf(content));
    // Mistral sends a list of parts.
    for (const part of [content].flat()) {
      const { type, text: words = part, thinking: thought, refusal } = fieldsOf(part);
      if (type === "thinking")
        think(
          stringOf(thought) ||
            listOf(thought)
              .map((piece) => stringOf(piece.text))
              .join(""),
        );
      else if (type === "refusal") draft.refuse(stringOf(refusal));
      else say(stringOf(words));
    }
  }

  return (event) => {
    const choice = fieldsOf(Array.isArray(event.choices) ? event.choices[0] : undefined);
    const usage = event.usage ?? choice.usage ?? fieldsOf(event.x_groq).usage;
    if (isObject(usage)) {
      hasUsage = true;
      draft.meter.reportOpenAi(usage);
    } else if (isObject(event.timings) && !hasUsage) {
      const { prompt_n: uncached, cache_n: cacheRead, predicted_n: output } = event.timings;
      draft.meter.report({ uncached, cacheRead, output }, event.timings);
    }
    if (event.system_fingerprint === "fp_ollama") draft.isOllama = true;
    draft.error ??= errorIn(choice) ?? errorIn(fieldsOf(event.x_groq));

    // After the pieces, some servers send the whole message too.
    const isWhole = !choice.delta && isObject(choice.message) && draft.parts.length === 0;
    const delta = fieldsOf(isWhole ? choice.message : choice.delta);
    readReasoning(delta);
    if (delta.content) readContent(delta.content);
    if (stringOf(delta.refusal)) draft.refuse(stringOf(delta.refusal));
    if (delta.tool_calls)
      for (const [place, call] of listOf(delta.tool_calls).entries())
        calls.add(isWhole ? { ...call, index: place } : call);
    else if (isObject(delta.function_call)) calls.add({ function: delta.function_call });

    draft.finishReason = stringOf(choice.finish_reason) || draft.finishReason;
    // OpenRouter calls it a plain stop when the provider withheld the reply.
    if (draft.finishReason === "stop" && draft.chars === 0)
      draft.finishReason = stringOf(choice.native_finish_reason) || "stop";
    if (isWhole) draft.finishReason ||= "stop";
  };
};

interface OpenCall {
  readonly part: Part;
  readonly index: string;
  argumentsEnd: JsonEnd;
  /** Its name came again after its arguments: either a second call begins, or the server repeats the name in each piece. */
  isNamedAgain?: boolean;
}

/** Sorts the pieces of tool calls into calls. Servers repeat, omit and vary both the index and the id. */
class Calls {
  readonly #draft: Draft;
  readonly #calls: OpenCall[] = [];

  constructor(draft: Draft) {
    this.#draft = draft;
  }

  add(piece: Fields): void {
    const target = isObject(piece.function) ? piece.function : piece;
    const [index, id, name] = [stringOf(piece.index), stringOf(piece.id), stringOf(target.name)];
    const text = argumentsText(target.arguments);
    const signature = stringOf(fieldsOf(fieldsOf(piece.extra_content).google).thought_signature);
    if (!id && !name && !text && !signature) return;

    const atIndex = (call: OpenCall): boolean => index === "" || call.index === index;
    const last =
      this.#calls.findLast((call) => atIndex(call) && (id === "" || call.part.id === id)) ??
      this.#calls.findLast(atIndex) ??
      // A piece with neither a name nor an id can only continue a call, whatever its index.
      (name || id ? undefined : this.#calls.at(-1));
    const call = last && !startsAnother(last, id, name, text) ? last : this.#open(index, name ? undefined : last);
    const { part } = call;

    if (call.argumentsEnd.isFound && name) call.isNamedAgain = true;
    // Some gateways send `{}` first, and then the real arguments.
    if (part.text === "{}" && text.trim()) Object.assign(call, { argumentsEnd: new JsonEnd() }).part.text = "";
    part.id ||= id;
    if (name !== part.name) part.name = (part.name ?? "") + name;
    if (signature) part.signature = signature;
    call.argumentsEnd.scan(text);
    this.#draft.append(part, text);
  }

  #open(index: string, namesake: OpenCall | undefined): OpenCall {
    const part = Object.assign(this.#draft.open("toolCall"), { name: namesake?.part.name });
    const call = { part, index, argumentsEnd: new JsonEnd() };
    if (!this.#draft.isCut) this.#calls.push(call);
    return call;
  }
}

function startsAnother(
  { part, argumentsEnd, isNamedAgain }: OpenCall,
  id: string,
  name: string,
  text: string,
): boolean {
  if (name && part.name) {
    const isMidArguments = part.text !== "" && !argumentsEnd.isFound;
    // A name that is streamed in pieces has the id only on the first.
    if (name !== part.name) return part.text !== "" || id !== "" || !part.id;
    if (id && part.id && id !== part.id && (!isMidArguments || text.startsWith("{"))) return true;
  }
  return argumentsEnd.isFound && (name !== "" || isNamedAgain === true) && /^\s*["{]/.test(text);
}
