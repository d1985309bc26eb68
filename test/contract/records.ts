import type { Announce } from "@herdcall/protocol";
import { expect, onTestFinished, test } from "vitest";
import { announce, childKey, LARGE_TEXT, rootKey, transcript, until } from "./fixtures.ts";
import type { Nodes } from "./worlds.ts";

export function recordsContract(nodes: Nodes) {
  /** Resolves once the watch hears what node `a` stores. */
  async function watch(requester: string) {
    const heard: Announce[] = [];
    onTestFinished(nodes.b.announces.watch(requester, (stored) => heard.push(stored)));
    await until(async () => {
      await nodes.a.announces.store(announce(requester, { label: "probe" }));
      expect(heard).not.toEqual([]);
    });
    return () => heard.filter(({ label }) => label !== "probe");
  }

  test("a run keeps its first announce, and watchers of its requester hear of that one alone", async () => {
    const requester = rootKey();
    const heard = await watch(requester);
    const [first, last] = [announce(requester), announce(requester)];
    expect(await nodes.b.announces.get(first.runId)).toBeUndefined();

    await nodes.a.announces.store(first);
    expect(await nodes.b.announces.get(first.runId)).toEqual(first);
    await nodes.b.announces.store({ ...first, result: "a repeat" });
    await nodes.a.announces.store(announce(rootKey()));
    await nodes.a.announces.store(last);

    expect(await nodes.a.announces.get(first.runId)).toEqual(first);
    await until(() => expect(heard()).toEqual([first, last]));
  });

  test("announces stored many times at once are stored once each", async () => {
    const requester = rootKey();
    const heard = await watch(requester);
    const announces = Array.from({ length: 30 }, () => announce(requester));
    await Promise.all([nodes.a, nodes.a, nodes.b].flatMap((node) => announces.map((one) => node.announces.store(one))));
    const last = announce(requester);
    await nodes.a.announces.store(last);
    await until(() => expect(heard().at(-1)).toEqual(last));
    expect(heard()).toHaveLength(announces.length + 1);
  });

  test("an announce above the message limit is stored and heard whole", async () => {
    const requester = rootKey();
    const heard = await watch(requester);
    const large = announce(requester, { output: LARGE_TEXT });
    await nodes.a.announces.store(large);
    expect(await nodes.b.announces.get(large.runId)).toEqual(large);
    await until(() => expect(heard()).toEqual([large]));
  });

  test("the archive keeps each session of a key once, oldest first, until the key is erased", async () => {
    const [key, other] = [rootKey(), childKey()];
    const saved = [transcript(key), transcript(key, LARGE_TEXT), transcript(key)];
    const kept = transcript(other);
    expect(await nodes.b.archive.load(key)).toEqual([]);
    for (const one of [...saved, kept, ...saved]) await nodes.a.archive.save(one);
    expect(await nodes.b.archive.load(key)).toEqual(saved);

    await nodes.a.archive.erase(key);
    expect(await nodes.b.archive.load(key)).toEqual([]);
    expect(await nodes.b.archive.load(other)).toEqual([kept]);
  });
}
