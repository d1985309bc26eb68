import type { AssistantMessage } from "@earendil-works/pi-ai";
import { isContextOverflow } from "@earendil-works/pi-ai/utils/overflow";
import { isRetryableAssistantError } from "@earendil-works/pi-ai/utils/retry";
import type { ModelResult } from "@herdcall/core";
import type { Access } from "./auth.ts";
import type { Endpoint } from "./endpoint.ts";
import type { Exchange } from "./transport.ts";

export type Failure = Extract<ModelResult, { type: "failed" }>;

const MAX_DETAIL_CHARS = 500;
/** The shortest run of a credential that is removed. Providers echo keys whole, cut short or masked in the middle. */
const FRAGMENT_CHARS = 8;
/** A 429 that no wait will cure. */
const OUT_OF_CREDIT = /insufficient_quota|credit balance|insufficient balance/i;
/** Google answers a wrong key with a 400. */
const WRONG_KEY = /API key not valid|API_KEY_INVALID|API key expired/i;

/** Decides whether a failed call is worth repeating, and words it for a person. */
export function describeFailure(
  message: AssistantMessage,
  exchange: Exchange,
  endpoint: Endpoint,
  access: Access,
): Failure {
  const { ref, provider } = endpoint.entry;
  const { status = 200, fault, retryAfterMs } = exchange;
  const { origin } = new URL(endpoint.model.baseUrl);
  const raw = message.errorMessage ?? "";
  const detail = summarize(raw, access);
  const failed = (reason: Failure["reason"], error: string): Failure => ({ type: "failed", reason, error });

  if (status === 401 || (status === 400 && WRONG_KEY.test(raw))) {
    const what = access.key === undefined ? "wants a credential" : "rejected the API key";
    return failed("fatal", `${provider} ${what} (HTTP ${status}). ${access.remedy}`);
  }
  if (status >= 300) {
    const answer = `${ref} answered HTTP ${status}${detail && `: ${detail}`}.`;
    if (status < 400)
      return failed(
        "fatal",
        `${origin} answered with a redirect. Set the base URL of ${provider} to the final address.`,
      );
    if (status === 403) return failed("fatal", `${answer} ${access.remedy}`);
    if (status === 404)
      return failed("fatal", `${answer} Check the model's name, and the base URL and api of ${provider}.`);
    if (status === 402 || OUT_OF_CREDIT.test(raw)) return failed("fatal", `${answer} Add credit to the account.`);
    if (status !== 429 && isContextOverflow(message)) return failed("overflow", answer);
    if (status === 408 || status === 409 || status === 429 || status >= 500) {
      return { ...failed("transient", answer), retryAfterMs: retryAfterMs ?? retryDelayInBody(raw) };
    }
    return failed("fatal", answer);
  }
  if (fault?.type === "stalled") {
    return failed("transient", `${ref} stalled and was cut off. If it is only slow, raise models.stallTimeoutSeconds.`);
  }
  if (fault?.type === "oversize") return failed("fatal", `${ref} sent a reply that never ended, and was cut off.`);
  if (fault?.type === "network") {
    const cause = (fault.error as NodeJS.ErrnoException).code ?? summarize(fault.error.message, access);
    return exchange.status === undefined
      ? failed(
          "transient",
          `Cannot reach ${provider} at ${origin} (${cause}). Check the address and that the server is up.`,
        )
      : failed("transient", `The connection to ${ref} broke during the reply (${cause}).`);
  }
  if (isContextOverflow(message)) return failed("overflow", `${ref} failed: ${detail}.`);
  const isGarbled = exchange.status !== undefined && /JSON|MALFORMED_FUNCTION_CALL/.test(raw);
  return failed(isGarbled || isRetryableAssistantError(message) ? "transient" : "fatal", `${ref} failed: ${detail}.`);
}

/** Google puts the delay in the body. */
function retryDelayInBody(raw: string): number | undefined {
  const seconds = /retryDelay\\*": ?\\*"([\d.]+)s/.exec(raw)?.[1];
  return seconds === undefined ? undefined : Number(seconds) * 1000;
}

/** The provider's own words on one line, out of their JSON wrapping and with no credential in them. */
export function summarize(raw: string, access: Access): string {
  const text = redact(unwrap(raw).slice(0, 10 * MAX_DETAIL_CHARS), [access.key ?? "", ...Object.values(access.headers)])
    .replaceAll(/[\s\p{Cc}]+/gu, " ")
    .replace(/^(?:.{0,40} API error \(\d+\):|\d{3}:?) /, "")
    .replace(/[. ]+$/, "");
  return text.length > MAX_DETAIL_CHARS ? `${text.slice(0, MAX_DETAIL_CHARS)}…` : text;
}

function unwrap(text: string): string {
  try {
    const body = JSON.parse(text.slice(text.indexOf("{"))) as { message?: unknown; error?: { message?: unknown } };
    const message = body.error?.message ?? body.message;
    return typeof message === "string" ? unwrap(message) : text;
  } catch {
    return text;
  }
}

function redact(text: string, secrets: readonly string[]): string {
  const hidden = new Uint8Array(text.length);
  for (const secret of secrets.flatMap((value) => [value, encodeURIComponent(value)])) {
    // Stand-ins such as "x", which keyless servers are given, would blank out ordinary words.
    if (secret.length < 4) continue;
    const width = Math.min(FRAGMENT_CHARS, secret.length);
    for (let start = 0; start + width <= secret.length; start++) {
      const fragment = secret.slice(start, start + width);
      for (let at = text.indexOf(fragment); at >= 0; at = text.indexOf(fragment, at + 1))
        hidden.fill(1, at, at + width);
    }
  }
  return text.replaceAll(/[^]/g, (char, at: number) => (!hidden[at] ? char : hidden[at - 1] ? "" : "[redacted]"));
}
