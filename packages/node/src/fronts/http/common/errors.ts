import type { Logger } from "@herdcall/core";
import { ErrorCode, HerdcallError, nextReset } from "@herdcall/protocol";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { z } from "zod";
import type { HttpContext } from "./app.ts";

/** The body of every failure. It extends a spawn's error result, so that a client needs only one shape. */
export const Failure = z.object({
  status: z.literal("error"),
  code: z.enum([...ErrorCode.options, "unauthorized", "too_large", "internal"]),
  error: z.string(),
  resetsAt: z.number().optional().describe("For over_budget: when the day's spend begins again, in ms since 1970"),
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

/** The full text of these is for the operator, and may name servers, files and settings. */
const FOR_TENANTS: Partial<Record<ErrorCode, string>> = {
  config: "The service is set up wrongly. Its operator can find the cause in the node's log.",
  unavailable: "The service is unavailable just now. Try again.",
  store_full: "The service's store is full. Try again once its operator has made room.",
};

export class BodyTooLarge extends Error {
  constructor(maxBytes: number) {
    super(`The body must be at most ${maxBytes} bytes. Split it.`);
  }
}

export class Unauthorized extends Error {}

export function toFailure(c: HttpContext, error: unknown, log: Logger): Failure {
  if (error instanceof HerdcallError) {
    const { code, message } = error;
    const inBrief = c.get("api")?.caller.tenant === undefined ? undefined : FOR_TENANTS[code];
    if (inBrief) log.warn({ code, error: message }, "a tenant's request failed");
    return {
      status: "error",
      code,
      error: inBrief ?? message,
      ...(code === "over_budget" && { resetsAt: nextReset(Date.now()) }),
    };
  }
  if (error instanceof BodyTooLarge) return { status: "error", code: "too_large", error: error.message };
  if (error instanceof Unauthorized) return { status: "error", code: "unauthorized", error: error.message };
  log.error({ err: error }, "an HTTP request failed");
  return { status: "error", code: "internal", error: "The request failed unexpectedly. The node's log has the cause." };
}

export function fail(c: HttpContext, failure: Omit<Failure, "status">): Response {
  const { code, resetsAt } = failure;
  if (code === "unauthorized") c.header("WWW-Authenticate", 'Bearer realm="herdcall"');
  if (code === "busy" || code === "unavailable") c.header("Retry-After", "1");
  if (resetsAt !== undefined) c.header("Retry-After", String(Math.max(1, Math.ceil((resetsAt - Date.now()) / 1000))));
  return c.json({ status: "error", ...failure }, STATUS[code]);
}
