import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface StubRequest {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
  /** Aborts when the client hangs up. */
  signal: AbortSignal;
}

export interface StubAnswer {
  status?: number;
  headers?: Record<string, string>;
  json?: unknown;
}

/** `drop` cuts the connection without an answer. */
export type Answer = StubAnswer | "drop";

export async function serve(handle: (request: StubRequest) => Answer | Promise<Answer>) {
  const state = { down: false, droppedWhileDown: 0 };
  const server = createServer((request, response) => {
    const gone = new AbortController();
    response.on("close", () => gone.abort());
    const answer = async (): Promise<Answer> => {
      if (state.down) {
        state.droppedWhileDown += 1;
        return "drop";
      }
      const url = new URL(request.url!, "http://stub");
      const body = await text(request);
      return handle({ method: request.method!, url, headers: request.headers, body, signal: gone.signal });
    };
    answer().then(
      (result) => {
        if (result === "drop") return void response.destroy();
        response.writeHead(result.status ?? 200, { "content-type": "application/json", ...result.headers });
        response.end(JSON.stringify(result.json ?? {}));
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    server,
    state,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** An outage cuts open connections and every new one. */
    setDown(down: boolean) {
      state.down = down;
      if (down) server.closeAllConnections();
    },
    async [Symbol.asyncDispose]() {
      server.closeAllConnections();
      await once(server.close(), "close");
    },
  };
}
