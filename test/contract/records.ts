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

  test("a requester's announces are listed until they are erased", async () => {
    const requester = rootKey();
    const all = [announce(requester), announce(requester, { output: LARGE_TEXT }), announce(requester)];
    for (const one of [...all, announce(rootKey())]) await nodes.a.announces.store(one);
    await nodes.a.announces.erase([all[0]!.runId]);
    const kept = all.slice(1).map(({ runId, childSessionKey }) => ({ runId, childSessionKey }));
    expect(await nodes.b.announces.listFor(requester)).toEqual(kept);
  });

  test("the same key in two tenants has its own announces and archive", async () => {
    const key = rootKey();
    const heard = await watch(key);
    const [ours, theirs, plain] = ["acme", "other", undefined].map((tenant) => ({
      announced: announce(key, { tenant }),
      saved: { ...transcript(key, tenant === "acme" ? LARGE_TEXT : "small"), tenant },
    }));
    const heardInside: Announce[] = [];
    onTestFinished(nodes.a.announces.watch(`acme/${key}`, (one) => heardInside.push(one)));
    for (const { announced, saved } of [theirs!, ours!, plain!]) {
      await nodes.a.announces.store(announced);
      await nodes.a.archive.save(saved);
    }
    await until(() => expect([heardInside, heard()]).toEqual([[ours!.announced], [plain!.announced]]));
    expect(await nodes.b.announces.listFor(`acme/${key}`)).toMatchObject([{ runId: ours!.announced.runId }]);
    expect(await nodes.b.archive.load(`acme/${key}`)).toEqual([ours!.saved]);

    await nodes.a.archive.erase(`acme/${key}`, [ours!.saved.sessionId]);
    const left = await Promise.all([`acme/${key}`, `other/${key}`, key].map((one) => nodes.b.archive.load(one)));
    expect(left).toEqual([[], [theirs!.saved], [plain!.saved]]);
  });

  test("the archive keeps each session of a key once, oldest first, until it is erased", async () => {
    const [key, other] = [rootKey(), childKey()];
    const saved = [transcript(key), transcript(key, LARGE_TEXT), transcript(key)];
    const kept = transcript(other);
    expect(await nodes.b.archive.load(key)).toEqual([]);
    for (const one of [...saved, kept, ...saved]) await nodes.a.archive.save(one);
    expect(await nodes.b.archive.load(key)).toEqual(saved);

    const [first, large, last] = saved;
    await nodes.a.archive.erase(key, [first!.sessionId, large!.sessionId]);
    expect(await nodes.b.archive.load(key)).toEqual([last]);
    expect(await nodes.b.archive.load(other)).toEqual([kept]);
  });

  test("no save brings back an erased session, be it a repeat, a first or one at the same moment", async () => {
    const key = rootKey();
    const [saved, late, later] = [transcript(key), transcript(key, LARGE_TEXT), transcript(key)];
    const racing = Array.from({ length: 10 }, () => transcript(key));
    const ids = [saved, late, ...racing].map(({ sessionId }) => sessionId);
    await nodes.a.archive.save(saved);
    await Promise.all([
      nodes.a.archive.erase(key, ids),
      nodes.b.archive.erase(key, ids),
      ...racing.map((one) => nodes.b.archive.save(one)),
    ]);
    for (const one of [saved, late, later]) await nodes.b.archive.save(one);
    expect(await nodes.a.archive.load(key)).toEqual([later]);
  });

  test("the archive's changes go on from a cursor, and hold no erased transcript", async () => {
    const key = rootKey();
    const [kept, erased, later] = [transcript(key, LARGE_TEXT), transcript(key), transcript(key)];
    let { cursor } = await nodes.b.archive.changes();
    async function news() {
      const { changes, cursor: reached } = await nodes.b.archive.changes(cursor);
      cursor = reached;
      return Array.fromAsync(changes);
    }
    for (const one of [kept, erased]) await nodes.a.archive.save(one);
    await nodes.a.archive.erase(key, [erased.sessionId]);
    expect(await news()).toEqual([
      { type: "archived", transcript: kept },
      { type: "erased", sessionId: erased.sessionId },
    ]);
    expect(await news()).toEqual([]);
    await nodes.a.archive.save(later);
    expect(await news()).toEqual([{ type: "archived", transcript: later }]);
    await nodes.a.archive.erase(key, [later.sessionId]);
    expect(await news()).toEqual([{ type: "erased", sessionId: later.sessionId }]);
  });

  test("an erased announce keeps its figures and metadata, and no repeat brings back its text", async () => {
    const requester = rootKey();
    const heard = await watch(requester);
    const fields = { notes: "notes", metadata: { customerId: "c1" }, route: { channel: "slack", to: "C1" } };
    const erased = [announce(requester, fields), announce(requester, { ...fields, output: LARGE_TEXT })];
    const [kept, last] = [announce(requester), announce(requester)];
    for (const one of [...erased, kept]) await nodes.a.announces.store(one);
    await until(() => expect(heard()).toHaveLength(3));

    const runIds = [...erased.map(({ runId }) => runId), last.runId];
    await Promise.all([nodes.a.announces.erase(runIds), nodes.b.announces.erase(runIds)]);
    for (const one of erased) await nodes.b.announces.store(one);
    await nodes.a.announces.erase(runIds);

    const blank = { label: "", result: "", output: "", notes: "", text: "", route: null, erased: true };
    for (const one of erased) expect(await nodes.b.announces.get(one.runId)).toEqual({ ...one, ...blank });
    expect(await nodes.b.announces.get(kept.runId)).toEqual(kept);
    await nodes.a.announces.store(last);
    await until(() => expect(heard().slice(3)).toEqual([last]));
  });
}
