import type { ChatRefusal, SharedValues } from "@herdcall/core";

const KEY = "refusals";
const KEPT = 20;
const KEPT_MS = 7 * 24 * 3_600_000;

export async function recordRefusal(values: SharedValues, refusal: ChatRefusal): Promise<void> {
  for (;;) {
    const { value = [], revision } = await values.get(KEY);
    const others = (value as ChatRefusal[]).filter(({ id }) => id !== refusal.id);
    if ((await values.set(KEY, [refusal, ...others].slice(0, KEPT), revision)) !== undefined) return;
  }
}

/** Newest first. */
export async function recentRefusals(values: SharedValues): Promise<ChatRefusal[]> {
  const { value = [] } = await values.get(KEY);
  return (value as ChatRefusal[]).filter(({ at }) => Date.now() - at < KEPT_MS);
}
