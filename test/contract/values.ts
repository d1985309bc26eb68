import { expect, test } from "vitest";
import type { Nodes } from "./worlds.ts";

export function valuesContract(nodes: Nodes) {
  const listed = async (prefix: string) =>
    Object.fromEntries((await Array.fromAsync(nodes.b.values.list(prefix))).map(({ key, value }) => [key, value]));

  test("of two writes from one revision, one is stored", async () => {
    const revisions = await Promise.all([nodes.a.values.set("race", 0, 0), nodes.b.values.set("race", 1, 0)]);
    const winner = revisions.findIndex(Boolean);
    expect(revisions[1 - winner]).toBeUndefined();
    expect(await nodes.b.values.get("race")).toEqual({ value: winner, revision: revisions[winner] });
  });

  test("a list has the latest value of each key under whole words, and an erasure takes just those", async () => {
    const { values } = nodes.a;
    expect(await listed("fruit.a")).toEqual({});
    for (const key of ["fruit.a", "fruit.a.-", "fruit.a.y.z", "fruit.ab.x"]) await values.set(key, key, 0);
    await values.set("fruit.a.-", null, (await values.get("fruit.a.-")).revision, 60_000);
    expect(await listed("fruit.a")).toEqual({ "fruit.a.-": null, "fruit.a.y.z": "fruit.a.y.z" });

    await values.erase("fruit.a");
    expect(await nodes.b.values.get("fruit.a.y.z")).toEqual({ value: undefined, revision: 0 });
    expect(await listed("fruit")).toEqual({ "fruit.a": "fruit.a", "fruit.ab.x": "fruit.ab.x" });
    expect(await values.set("fruit.a.-", "again", 0)).toBeDefined();
  });

  test("a list of several pages has each key once, even one that is set meanwhile", async () => {
    const keys = Array.from({ length: 300 }, (_, index) => `many.${index}`);
    const revisions = await Promise.all(keys.map((key) => nodes.a.values.set(key, 1, 0)));
    const seen: string[] = [];
    for await (const { key } of nodes.b.values.list("many")) {
      if (seen.push(key) > 1) continue;
      await Promise.all([0, 299].map((index) => nodes.a.values.set(keys[index]!, 2, revisions[index]!)));
    }
    expect(seen.toSorted()).toEqual(keys.toSorted());
  });
}
