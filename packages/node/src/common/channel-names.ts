import { HerdcallError, type Route } from "@herdcall/protocol";
import { nearest } from "./nearest.ts";

export const CHAT_SERVICES = ["slack", "telegram", "matrix"] as const;

/**
 * The channel that `written` is a misspelling of, if any. The set of channels is fixed, so no config can make it valid.
 */
export function intendedChannel(written: string): string | undefined {
  const { name, isSlip } = nearest(written, [...CHAT_SERVICES, "webhook"]);
  return isSlip && name !== written ? name : undefined;
}

/** Only a misspelt channel is refused. A webhook or account that this node lacks may be in another node's config. */
export function checkRoute({ channel }: Route): void {
  const intended = intendedChannel(channel);
  if (!intended) return;
  throw new HerdcallError(
    "invalid",
    `Invalid route.channel: there is no channel "${channel}". Did you mean "${intended}"?`,
  );
}
