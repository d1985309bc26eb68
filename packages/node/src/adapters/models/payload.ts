import { isGemini3OrLaterById } from "@earendil-works/pi-ai/api/google-model-id";
import type { ModelRequest } from "@herdcall/core";
import { toolCallsOf } from "@herdcall/protocol";
import type { ModelApi } from "../../config/types.ts";
import type { Plan } from "./plan.ts";
import { countOf, fieldsOf, isObject, listOf, stringOf } from "./response/json.ts";
import { formatFields } from "./result-format.ts";

type Payload = Record<string, unknown>;

/** Google documents this value for a tool call that its model did not make. */
const STAND_IN_SIGNATURE = "skip_thought_signature_validator";
/** The smallest thinking budget that every Gemini takes. */
const MIN_GEMINI_BUDGET = 512;

/** Makes the changes to a request's body that pi-ai has no switch for. */
export function repairPayload(payload: Payload, request: ModelRequest, { model, quirks, format }: Plan): Payload {
  const needsSignatures = quirks.needsSignatures || isGemini3OrLaterById(model.id.replace(/^.*\//, ""));
  const standIn = needsSignatures ? STAND_IN_SIGNATURE : undefined;
  if (model.api === "openai-completions")
    signCompletionCalls(payload, request, `${model.provider}/${model.id}`, standIn);
  if (model.api === "google-generative-ai") {
    if (standIn) signGeminiCalls(payload, standIn);
    leaveRoomToAnswer(payload, model.maxTokens);
  }
  if (format) Object.assign(payload, formatFields(payload, model.api as ModelApi, format));
  for (const field of quirks.refusedFields ?? []) {
    for (const holder of holdersOf(payload)) delete holder[field];
  }
  return payload;
}

/** The objects in a body whose keys the API defines. Tool schemas and arguments are not among them. */
export function holdersOf(payload: Payload): Payload[] {
  const [messages, tools] = [listOf(payload.messages), listOf(payload.tools)];
  return [
    payload,
    payload.thinking,
    payload.reasoning,
    ...listOf(payload.system),
    ...messages.flatMap((message) => [message, ...listOf(message.content), ...listOf(message.tool_calls)]),
    ...tools.flatMap((tool) => [tool, tool.function]),
  ].filter(isObject);
}

/** Gemini's compatible endpoint puts a signature on a tool call, and wants it back there. */
function signCompletionCalls(payload: Payload, request: ModelRequest, ref: string, standIn: string | undefined): void {
  const signatures = new Map<string, string>();
  for (const message of request.messages) {
    if (message.role !== "assistant" || message.model.toLowerCase() !== ref.toLowerCase()) continue;
    for (const { id, signature } of toolCallsOf(message)) if (signature) signatures.set(id, signature);
  }
  if (signatures.size === 0 && !standIn) return;
  for (const message of listOf(payload.messages)) {
    // OpenRouter carries the signature among the reasoning details.
    if (message.reasoning_details) continue;
    for (const [index, call] of listOf(message.tool_calls).entries()) {
      // Of calls made together, only the first is signed.
      const signature = signatures.get(stringOf(call.id)) ?? (index === 0 ? standIn : undefined);
      if (signature) Object.assign(call, { extra_content: { google: { thought_signature: signature } } });
    }
  }
}

function signGeminiCalls(payload: Payload, standIn: string): void {
  for (const content of listOf(payload.contents)) {
    const first = listOf(content.parts).find((part) => part.functionCall);
    if (first && !first.thoughtSignature) Object.assign(first, { thoughtSignature: standIn });
  }
}

/** Gemini counts thinking towards the cap, and answers nothing when thinking has used it up. */
function leaveRoomToAnswer(payload: Payload, maxTokens: number): void {
  const thinking = fieldsOf(payload.config).thinkingConfig;
  const most = Math.max(MIN_GEMINI_BUDGET, Math.floor(maxTokens * 0.75));
  if (isObject(thinking) && countOf(thinking.thinkingBudget) > most) thinking.thinkingBudget = most;
}
