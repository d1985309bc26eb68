import { Hono, type MiddlewareHandler } from "hono";
import type { HttpOptions, NodeContext } from "../common/context.ts";
import type { HttpApp, HttpEnv } from "./common/app.ts";
import { limitBodyTime } from "./common/body.ts";
import { mountEndpoint } from "./common/endpoint.ts";
import { fail, toFailure } from "./common/errors.ts";
import { refuseForeignPages } from "./origin.ts";
import { ENDPOINTS } from "./routes/index.ts";
import { listen, type Listener } from "./server.ts";
import { requireToken, resolveToken } from "./token.ts";

export { streamEvents } from "./common/sse.ts";

const MCP_PATHS = ["/mcp", "/v1/mcp"];

export interface HttpServer extends Listener {
  readonly token: string;
}

/** Adds routes. Those under `/v1` need the token; others are open unless they use `authorize`. */
export type Extend = (app: HttpApp, authorize: MiddlewareHandler<HttpEnv>) => void;

export async function serveHttp(node: NodeContext, options: HttpOptions, extend?: Extend): Promise<HttpServer> {
  const host = options.host || "127.0.0.1";
  const token = await resolveToken(options.token || node.config.env.HERDCALL_TOKEN, host, node.stateDir);
  const authorize = requireToken(token);

  const app: HttpApp = new Hono();
  const checkOrigin = refuseForeignPages(host, node.config.env.HERDCALL_ALLOWED_HOSTS);
  for (const path of MCP_PATHS) app.use(path, checkOrigin);
  app.use("/v1/*", authorize);
  app.use("/mcp", authorize);
  for (const endpoint of ENDPOINTS) mountEndpoint(app, node, endpoint);
  app.use(limitBodyTime);
  app.on("get", ["/openapi.json", "/v1/openapi.json"], async (c) => {
    const { openApiDocument } = await import("./openapi.ts");
    return c.json(openApiDocument(ENDPOINTS));
  });
  app.on("all", MCP_PATHS, async (c) => {
    const { answerMcp } = await import("../mcp/http.ts");
    return answerMcp(c, node);
  });
  extend?.(app, authorize);
  app.notFound((c) => fail(c, { code: "not_found", error: "There is no such route. /openapi.json lists them." }));
  app.onError((error, c) => fail(c, toFailure(error, node.log)));

  return { ...(await listen(app, host, options.port)), token };
}
