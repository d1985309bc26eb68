import type { Archive } from "@herdcall/core";

// A node that was down must learn what was erased meanwhile. That the store no longer has a session proves
// nothing, as the folder may have served another cluster. So each erasure leaves an empty record in the archive,
// filed by day under a name that is no session key.

const DAY_MS = 86_400_000;

function shelfOf(at: number): string {
  return `erased:${new Date(at).toISOString().slice(0, 10)}`;
}

export function recordErasure(archive: Archive, sessionId: string, at: number): Promise<void> {
  return archive.save({ v: 1, sessionKey: shelfOf(at), sessionId, ancestors: [], createdAt: at, messages: [] });
}

/** Looks a day further each way, for clocks that differ. */
export async function erasedBetween(archive: Archive, from: number, to: number): Promise<Set<string>> {
  const erased = new Set<string>();
  for (let at = to + DAY_MS; at > from - 2 * DAY_MS; at -= DAY_MS) {
    for (const { sessionId } of await archive.load(shelfOf(at))) erased.add(sessionId);
  }
  return erased;
}
