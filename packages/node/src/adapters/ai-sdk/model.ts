import { gateway, type LanguageModel, wrapLanguageModel } from "ai";
import type { CallSteps } from "./call-steps.ts";
import { type Model, usageOf } from "./usage.ts";

type Params = Parameters<Model["doGenerate"]>[0];
type Generated = Awaited<ReturnType<Model["doGenerate"]>>;
type Streamed = Awaited<ReturnType<Model["doStream"]>>;
type Part = Streamed["stream"] extends ReadableStream<infer Item> ? Item : never;
type ToolCall = Extract<Part, { type: "tool-call" }>;

interface Call {
  readonly steps: CallSteps;
  readonly model: Model;
  readonly params: Params;
  /** The model's name in the config. */
  readonly pricedAs: string;
}

/** Each try of a call is a step that may run again after a crash. */
export function durableModel(steps: CallSteps, given: LanguageModel, nameOf: (model: Model) => string): Model {
  const provider = globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway;
  return wrapLanguageModel({
    model: typeof given === "string" ? provider.languageModel(given) : given,
    middleware: {
      wrapGenerate: ({ model, params }) => generate({ steps, model, params, pricedAs: nameOf(model) }),
      wrapStream: ({ model, params }) => stream({ steps, model, params, pricedAs: nameOf(model) }),
    },
  });
}

function toolCallsIn(parts: readonly { type: string }[]): ToolCall[] {
  return parts.filter((part): part is ToolCall => part.type === "tool-call");
}

/** The SDK tells the calls of one reply apart by id alone, so those that share one are given their own. */
function renameRepeats(calls: readonly ToolCall[]): void {
  const taken = new Set<string>();
  for (const [at, call] of calls.entries()) {
    while (taken.has(call.toolCallId)) call.toolCallId += `_${at}`;
    taken.add(call.toolCallId);
  }
}

/** A failure is stored as a value, since a step keeps only an error's message, and the SDK retries by its kind. */
async function modelStep<Reply extends { content: { type: string }[] }>(
  steps: CallSteps,
  call: () => Promise<Reply>,
): Promise<Reply> {
  const step = steps.nextModelCall();
  let original: unknown;
  const work = async (): Promise<Reply | { failed: unknown }> => {
    try {
      const reply = await call();
      renameRepeats(toolCallsIn(reply.content));
      return reply;
    } catch (error) {
      steps.run.signal.throwIfAborted();
      return { failed: (original = error) };
    }
  };
  const outcome = await steps.step(step.id, work, true);
  if ("failed" in outcome) throw (original ?? outcome.failed) as Error;
  step.madeCalls(toolCallsIn(outcome.content).map(({ toolCallId }) => toolCallId));
  return outcome;
}

function generate({ steps, model, params, pricedAs }: Call): Promise<Generated> {
  return modelStep(steps, async () => {
    const {
      request: _,
      response,
      ...reply
    } = await model.doGenerate({ ...params, abortSignal: steps.signal(params.abortSignal) });
    await steps.run.reportUsage(pricedAs, usageOf(reply.usage, params.prompt, reply.content));
    // The raw request would store the whole conversation again at every step.
    const { id, timestamp = new Date(), modelId } = response ?? {};
    return { ...reply, content: reply.content.map((part) => ({ ...part })), response: { id, timestamp, modelId } };
  });
}

/** From the first of these on, a stream waits until it is stored, because the SDK acts on them. */
const HELD_FROM = new Set<Part["type"]>(["tool-call", "tool-approval-request", "error", "finish"]);

/** Joins a delta to the one before it, which makes a stored stream about as small as its text. */
function append(parts: Part[], part: Part): void {
  const last = parts.at(-1);
  const continues = last && "delta" in last && "delta" in part && last.type === part.type && last.id === part.id;
  if (continues && !last.providerMetadata && !part.providerMetadata) last.delta += part.delta;
  else if (part.type !== "ping") parts.push({ ...part });
}

/** Text flows as it arrives. When the runner is called again, the stored stream comes all at once. */
function stream({ steps, model, params, pricedAs }: Call): Promise<Streamed> {
  const opened = Promise.withResolvers<Streamed>();
  const cancelled = new AbortController();
  let output: ReadableStreamDefaultController<Part>;
  const result = {
    stream: new ReadableStream<Part>({
      start: (controller) => void (output = controller),
      cancel: (reason) => cancelled.abort(reason),
    }),
  };
  let isLive = false;

  async function receive(): Promise<{ content: Part[]; heldFrom: number; broken?: { error: unknown } }> {
    const source = await model.doStream({ ...params, abortSignal: steps.signal(params.abortSignal, cancelled.signal) });
    isLive = true;
    opened.resolve(result);
    const [sent, held]: [Part[], Part[]] = [[], []];
    let broken;
    try {
      for await (const part of source.stream) {
        cancelled.signal.throwIfAborted();
        const isHeld = held.length > 0 || HELD_FROM.has(part.type);
        append(isHeld ? held : sent, part);
        if (!isHeld) output.enqueue(part);
        if (part.type === "text-delta") steps.run.emitText(part.delta);
      }
    } catch (error) {
      steps.run.signal.throwIfAborted();
      broken = { error };
    }
    const content = [...sent, ...held];
    const finish = held.find((part) => part.type === "finish");
    await steps.run.reportUsage(pricedAs, usageOf(finish?.usage, params.prompt, content));
    return { content: broken ? sent : content, heldFrom: sent.length, broken };
  }

  async function deliver(): Promise<void> {
    const { content, heldFrom, broken } = await modelStep(steps, receive);
    opened.resolve(result);
    if (cancelled.signal.aborted) return;
    for (const part of content.slice(isLive ? heldFrom : 0)) output.enqueue(part);
    if (broken) output.error(broken.error);
    else output.close();
  }

  deliver().catch((error: unknown) => {
    opened.reject(error);
    output.error(error);
  });
  return opened.promise;
}
