import { argumentsText, type Dialect } from "../response/draft.ts";
import { countOf, fieldsOf, isObject, listOf, stringOf } from "../response/json.ts";

/** Gemini's own API. A streamed event and a whole body have the same form. */
export const google: Dialect = (draft) => (event) => {
  const [candidate = {}] = listOf(event.candidates);
  for (const sent of listOf(fieldsOf(candidate.content).parts)) {
    const signature = stringOf(sent.thoughtSignature);
    if (isObject(sent.functionCall)) {
      const { id, name, args } = sent.functionCall;
      const call = Object.assign(draft.open("toolCall"), { id: stringOf(id), name: stringOf(name), signature });
      draft.append(call, argumentsText(args));
    } else if (sent.text !== undefined) {
      const type = sent.thought === true ? "thinking" : "text";
      const last = draft.parts.at(-1);
      const part = last?.type === type ? last : draft.open(type);
      if (signature) part.signature = signature;
      draft.append(part, stringOf(sent.text));
    }
  }
  draft.finishReason = stringOf(candidate.finishReason) || draft.finishReason;

  const { blockReason } = fieldsOf(event.promptFeedback);
  if (blockReason) draft.refuse(`the prompt was blocked (${stringOf(blockReason)})`);

  const usage = event.usageMetadata;
  if (!isObject(usage)) return;
  const output = countOf(usage.candidatesTokenCount) + countOf(usage.thoughtsTokenCount);
  draft.meter.report({ prompt: usage.promptTokenCount, cacheRead: usage.cachedContentTokenCount, output }, usage);
};
