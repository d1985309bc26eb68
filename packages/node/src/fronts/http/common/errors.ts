import type { Logger } from "@herdcall/core";
import { ErrorCode, HerdcallError } from "@herdcall/protocol";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { z } from "zod";
import type { HttpContext } from "./app.ts";

/** The body of every failure. It extends a spawn's error result, so that a client needs only one shape. */
export const Failure = z.object({
  status: z.literal("error"),
  code: z.enum([...ErrorCode.options, "unauthorized", "too_large", "internal"]),
  error: z.string(),
});
export type Failure = z.infer<typeof Failure>;

const STATUS: Record<Failure["code"], ContentfulStatusCode> = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  expired: 410,
  too_large: 413,
  busy: 429,
  over_budget: 429,
  config: 500,
  internal: 500,
  unavailable: 503,
  store_full: 507,
};

export class BodyTooLarge extends Error {
  constructor(maxBytes: number) {
    super(`The body must be at most ${maxBytes} bytes. Split it.`);
  }
}

export function toFailure(error: unknown, log: Logger): Failure {
  if (error instanceof HerdcallError) return { status: "error", code: error.code, error: error.message };
  if (error instanceof BodyTooLarge) return { status: "error", code: "too_large", error: error.message };
  log.error({ err: error }, "an HTTP request failed");
  return { status: "error", code: "internal", error: "The request failed unexpectedly. The node's log has the cause." };
}

export function fail(c: HttpContext, { code, error }: Omit<Failure, "status">): Response {
  if (code === "busy" || code === "unavailable") c.header("Retry-After", "1");
  return c.json({ status: "error", code, error }, STATUS[code]);
}
