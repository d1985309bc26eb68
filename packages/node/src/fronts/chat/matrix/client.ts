import { z } from "zod";
import type { Fetch } from "../../../system/proxy.ts";
import { REQUEST_TIMEOUT_MS } from "../common/channel.ts";
import { ChatError, isTransientStatus, retryAfterMs } from "../common/errors.ts";

const Failure = z.object({ errcode: z.string(), error: z.string().optional(), retry_after_ms: z.number().optional() });

export interface Call {
  readonly method?: "POST" | "PUT";
  readonly query?: Readonly<Record<string, string>>;
  readonly body?: unknown;
  readonly signal?: AbortSignal;
}

/** The few calls of the client-server API that a bot needs. */
export class MatrixClient {
  readonly #base: string;
  readonly #send: Fetch;
  readonly #token: string;
  readonly #tokenKey: string;

  constructor(homeserver: string, token: string, tokenKey: string, fetch: Fetch) {
    this.#send = fetch;
    this.#base = `${homeserver.replace(/\/+$/, "")}/_matrix/client/v3`;
    this.#token = token;
    this.#tokenKey = tokenKey;
  }

  async call(path: readonly string[], call: Call = {}): Promise<unknown> {
    const response = await this.#fetch(path, call);
    if (!response.ok) throw await this.#failure(response);
    return response.json();
  }

  async exists(path: readonly string[], signal: AbortSignal): Promise<boolean> {
    const response = await this.#fetch(path, { signal });
    if (!response.ok && response.status !== 404) throw await this.#failure(response);
    await response.body?.cancel();
    return response.ok;
  }

  #fetch(path: readonly string[], { method, query, body, signal }: Call): Promise<Response> {
    const url = new URL(`${this.#base}/${path.map(encodeURIComponent).join("/")}`);
    url.search = new URLSearchParams(query).toString();
    const timeout = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    return this.#send(url, {
      method,
      headers: { authorization: `Bearer ${this.#token}`, "content-type": "application/json" },
      ...(body !== undefined && { body: JSON.stringify(body) }),
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    });
  }

  async #failure(response: Response): Promise<ChatError> {
    const { status } = response;
    const { data } = Failure.safeParse(await response.json().catch(() => undefined));
    const reason = data ? [data.errcode, data.error].filter(Boolean).join(", ") : `HTTP ${status}`;
    if (status === 401) {
      return new ChatError(
        "credentials",
        `The homeserver rejects ${this.#tokenKey} (${reason}). Log in again for a new token.`,
      );
    }
    // An answer without `errcode` comes from a proxy and not from the homeserver, so the request may yet succeed.
    const kind = isTransientStatus(status) || !data ? "transient" : "refused";
    return new ChatError(kind, `Matrix: ${reason}`, retryAfterMs(response) ?? data?.retry_after_ms);
  }
}
