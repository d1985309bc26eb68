import type { ChatRefusal, SharedValues } from "@herdcall/core";
import { recentIncidents } from "./incidents.ts";

/** Undelivered messages of one kind. Unlike other incidents they can be resolved, and their rows are then removed. */
function undelivered(
  key: string,
): ReturnType<typeof recentIncidents<ChatRefusal>> & { remove(values: SharedValues, id: string): Promise<void> } {
  return {
    ...recentIncidents<ChatRefusal>(key),
    async remove(values, id) {
      for (;;) {
        const { value = [], revision } = await values.get(key);
        const rows = value as ChatRefusal[];
        const others = rows.filter((row) => row.id !== id);
        if (others.length === rows.length || (await values.set(key, others, revision)) !== undefined) return;
      }
    },
  };
}

/** Messages that will never be delivered. */
export const refusals = undelivered("refusals");

/** Webhooks and accounts that messages are waiting for. A row is renewed while the wait lasts. */
export const waitingTargets = undelivered("waitingTargets");
const WAIT_SHOWN_MS = 5 * 60_000;

/** What waits for a missing webhook or account, and then what was refused for good. */
export async function recentRefusals(values: SharedValues): Promise<ChatRefusal[]> {
  const [waiting, refused] = await Promise.all([waitingTargets.list(values), refusals.list(values)]);
  return [...waiting.filter(({ at }) => Date.now() - at < WAIT_SHOWN_MS), ...refused];
}
