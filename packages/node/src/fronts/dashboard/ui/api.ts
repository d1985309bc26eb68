import { EventSourceParserStream } from "eventsource-parser/stream";

const RECONNECT_MS = 1000;
const UNREACHABLE = "The node does not answer.";

/** The node has turned a request down, so it is known to have had no effect. */
export class Refusal extends Error {}

export function sessionPath(key: string): string {
  return `v1/sessions/${encodeURIComponent(key)}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error && error.name === "Error" ? error.message : UNREACHABLE;
}

export interface Follower<Event> {
  /** A stream that is silent for this long counts as broken. */
  readonly silenceMs?: number;
  opened(): void;
  received(event: Event): void;
  broken(reason: string): void;
}

/** The node's HTTP API. Paths are relative, so that the page works under a proxy's prefix. */
export class Api {
  readonly #token: string;
  readonly #onRefused: () => void;
  readonly #tenant: string | undefined;

  constructor(token: string, onRefused: () => void, tenant?: string) {
    this.#token = token;
    this.#onRefused = onRefused;
    this.#tenant = tenant;
  }

  within(tenant: string | undefined): Api {
    return new Api(this.#token, this.#onRefused, tenant);
  }

  async get<Reply>(path: string): Promise<Reply> {
    return (await this.#fetch(path, {})).json() as Promise<Reply>;
  }

  /** A repeat with the same `id` takes effect once. */
  async post<Reply>(path: string, body: object, id: string): Promise<Reply> {
    const init = { method: "POST", body: JSON.stringify(body), headers: { "Idempotency-Key": id } };
    return (await this.#fetch(path, init)).json() as Promise<Reply>;
  }

  /** Follows server-sent events, reconnecting until cancelled. `EventSource` could not send the token. */
  follow<Event>(path: string, follower: Follower<Event>): () => void {
    const cancelled = new AbortController();
    const connect = async (): Promise<void> => {
      if (cancelled.signal.aborted) return;
      const reason = await this.#stream(path, follower, cancelled.signal).then(() => UNREACHABLE, messageOf);
      if (cancelled.signal.aborted) return;
      follower.broken(reason);
      setTimeout(() => void connect(), RECONNECT_MS);
    };
    void connect();
    return () => cancelled.abort();
  }

  async #stream<Event>(path: string, follower: Follower<Event>, cancelled: AbortSignal): Promise<void> {
    const silent = new AbortController();
    const watch = () => (follower.silenceMs ? setTimeout(() => silent.abort(), follower.silenceMs) : undefined);
    let watchdog = watch();
    const { body } = await this.#fetch(path, { signal: AbortSignal.any([cancelled, silent.signal]) });
    follower.opened();
    const events = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream()).getReader();
    for (let next = await events?.read(); next?.value; next = await events?.read()) {
      clearTimeout(watchdog);
      watchdog = watch();
      if (next.value.event === "error") throw new Error((JSON.parse(next.value.data) as { error: string }).error);
      follower.received(JSON.parse(next.value.data) as Event);
    }
  }

  async #fetch(
    path: string,
    init: Omit<RequestInit, "headers"> & { headers?: Record<string, string> },
  ): Promise<Response> {
    // No header can carry other characters, and no token has them.
    const token = /^[ -~]+$/.test(this.#token) ? this.#token : "";
    const caller = { Authorization: `Bearer ${token}`, ...(this.#tenant && { "Herdcall-Tenant": this.#tenant }) };
    const response = await fetch(path, { ...init, headers: { ...init.headers, ...caller } });
    if (response.ok) return response;
    // Only a tenant's token is forbidden to read, and this page is not for tenants.
    if (response.status === 401 || (response.status === 403 && init.method !== "POST")) this.#onRefused();
    const failure = (await response.json()) as { error: string };
    throw response.status < 500 ? new Refusal(failure.error) : new Error(failure.error);
  }
}
