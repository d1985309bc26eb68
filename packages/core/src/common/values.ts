import type { SharedValues } from "../ports/index.ts";

/** Changes a shared value by compare-and-set. `change` is called again whenever another writer got there first. */
export async function updateValue<Value>(
  values: SharedValues,
  key: string,
  change: (stored: unknown) => Value,
  ttlMs?: number,
): Promise<Value> {
  for (;;) {
    const { value, revision } = await values.get(key);
    const changed = change(value);
    if ((await values.set(key, changed, revision, ttlMs)) !== undefined) return changed;
  }
}

/** Runs `work` once at a time. All who call meanwhile share the next run, so each gets one that began after its call. */
export function inTurns<Result>(work: () => Promise<Result>): () => Promise<Result> {
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<Result> | undefined;
  return () => {
    if (next) return next;
    next = running.then(() => {
      next = undefined;
      return work();
    });
    running = next.catch(() => undefined);
    return next;
  };
}
