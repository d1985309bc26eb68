import { mainSessionKey, parseInput, SessionKey } from "@herdcall/protocol";
import { createMcpHandler } from "@modelcontextprotocol/server";
import type { NodeContext } from "../common/context.ts";
import type { HttpContext } from "../http/common/app.ts";
import { MAX_BODY_BYTES } from "../http/common/body.ts";
import { createMcpServer } from "./server.ts";

/** Answers one request of Streamable HTTP. Nothing is kept between requests, so any node can take the next. */
export function answerMcp(c: HttpContext, { sessions, config, log }: NodeContext): Promise<Response> {
  const asked = c.req.query("session") ?? mainSessionKey(config.settings.defaultAgent);
  const sessionKey = parseInput(SessionKey, asked, "session");
  const handler = createMcpHandler(() => createMcpServer({ sessions, sessionKey, signal: c.env.signal }), {
    maxRequestBodySize: MAX_BODY_BYTES,
    onerror: (error) => log.debug({ err: error }, "an MCP request was refused"),
  });
  return handler.fetch(c.req.raw);
}
