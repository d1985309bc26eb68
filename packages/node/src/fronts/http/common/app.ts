import type { HttpBindings } from "@hono/node-server";
import type { Context, Hono } from "hono";

/** A caller that sends nothing of its body, or takes nothing of its answer, for this long is dropped. */
export const STALL_MS = 60_000;

export interface HttpEnv {
  Bindings: HttpBindings & {
    /** Aborts when the caller has gone or the server is closing. */
    signal: AbortSignal;
  };
}

export type HttpApp = Hono<HttpEnv>;
export type HttpContext = Context<HttpEnv>;
