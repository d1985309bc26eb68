import { HerdcallError, type Route } from "@herdcall/protocol";
import { nearest } from "./nearest.ts";

export const CHAT_SERVICES = ["slack", "telegram", "matrix"] as const;

/**
 * Refuses a misspelt channel, which is certain because no config can add a channel. A webhook or an account that this
 * node lacks may be in another node's config.
 */
export function checkRoute({ channel }: Route): void {
  const { name, isSlip } = nearest(channel, [...CHAT_SERVICES, "webhook"]);
  if (!isSlip || name === channel) return;
  throw new HerdcallError(
    "invalid",
    `Invalid route.channel: there is no channel "${channel}". Did you mean "${name}"?`,
  );
}
