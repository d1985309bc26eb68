import type { ChatRefusal, SharedValues } from "@herdcall/core";

const MAX_ROWS = 20;

/** A short list of undelivered messages, newest first, that all nodes share and the cluster's status shows. */
class StatusList {
  readonly #key: string;
  readonly #shownForMs: number;

  constructor(key: string, shownForMs: number) {
    this.#key = key;
    this.#shownForMs = shownForMs;
  }

  /** Replaces any row with the same id. */
  add(values: SharedValues, row: ChatRefusal): Promise<void> {
    return this.#replace(values, row.id, [row]);
  }

  remove(values: SharedValues, id: string): Promise<void> {
    return this.#replace(values, id, []);
  }

  async read(values: SharedValues): Promise<ChatRefusal[]> {
    const { value = [] } = await values.get(this.#key);
    return (value as ChatRefusal[]).filter(({ at }) => Date.now() - at < this.#shownForMs);
  }

  async #replace(values: SharedValues, id: string, added: readonly ChatRefusal[]): Promise<void> {
    for (;;) {
      const { value = [], revision } = await values.get(this.#key);
      const rows = value as ChatRefusal[];
      const others = rows.filter((row) => row.id !== id);
      if (added.length === 0 && others.length === rows.length) return;
      if ((await values.set(this.#key, [...added, ...others].slice(0, MAX_ROWS), revision)) !== undefined) return;
    }
  }
}

/** Messages that will never be delivered. */
export const refusals = new StatusList("refusals", 7 * 24 * 3_600_000);

/** Webhooks and accounts that messages are waiting for. A row is renewed while the wait lasts. */
export const waitingTargets = new StatusList("waitingTargets", 5 * 60_000);

/** What waits for a missing webhook or account, and then what was refused for good. */
export async function recentRefusals(values: SharedValues): Promise<ChatRefusal[]> {
  return (await Promise.all([waitingTargets.read(values), refusals.read(values)])).flat();
}
