import { nearest } from "./nearest.ts";

export const CHAT_SERVICES = ["slack", "telegram", "matrix"] as const;

/** The channel that a route's `channel` is a misspelling of, if any. No config can add a channel, so this is certain. */
export function intendedChannel(written: string): string | undefined {
  const { name, isSlip } = nearest(written, [...CHAT_SERVICES, "webhook"]);
  return isSlip && name !== written ? name : undefined;
}
