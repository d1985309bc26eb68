export type Serializer = <Result>(key: string, task: () => Promise<Result>) => Promise<Result>;

/** Runs the tasks of each key one after another, and keeps nothing for a key that has none. */
export function createSerializer(): Serializer {
  const tails = new Map<string, Promise<unknown>>();
  return async (key, task) => {
    const tail = (tails.get(key) ?? Promise.resolve()).then(task, task);
    tails.set(key, tail);
    try {
      return await tail;
    } finally {
      if (tails.get(key) === tail) tails.delete(key);
    }
  };
}
