import { errorMessage } from "@herdcall/protocol";

/** `fetch` says only "fetch failed", and keeps the reason in `cause`. */
export function describeError(error: unknown): string {
  const cause = error instanceof Error && error.cause !== undefined ? describeError(error.cause) : "";
  const message = errorMessage(error);
  return message.includes(cause) ? message : `${message}: ${cause}`;
}
