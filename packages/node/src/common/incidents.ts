import type { SetAside, SharedValues } from "@herdcall/core";

const KEPT = 20;
const KEPT_MS = 7 * 24 * 3_600_000;

/** The last few incidents of one kind, kept in a shared value for `herdcall status`. */
export class Incidents<Incident extends { readonly id: string; readonly at: number }> {
  readonly #key: string;

  constructor(key: string) {
    this.#key = key;
  }

  /** Replaces any incident with the same id. */
  record(values: SharedValues, incident: Incident): Promise<void> {
    return this.#update(values, (rows) => [incident, ...rows.filter(({ id }) => id !== incident.id)].slice(0, KEPT));
  }

  remove(values: SharedValues, id: string): Promise<void> {
    return this.#update(values, (rows) =>
      rows.some((row) => row.id === id) ? rows.filter((row) => row.id !== id) : undefined,
    );
  }

  /** Newest first. */
  async list(values: SharedValues): Promise<Incident[]> {
    const { value = [] } = await values.get(this.#key);
    return (value as Incident[]).filter(({ at }) => Date.now() - at < KEPT_MS);
  }

  /** Tries again if another node wrote first. Writes nothing if `change` returns nothing. */
  async #update(values: SharedValues, change: (rows: Incident[]) => Incident[] | undefined): Promise<void> {
    for (;;) {
      const { value = [], revision } = await values.get(this.#key);
      const rows = change(value as Incident[]);
      if (!rows || (await values.set(this.#key, rows, revision)) !== undefined) return;
    }
  }
}

export const setAsideSessions = new Incidents<SetAside>("set_aside");
