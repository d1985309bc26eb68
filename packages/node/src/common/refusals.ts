import type { ChatRefusal, SharedValues } from "@herdcall/core";
import { Incidents } from "./incidents.ts";

/** Messages that will never be delivered. */
export const refusals = new Incidents<ChatRefusal>("refusals");

/** Webhooks and accounts that messages are waiting for. A row is renewed while the wait lasts. */
export const waitingTargets = new Incidents<ChatRefusal>("waitingTargets");
const WAIT_SHOWN_MS = 5 * 60_000;

/**
 * For `herdcall status`: messages that wait for a missing webhook or account, then those that were refused for good.
 */
export async function recentRefusals(values: SharedValues): Promise<ChatRefusal[]> {
  const [waiting, refused] = await Promise.all([waitingTargets.list(values), refusals.list(values)]);
  return [...waiting.filter(({ at }) => Date.now() - at < WAIT_SHOWN_MS), ...refused];
}
