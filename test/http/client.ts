import { TOKEN } from "../sdk/harness.ts";

export const sessionPath = (key: string) => `/v1/sessions/${encodeURIComponent(key)}`;

/** Calls a node as any HTTP client would. A string body is sent as it is. */
export function httpClient(url: string, token = TOKEN) {
  const authorization = `Bearer ${token}`;

  async function call(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const response = await fetch(url + path, {
      method,
      headers: { authorization, "content-type": "application/json", ...headers },
      body: typeof body === "string" ? body : JSON.stringify(body),
    });
    return { status: response.status, body: (await response.json()) as any };
  }

  async function stream(path: string, headers: Record<string, string> = {}) {
    const response = await fetch(url + path, { headers: { authorization, accept: "text/event-stream", ...headers } });
    if (!response.ok) throw new Error(`${response.status}: ${await response.text()}`);
    return eventsOf(response);
  }

  return {
    get: (path: string, headers?: Record<string, string>) => call("GET", path, undefined, headers),
    post: (path: string, body?: unknown, headers?: Record<string, string>) => call("POST", path, body, headers),
    put: (path: string, body?: unknown) => call("PUT", path, body),
    delete: (path: string) => call("DELETE", path),
    stream,
  };
}

async function* eventsOf(response: Response): AsyncGenerator<{ id?: string; name?: string; data: any }> {
  let pending = "";
  for await (const text of response.body!.pipeThrough(new TextDecoderStream())) {
    const frames = (pending + text).split("\n\n");
    pending = frames.pop()!;
    for (const frame of frames) {
      const field = (name: string) => new RegExp(`^${name}: (.*)$`, "m").exec(frame)?.[1];
      const data = field("data");
      if (data) yield { id: field("id"), name: field("event"), data: JSON.parse(data) };
    }
  }
}
