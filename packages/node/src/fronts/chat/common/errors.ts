import { parseRetryAfter } from "../../../common/retry-after.ts";

/** A longer `Retry-After` is more likely a mistake, and would silence a chat for that long. */
const MAX_WAIT_MS = 3_600_000;

/** A failure at a chat service, classified by what to do about it. Any other error counts as transient. */
export class ChatError extends Error {
  override readonly name = "ChatError";
  /**
   * `transient` is retried. `refused` is never retried. `credentials` is retried until someone corrects the config key
   * that the message names.
   */
  readonly kind: "transient" | "refused" | "credentials";
  /** How long the service asked to be left alone. */
  readonly afterMs: number | undefined;

  constructor(kind: ChatError["kind"], message: string, afterMs?: number) {
    super(message);
    this.kind = kind;
    this.afterMs = afterMs && Math.min(afterMs, MAX_WAIT_MS);
  }
}

/** A wait of 0 counts as none given, so that the usual back-off applies. */
export function retryAfterMs(response: Response): number | undefined {
  return parseRetryAfter(response.headers.get("retry-after")) || undefined;
}

export function isTransientStatus(status: number): boolean {
  return status >= 500 || [408, 409, 425, 429].includes(status);
}
