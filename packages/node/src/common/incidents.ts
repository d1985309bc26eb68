import type { SetAside, SharedValues } from "@herdcall/core";

const KEPT = 20;
const KEPT_MS = 7 * 24 * 3_600_000;

/** The last few incidents of one kind, kept in a shared value for the status. A new one replaces any with its id. */
export function recentIncidents<Incident extends { readonly id: string; readonly at: number }>(
  key: string,
): {
  record(values: SharedValues, incident: Incident): Promise<void>;
  /** Newest first. */
  list(values: SharedValues): Promise<Incident[]>;
} {
  return {
    async record(values, incident) {
      for (;;) {
        const { value = [], revision } = await values.get(key);
        const others = (value as Incident[]).filter(({ id }) => id !== incident.id);
        if ((await values.set(key, [incident, ...others].slice(0, KEPT), revision)) !== undefined) return;
      }
    },
    async list(values) {
      const { value = [] } = await values.get(key);
      return (value as Incident[]).filter(({ at }) => Date.now() - at < KEPT_MS);
    },
  };
}

export const setAsideSessions = recentIncidents<SetAside>("set_aside");
