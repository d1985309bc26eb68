import { createHmac, timingSafeEqual } from "node:crypto";
import { bodyLimit } from "hono/body-limit";
import { z } from "zod";
import type { HttpApp } from "../../http/common/app.ts";
import type { BotContext } from "../common/types.ts";

const MAX_BODY_BYTES = 1024 * 1024;
/** An older request may be a replay. */
const MAX_AGE_SECONDS = 300;

const Challenge = z.object({ type: z.literal("url_verification"), challenge: z.string() });

export interface EventsOptions {
  readonly path: string;
  readonly signingSecret: string;
  readonly signingSecretKey: string;
  handle(payload: unknown): Promise<void>;
}

function isSigned(secret: string, headers: Headers, body: Buffer): boolean {
  const timestamp = headers.get("x-slack-request-timestamp");
  if (!(Math.abs(Date.now() / 1000 - Number(timestamp)) <= MAX_AGE_SECONDS)) return false;
  const expected = Buffer.from(
    `v0=${createHmac("sha256", secret).update(`v0:${timestamp}:`).update(body).digest("hex")}`,
  );
  const given = Buffer.from(headers.get("x-slack-signature") ?? "");
  return given.length === expected.length && timingSafeEqual(given, expected);
}

/** Serves the app's Request URL, for events and slash commands alike. The signature is its only authentication. */
export function mountEvents(
  app: Pick<HttpApp, "post">,
  options: EventsOptions,
  { log, credentials }: BotContext,
): void {
  app.post(options.path, bodyLimit({ maxSize: MAX_BODY_BYTES }), async (c) => {
    const body = Buffer.from(await c.req.arrayBuffer());
    if (!isSigned(options.signingSecret, c.req.raw.headers, body)) {
      log.warn(
        `Refused a request with a bad signature. If it was Slack's, check ${options.signingSecretKey} and the clock.`,
      );
      return c.text("The signature is wrong or too old.", 401);
    }
    let payload: unknown;
    try {
      const isForm = c.req.header("content-type")?.startsWith("application/x-www-form-urlencoded");
      payload = isForm ? Object.fromEntries(new URLSearchParams(body.toString())) : JSON.parse(body.toString());
    } catch {
      return c.text("The body is not JSON.", 400);
    }
    const { data: verification } = Challenge.safeParse(payload);
    if (verification) return c.json({ challenge: verification.challenge });
    try {
      await options.handle(payload);
      return c.body(null, 200);
    } catch (error) {
      log.warn({ error: credentials.describe(error) }, "Left an event for Slack to send again");
      return c.text("The message was not stored. Send it again.", 503);
    }
  });
}
