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
