import {
  type Logger,
  LogLevel,
  WebAPIPlatformError,
  WebAPIRateLimitedError,
  type WebClientOptions,
} from "@slack/web-api";
import { describeError } from "../../../common/describe-error.ts";
import type { Env } from "../../../system/env.ts";
import { fetchFor } from "../../../system/proxy.ts";
import { REQUEST_TIMEOUT_MS } from "../common/channel.ts";
import { ChatError } from "../common/errors.ts";

const BAD_TOKEN: ReadonlySet<string> = new Set([
  "account_inactive",
  "invalid_auth",
  "missing_scope",
  "not_allowed_token_type",
  "not_authed",
  "token_expired",
  "token_revoked",
]);

const TRANSIENT: ReadonlySet<string> = new Set([
  "fatal_error",
  "internal_error",
  "message_limit_exceeded",
  "org_login_required",
  "rate_limited",
  "ratelimited",
  "request_timeout",
  "service_unavailable",
  "team_added_to_org",
]);

/** A preview would have Slack fetch whatever URL a model wrote. */
export const NO_PREVIEWS = { unfurl_links: false, unfurl_media: false } as const;

const ignore = (): void => {};

/** The SDKs would log to the console, tokens and message text included. Their failures reach us as errors. */
export const silentLogger: Logger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: () => LogLevel.ERROR,
};

/** The SDK's retries are off. The session's outbox retries instead, and that survives a restart. */
export function clientOptions(apiUrl: string | undefined, env: Env): WebClientOptions {
  return {
    ...(apiUrl !== undefined && { slackApiUrl: apiUrl }),
    fetch: fetchFor(env),
    logger: silentLogger,
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout: REQUEST_TIMEOUT_MS,
  };
}

/** Slack gives `channel_not_found` for a private chat that the bot is not in. */
export function isNotAMember(error: unknown): boolean {
  return error instanceof WebAPIPlatformError && ["not_in_channel", "channel_not_found"].includes(error.data.error);
}

export function classify(error: unknown, tokenKey: string): ChatError {
  if (error instanceof WebAPIRateLimitedError) {
    return new ChatError("transient", "Slack: ratelimited", error.retryAfter * 1000);
  }
  // The SDK passes off any body that is not JSON, such as a proxy's error page, as an error code.
  if (!(error instanceof WebAPIPlatformError) || !/^\w+$/.test(error.data.error)) {
    return new ChatError("transient", `Slack is unreachable: ${describeError(error)}`);
  }
  const code = error.data.error;
  if (BAD_TOKEN.has(code)) {
    return new ChatError(
      "credentials",
      `Slack rejects ${tokenKey} (${code}). Check the token and its scopes in the app's settings.`,
    );
  }
  const remedy = isNotAMember(error) ? ". Check the id, and invite the bot there." : "";
  return new ChatError(TRANSIENT.has(code) ? "transient" : "refused", `Slack: ${code}${remedy}`);
}
