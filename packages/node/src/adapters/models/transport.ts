import { request as httpRequest, type IncomingHttpHeaders } from "node:http";
import { request as httpsRequest } from "node:https";
import { parseRetryAfter } from "../../common/retry-after.ts";
import type { Env } from "../../system/env.ts";
import { agentFor } from "../../system/proxy.ts";

/** A server that sends only keep-alives is given this many stall timeouts. */
const KEEP_ALIVE_PATIENCE = 5;
const MAX_TIMER_MS = 2 ** 31 - 1;
/** A response that is over in all but its last bytes gets this long to end, so that its connection can be reused. */
const DRAIN_MS = 250;

export interface HttpRequest {
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
}

export interface Receiver {
  /** Takes the next piece of the body. `idle` says that it added nothing to the reply, and `done` that no more is wanted. */
  receive(text: string, status: number): "grew" | "idle" | "done";
  /** Called at once when a response is aborted, stalls or breaks. */
  interrupt(status: number): void;
}

export interface Exchange {
  /** Absent when the server never answered. */
  readonly status?: number;
  readonly retryAfterMs?: number;
  /** Why it ended early, if it did. */
  readonly fault?: "stalled" | "aborted" | Error;
  /** It was sent on a kept connection that the server had closed. */
  readonly wasStale?: boolean;
}

interface Options {
  readonly env: Env;
  readonly stallTimeoutMs: number;
  readonly signal: AbortSignal;
}

/**
 * Makes one POST, and closes it when it stalls or the signal aborts. It follows no redirect, which would carry the key
 * to another host, and holds less memory for each open stream than `fetch`. It rejects with what `receiver` throws.
 */
export async function post(request: HttpRequest, receiver: Receiver, options: Options): Promise<Exchange> {
  for (;;) {
    // llama-server closes a connection after a stream without saying so, and the next request may already be on it.
    // Each such try uses up a pooled connection, so they come to an end.
    const exchange = await postOnce(request, receiver, options);
    if (!exchange.wasStale) return exchange;
  }
}

function postOnce(
  { url, headers, body }: HttpRequest,
  receiver: Receiver,
  { env, stallTimeoutMs, signal }: Options,
): Promise<Exchange> {
  if (signal.aborted) return Promise.resolve({ fault: "aborted" });
  const send = url.protocol === "https:" ? httpsRequest : httpRequest;
  const request = send(url, { method: "POST", headers, timeout: stallTimeoutMs, agent: agentFor(url, env) });
  const { promise, resolve, reject } = Promise.withResolvers<Exchange>();
  let answer: Exchange = {};
  let isOver = false;

  const end = (fault?: Exchange["fault"]): void => {
    if (isOver) return;
    isOver = true;
    clearTimeout(patience);
    signal.removeEventListener("abort", abort);
    if (fault) request.destroy();
    resolve({ ...answer, fault, wasStale: fault instanceof Error && request.reusedSocket && !answer.status });
    if (fault && answer.status) receiver.interrupt(answer.status);
  };
  const abort = (): void => end("aborted");
  const patience = setTimeout(() => end("stalled"), Math.min(KEEP_ALIVE_PATIENCE * stallTimeoutMs, MAX_TIMER_MS));
  signal.addEventListener("abort", abort);

  request.on("timeout", () => end("stalled")).on("error", end);
  request.once("response", (response) => {
    const status = response.statusCode ?? 0;
    answer = { status, retryAfterMs: retryAfterMs(response.headers) };
    response.setEncoding("utf8").on("error", end).once("end", end);
    response.on("data", (text: string) => {
      if (isOver) return;
      try {
        const state = receiver.receive(text, status);
        if (state === "grew") patience.refresh();
        if (state !== "done") return;
        end();
        // Once the response has ended, its socket is back in the pool and may be another call's.
        if (!response.complete) setTimeout(() => response.complete || request.destroy(), DRAIN_MS).unref();
      } catch (error) {
        reject(error);
        abort();
      }
    });
  });
  request.end(body);
  return promise;
}

function retryAfterMs(headers: IncomingHttpHeaders): number | undefined {
  const exact = headers["retry-after-ms"];
  return exact && Number(exact) >= 0 ? Number(exact) : parseRetryAfter(headers["retry-after"]);
}
