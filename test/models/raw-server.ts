import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { ModelRequest, ModelResult } from "@herdcall/core";
import { AssistantMessage } from "@herdcall/protocol";
import { expect, onTestFinished } from "vitest";
import { assistant, setUp } from "./setup.ts";

/** A string is the body of a 200. */
export type Raw =
  | string
  | { status: number; body: string | object; headers?: Record<string, string> }
  | ((response: ServerResponse) => void);

export type Answer = (body: any, path: string) => Raw;

export const TOOLS = [
  {
    name: "read",
    description: "Reads a file.",
    parameters: {
      type: "object",
      properties: { path: { type: "string" }, offset: { type: "integer" } },
      required: ["path"],
    },
  },
  { name: "list_files", description: "Lists files.", parameters: { type: "object", properties: {} } },
];

export const DONE = "data: [DONE]\n\n";

export function sse(...events: object[]): string {
  return events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
}

export function chunk(delta: object, finish_reason: string | null = null): object {
  return { choices: [{ index: 0, delta, finish_reason }] };
}

/** A whole Chat Completions stream. A string is a piece of text. */
export function chat(...deltas: (object | string)[]): string {
  return sse(...deltas.map((it) => chunk(typeof it === "string" ? { content: it } : it)), chunk({}, "stop")) + DONE;
}

/** A whole reply in each API. */
export const REPLIES = {
  "openai-completions": chat("ok"),
  "openai-responses": JSON.stringify({ output: [{ type: "message", content: [{ text: "ok" }] }] }),
  "anthropic-messages": JSON.stringify({ content: [{ type: "text", text: "ok" }], stop_reason: "end_turn" }),
  "google-generative-ai": sse({ candidates: [{ content: { parts: [{ text: "ok" }] }, finishReason: "STOP" }] }),
};
export const APIS = Object.keys(REPLIES) as (keyof typeof REPLIES)[];

export function refusal(status: number, message: string, fields: object = {}): Raw {
  return { status, body: { error: { message, ...fields } } };
}

export async function startRawServer(answer: Answer) {
  const server = await listen(answer);
  onTestFinished(server.close);
  return server;
}

/** For a server that several tests share. */
export async function listen(answer: Answer) {
  const requests: { path: string; body: any }[] = [];
  const server = createServer((incoming, response) => {
    void text(incoming).then((sent) => {
      const request = { path: incoming.url ?? "", body: JSON.parse(sent || "{}") };
      requests.push(request);
      const raw = answer(request.body, request.path);
      if (typeof raw === "function") raw(response);
      else if (typeof raw === "string") response.end(raw);
      else
        response
          .writeHead(raw.status, raw.headers)
          .end(typeof raw.body === "string" ? raw.body : JSON.stringify(raw.body));
    });
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => server.close().closeAllConnections();
  return { origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests, close };
}

export interface Served {
  readonly api?: string;
  readonly provider?: string;
  readonly model?: { readonly id?: string; readonly [key: string]: unknown };
}

/** A model whose server answers with raw HTTP. Every reply is also checked to survive being stored. */
export async function serve(answer: Answer, { api = "openai-completions", provider = "lab", model }: Served = {}) {
  const { origin, requests } = await startRawServer(answer);
  const { id = "model" } = model ?? {};
  const ref = `${provider}/${id}`;
  const providers = { [provider]: { api, baseUrl: `${origin}/v1`, models: [{ ...model, id }] } };
  const { call, config } = await setUp({ models: { providers } });
  return {
    ref,
    config,
    requests,
    async call(request: Partial<ModelRequest> = {}): Promise<ModelResult & { streamed: string }> {
      let streamed = "";
      const result = await call({ model: ref, tools: TOOLS, onText: (delta) => (streamed += delta), ...request });
      if (result.type === "reply") {
        const message = assistant(result, ref);
        expect(AssistantMessage.parse(JSON.parse(JSON.stringify(message)))).toEqual(message);
      }
      return { ...result, streamed };
    },
  };
}
