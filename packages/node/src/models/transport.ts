import { type ClientRequest, type IncomingMessage, request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";

/** A reply of 128,000 tokens, one event each, is about 40 MB. */
const MAX_RESPONSE_BYTES = 128_000_000;
const DRAIN_MS = 250;

/**
 * One HTTP request, offered to a provider's SDK as its `fetch`.
 *
 * It shows us the status, headers and silences of every API alike. It also follows no redirect, which would carry
 * the key to another host, and holds less memory for each open stream than the global `fetch`.
 */
export class Exchange {
  status?: number;
  retryAfterMs?: number;
  /** Why the request ended, when we or the network ended it. */
  fault?: { readonly type: "stalled" | "oversize" } | { readonly type: "network"; readonly error: Error };

  #request?: ClientRequest;
  #closed = false;
  readonly #stallTimeoutMs: number;
  readonly #placeholderKey?: string;

  /** Headers that hold `placeholderKey` are left out: the SDKs insist on a key even where the server wants none. */
  constructor(stallTimeoutMs: number, placeholderKey?: string) {
    this.#stallTimeoutMs = stallTimeoutMs;
    this.#placeholderKey = placeholderKey;
  }

  readonly fetch = async (input: string | URL | Request, init: RequestInit = {}): Promise<Response> => {
    if (this.#closed) throw new Error("The request was closed.");
    if (input instanceof Request || typeof init.body !== "string") throw new Error("Expected a URL and a JSON body.");
    const url = new URL(input);
    const placeholder = this.#placeholderKey;
    const headers = [...new Headers(init.headers)].filter(([, value]) => !(placeholder && value.endsWith(placeholder)));
    const request = (url.protocol === "https:" ? httpsRequest : httpRequest)(url, {
      method: init.method,
      headers: Object.fromEntries(headers),
      timeout: this.#stallTimeoutMs,
    });
    this.#request = request;
    request.end(init.body);
    return this.#answer(request);
  };

  /** Closes the socket if the response is still coming. */
  close(fault?: Exchange["fault"]): void {
    this.fault ??= fault;
    this.#closed = true;
    this.#request?.destroy();
  }

  /** Gives a response that is over in all but its last bytes a moment to end, so that its connection can be reused. */
  finish(): void {
    if (this.#request && !this.#closed) setTimeout(() => this.close(), DRAIN_MS).unref();
  }

  async #answer(request: ClientRequest): Promise<Response> {
    request.once("timeout", () => this.close({ type: "stalled" }));
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request.once("response", resolve).on("error", (error) => {
        this.fault ??= { type: "network", error };
        reject(error);
      });
    });
    // From here the socket is back in the pool, and may be another call's.
    response.once("end", () => (this.#request = undefined));
    const headers = new Headers(Object.entries(response.headers).map(([name, value]) => [name, String(value)]));
    this.status = response.statusCode;
    this.retryAfterMs = retryAfterMs(headers);
    return new Response(this.#body(response), { status: this.status, headers });
  }

  #body(response: IncomingMessage): ReadableStream<Uint8Array> {
    let bytes = 0;
    let cancelled = false;
    return new ReadableStream({
      start: (controller) => {
        response.on("data", (chunk: Buffer) => {
          bytes += chunk.length;
          if (bytes > MAX_RESPONSE_BYTES) this.close({ type: "oversize" });
          else if (!cancelled) controller.enqueue(chunk);
        });
        response.once("end", () => cancelled || controller.close());
        response.on("error", (error) => {
          this.fault ??= { type: "network", error };
          controller.error(error);
        });
      },
      cancel: () => void (cancelled = true),
    });
  }
}

function retryAfterMs(headers: Headers): number | undefined {
  const [exact, header] = [headers.get("retry-after-ms"), headers.get("retry-after")];
  if (exact && Number(exact) >= 0) return Number(exact);
  if (!header) return undefined;
  const delayMs = Number.isNaN(Number(header)) ? Date.parse(header) - Date.now() : Number(header) * 1000;
  return Number.isFinite(delayMs) ? Math.max(0, delayMs) : undefined;
}
