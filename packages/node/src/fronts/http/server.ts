import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { errorMessage, HerdcallError } from "@herdcall/protocol";
import { getRequestListener, type HttpBindings } from "@hono/node-server";
import { type HttpApp, STALL_MS } from "./common/app.ts";

/** How long `close` lets requests finish before it cuts their connections. */
const CLOSE_GRACE_MS = 5000;
/** Longer than the minute for which load balancers usually keep an idle connection. */
const KEEP_ALIVE_MS = 65_000;

export interface Listener {
  readonly url: string;
  /** Ends streams and waits, and resolves once every request has had its answer. */
  close(): Promise<void>;
}

export async function listen(app: HttpApp, host: string, port: number): Promise<Listener> {
  const inFlight = new Map<ServerResponse, AbortController>();
  let closed: Promise<void> | undefined;

  const answer = getRequestListener(
    (request, bindings) => {
      const { incoming, outgoing } = bindings as HttpBindings;
      const cancellation = new AbortController();
      inFlight.set(outgoing, cancellation);
      outgoing.once("close", () => {
        inFlight.delete(outgoing);
        if (!outgoing.writableFinished) cancellation.abort();
        if (closed && inFlight.size === 0) server.closeAllConnections();
      });
      if (closed) cancellation.abort();
      const cancel = (reason: Error): void => cancellation.abort(reason);
      return app.fetch(request, { incoming, outgoing, signal: cancellation.signal, cancel });
    },
    // A node may run inside another program, whose global Request and Response must not be replaced.
    { overrideGlobalObjects: false },
  );
  // A large upload on a slow line may take any time, so the routes set the time limits of their own bodies.
  const timeouts = { keepAliveTimeout: KEEP_ALIVE_MS, headersTimeout: STALL_MS, requestTimeout: 0 };
  const server = createServer(timeouts, (request, response) => {
    void answer(request, response);
  });

  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const inUse = (error as NodeJS.ErrnoException).code === "EADDRINUSE";
    const cause = inUse ? "the port is in use" : errorMessage(error);
    const remedy = inUse ? "Stop what listens there, or choose another port with --port." : "Check the host and port.";
    throw new HerdcallError("config", `Cannot serve HTTP on ${host}:${port}: ${cause}. ${remedy}`, { cause: error });
  }

  async function close(): Promise<void> {
    const done = once(server.close(), "close");
    for (const cancellation of inFlight.values()) cancellation.abort();
    const grace = setTimeout(() => server.closeAllConnections(), inFlight.size === 0 ? 0 : CLOSE_GRACE_MS);
    await done;
    clearTimeout(grace);
  }

  const bound = server.address() as AddressInfo;
  return {
    url: `http://${isIPv6(bound.address) ? `[${bound.address}]` : bound.address}:${bound.port}`,
    close: () => (closed ??= close()),
  };
}
