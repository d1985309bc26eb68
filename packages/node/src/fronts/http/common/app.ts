import type { HttpBindings } from "@hono/node-server";
import type { Context, Hono } from "hono";

export interface HttpEnv {
  Bindings: HttpBindings & {
    /** Aborts when the caller has gone or the server is closing. */
    signal: AbortSignal;
  };
}

export type HttpApp = Hono<HttpEnv>;
export type HttpContext = Context<HttpEnv>;
