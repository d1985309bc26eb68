// How an entry of format 1 differs from today's. It is read for ever, and written while a node of that format is left.
import type { Entry } from "../entry.ts";

interface Typed {
  readonly type: string;
}

export interface Format1Entry extends Omit<Entry, "queue" | "events" | "effects"> {
  readonly wake: Entry["queue"];
  readonly events: readonly Typed[];
  readonly effects: readonly Typed[];
}

const RENAMED = [
  ["setAside", "repaired"],
  ["finishDeletion", "seal"],
] as const;
const OLD_NAMES = new Map<string, string>(RENAMED);
const NEW_NAMES = new Map<string, string>(RENAMED.map(([today, old]) => [old, today]));

function renamed(items: readonly Typed[], names: ReadonlyMap<string, string>): Typed[] {
  return items.map((item) => ({ ...item, type: names.get(item.type) ?? item.type }));
}

export function toFormat1({ queue, events, effects, ...rest }: Entry): Format1Entry {
  return { ...rest, wake: queue, events: renamed(events, OLD_NAMES), effects: renamed(effects, OLD_NAMES) };
}

export function fromFormat1({ wake, events, effects, ...rest }: Format1Entry): unknown {
  const entry = { ...rest, queue: wake, events: renamed(events, NEW_NAMES), effects: renamed(effects, NEW_NAMES) };
  if (!effects.some(({ type }) => type === "erase")) return entry;
  // It purged a deleted session with an effect of its own. Now such a session is closed again, like any other.
  const purge = { type: "archive", sessionKey: rest.key, runId: "", endedAt: 0, purge: true };
  return {
    ...entry,
    events: entry.events.map((event) => (event.type === "buried" ? { ...event, purged: false } : event)),
    effects: entry.effects.map((effect) => (effect.type === "erase" ? purge : effect)),
  };
}
