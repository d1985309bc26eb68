import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export interface ChatMessage {
  readonly role: "system" | "developer" | "user" | "assistant" | "tool";
  /** The text, whichever way the wire carried it. */
  readonly content: string;
  readonly tool_calls?: readonly { id: string; function: { name: string; arguments: string } }[];
  readonly tool_call_id?: string;
}

export interface ModelServerRequest {
  /** Counts from 0, in order of arrival. */
  readonly index: number;
  /** The id, without the provider. */
  readonly model: string;
  readonly authorization?: string;
  readonly system: string;
  /** All but the system prompt. */
  readonly messages: readonly ChatMessage[];
  /** The names of the tools on offer. */
  readonly tools: readonly string[];
  /** In a sub-agent's session, this holds the task. */
  readonly firstUserText: string;
  readonly lastUserText: string;
  /** The results of the calls that the last assistant message made. Empty if it made none. */
  readonly toolResults: readonly string[];
  readonly isAnnounce: boolean;
  /** The request as it was sent. */
  readonly body: Readonly<Record<string, unknown>>;
  readonly bytes: number;
  readonly openedAt: number;
  readonly closedAt?: number;
  /** Whether the client hung up before the reply was complete. */
  readonly aborted: boolean;
  /** Fires when the request closes, so that a script can hold one open until then. */
  readonly signal: AbortSignal;
}

export interface ScriptedMessage {
  /** An array is streamed one delta at a time. */
  readonly text?: string | readonly string[];
  readonly toolCalls?: readonly { name: string; arguments?: object | string; id?: string }[];
  /** Default: 100 in, 10 out. `input` excludes `cacheRead`. */
  readonly usage?: { readonly input?: number; readonly output?: number; readonly cacheRead?: number };
  /** After sending the above, stays silent until the client hangs up. */
  readonly stall?: boolean;
  /** After sending the above, cuts the connection. */
  readonly drop?: boolean;
}

export interface ScriptedError {
  readonly status: number;
  readonly error?: string;
  readonly headers?: Readonly<Record<string, string>>;
}

export type ScriptedReply = string | ScriptedMessage | ScriptedError;
export type ModelScript = (request: ModelServerRequest) => ScriptedReply | Promise<ScriptedReply>;

export interface ModelServer {
  /** Ends in `/v1`. */
  readonly url: string;
  /** `mock/model`, the model that `providers` lists. */
  readonly model: string;
  /** The value for `models.providers`: `mock/model`, `mock/small` and `mock/large` have prices, `mock/unpriced` has none. */
  readonly providers: { readonly mock: Record<string, unknown> };
  readonly requests: readonly ModelServerRequest[];
  /** Histories that were refused, and what the script threw. Each was answered with a 400. */
  readonly faults: readonly string[];
  /** Requests open now. */
  readonly open: number;
  readonly peak: number;
  /** Lets tests share one server. */
  script: ModelScript;
  /** The first request that fits, past or future. Checked again whenever a request opens or closes. */
  waitFor(predicate: (request: ModelServerRequest) => boolean, timeoutMs?: number): Promise<ModelServerRequest>;
  /** Forgets the requests, the faults and the peak. */
  reset(): void;
  close(): Promise<void>;
}

export const MODEL_SERVER_KEY = "mock-key-0123456789";

interface WireRequest extends Record<string, unknown> {
  model: string;
  messages: (Omit<ChatMessage, "content"> & { content: string | { text?: string }[] | null })[];
  tools?: { function: { name: string } }[];
}

type Recorded = { -readonly [Key in keyof ModelServerRequest]: ModelServerRequest[Key] };

/** A scripted model behind OpenAI's streaming Chat Completions API. */
export async function startModelServer(script: ModelScript): Promise<ModelServer> {
  const requests: Recorded[] = [];
  const faults: string[] = [];
  const waiters = new Set<() => void>();
  let open = 0;
  let peak = 0;
  let callIds = 0;

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!incoming.url?.endsWith("/chat/completions")) return sendError(response, { status: 404 });
    const closed = new AbortController();
    response.once("close", () => closed.abort());
    const body = (await json(incoming)) as WireRequest;
    const request = record(incoming, body, requests.length, closed.signal);
    requests.push(request);
    peak = Math.max(peak, ++open);
    const settle = (aborted: boolean): void => {
      if (request.closedAt !== undefined) return;
      Object.assign(request, { closedAt: Date.now(), aborted });
      open--;
      for (const check of waiters) check();
    };
    for (const check of waiters) check();
    if (closed.signal.aborted) return settle(true);
    response.once("close", () => settle(true));

    let reply: ScriptedReply;
    try {
      assertPaired(request.messages);
      reply = await self.script(request);
    } catch (error) {
      if (closed.signal.aborted) return;
      faults.push(String(error));
      reply = { status: 400, error: String(error) };
    }
    if (closed.signal.aborted) return;
    if (typeof reply === "string") reply = { text: reply };
    if ("status" in reply) sendError(response, reply);
    else sendMessage(response, reply, () => `call_${++callIds}`);
    // Not left to "close", which can follow the client's next request and so inflate the peak.
    if (response.writableEnded) settle(false);
  }

  const server = createServer({ keepAliveTimeout: 60_000 }, (incoming, response) => {
    handle(incoming, response).catch(() => response.destroy());
  });
  await new Promise<void>((resolve) => server.listen({ port: 0, host: "127.0.0.1", backlog: 4096 }, resolve));
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const cost = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
  const models = [
    ...["model", "small", "large"].map((id) => ({ id, name: id, cost })),
    { id: "unpriced", name: "unpriced" },
  ];

  const self: ModelServer = {
    url,
    model: "mock/model",
    providers: { mock: { baseUrl: url, api: "openai-completions", apiKey: MODEL_SERVER_KEY, models } },
    requests,
    faults,
    script,
    get open() {
      return open;
    },
    get peak() {
      return peak;
    },
    waitFor: (predicate, timeoutMs = 30_000) =>
      new Promise((resolve, reject) => {
        const timer = setTimeout(() => {
          waiters.delete(check);
          const seen = requests.slice(-10).map(({ lastUserText }) => lastUserText.slice(0, 80));
          reject(new Error(`No request fitted ${String(predicate)}. The last were ${JSON.stringify(seen)}.`));
        }, timeoutMs);
        function check(): void {
          const found = requests.find((request) => predicate(request));
          if (!found) return;
          clearTimeout(timer);
          waiters.delete(check);
          resolve(found);
        }
        waiters.add(check);
        check();
      }),
    reset() {
      requests.length = 0;
      faults.length = 0;
      peak = open;
    },
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
  return self;
}

function record(incoming: IncomingMessage, body: WireRequest, index: number, signal: AbortSignal): Recorded {
  const all = body.messages.map(({ content, ...rest }): ChatMessage => ({
    ...rest,
    content: Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : (content ?? ""),
  }));
  const isSystem = ({ role }: ChatMessage): boolean => role === "system" || role === "developer";
  const messages = all.filter((message) => !isSystem(message));
  const last = messages.at(-1);
  return {
    index,
    model: body.model,
    authorization: incoming.headers.authorization,
    system: all.find(isSystem)?.content ?? "",
    messages,
    tools: body.tools?.map((tool) => tool.function.name) ?? [],
    firstUserText: messages.find(({ role }) => role === "user")?.content ?? "",
    lastUserText: messages.findLast(({ role }) => role === "user")?.content ?? "",
    toolResults: messages
      .slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)
      .filter(({ role }) => role === "tool")
      .map(({ content }) => content),
    isAnnounce: last?.role === "user" && last.content.includes("ANNOUNCE_SKIP"),
    body,
    bytes: Number(incoming.headers["content-length"]),
    openedAt: Date.now(),
    aborted: false,
    signal,
  };
}

/** Real providers refuse a history in which a call and its result are not side by side. */
function assertPaired(messages: readonly ChatMessage[]): void {
  let unanswered = new Set<string | undefined>();
  for (const { role, content, tool_calls: calls = [], tool_call_id: id } of messages) {
    if (role === "tool") {
      if (!unanswered.delete(id)) throw new Error(`The tool result ${id} answers no call.`);
      // The client library patches a missing result with these words, which would hide the fault.
      if (content === "No result provided") throw new Error(`The tool call ${id} has no result.`);
    } else {
      if (unanswered.size > 0) break;
      unanswered = new Set(calls.map((call) => call.id));
    }
  }
  if (unanswered.size > 0) throw new Error(`The tool call ${[...unanswered].join(", ")} has no result.`);
}

function sendError(response: ServerResponse, { status, error = "Scripted failure", headers }: ScriptedError): void {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify({ error: { message: error } }));
}

function sendMessage(response: ServerResponse, reply: ScriptedMessage, nextCallId: () => string): void {
  const { text = [], toolCalls = [], usage: { input = 100, output = 10, cacheRead = 0 } = {} } = reply;
  const event = (data: object): string => `data: ${JSON.stringify({ id: "chatcmpl-1", choices: [], ...data })}\n\n`;
  const delta = (fields: object, finish: string | null = null): string =>
    event({ choices: [{ index: 0, delta: fields, finish_reason: finish }] });
  const usage = event({
    usage: {
      prompt_tokens: input + cacheRead,
      completion_tokens: output,
      prompt_tokens_details: { cached_tokens: cacheRead },
    },
  });
  const content = [
    delta({ role: "assistant" }),
    ...[text].flat().map((part) => delta({ content: part })),
    ...toolCalls.map(({ name, arguments: args = {}, id = nextCallId() }, index) =>
      delta({
        tool_calls: [
          {
            index,
            id,
            type: "function",
            function: { name, arguments: typeof args === "string" ? args : JSON.stringify(args) },
          },
        ],
      }),
    ),
  ].join("");

  response.writeHead(200, { "content-type": "text/event-stream" });
  if (reply.stall || reply.drop) {
    response.write(content + (reply.usage ? usage : ""), () => reply.drop && response.destroy());
  } else {
    response.end(`${content}${delta({}, toolCalls.length > 0 ? "tool_calls" : "stop")}${usage}data: [DONE]\n\n`);
  }
}
