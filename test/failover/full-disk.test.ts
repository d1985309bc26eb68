import { randomBytes } from "node:crypto";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, test } from "vitest";
import { childKey, commit, entry, noted, readAll, until } from "../contract/fixtures.ts";
import { natsNode } from "../contract/worlds.ts";
import { cleanUpCli, tempDir } from "../support/cli.ts";
import { startNats } from "../support/nats.ts";
import { canMountDisk, smallDisk } from "../support/small-disk.ts";
import { Herd, ROOT, taskOf } from "./herd.ts";

afterAll(cleanUpCli);

const EVENTUALLY = { timeout: 45_000 };
/** Random, since entries are compressed, and far more than is left in the last page of a file. */
const TEXT = randomBytes(45_000).toString("base64");

describe.skipIf(!canMountDisk).concurrent("when the disk fills", () => {
  test("a node on the embedded server answers 507, and recovers by itself with nothing lost", async ({ expect }) => {
    using disk = await smallDisk(32);
    const gate = Promise.withResolvers<void>();
    await using herd = await Herd.open({
      nats: undefined,
      script: async (request) => (taskOf(request).startsWith("open") ? gate.promise.then(() => TEXT) : "done"),
    });
    const stateDir = tempDir();
    mkdirSync(join(stateDir, "nats"));
    symlinkSync(disk.path, join(stateDir, "nats/jetstream"));
    const node = await herd.start("a", { stateDir });
    const readiness = async () => (await node.request("/readyz")).status;
    const ended = await herd.announceOf(await herd.spawn("ended"));
    const open = await herd.spawn("open");
    await herd.model.waitFor((request) => taskOf(request).startsWith("open"));

    disk.fill();
    gate.resolve();
    const refused = await node.request(`/v1/sessions/${ROOT}/spawn`, { task: TEXT });
    expect([refused.status, await refused.text()]).toEqual([507, expect.stringMatching(/store_full.*disk/)]);
    expect(await readiness()).toBe(503);

    disk.free();
    await expect.poll(readiness, EVENTUALLY).toBe(200);
    expect(await herd.announceOf(open)).toMatchObject({ status: "success", output: TEXT });
    expect(await herd.announceOf(ended)).toEqual(ended);
    expect(await herd.announceOf(await herd.spawn("later"))).toMatchObject({ status: "success" });
    expect(herd.model.requests.map((request) => taskOf(request).slice(0, 5).trim())).toEqual([
      "ended",
      "open",
      "later",
    ]);
  });

  test.for([1, 3] as const)(
    "writes to %i external servers name the disk, and work again after their restart",
    async (servers, { expect, onTestFinished }) => {
      using disk = await smallDisk(32);
      await using nats = await startNats({ servers, parent: disk.path });
      const node = await natsNode(nats.target, "herdcall");
      onTestFinished(() => node.close());
      const kept = entry(childKey(), 0, noted(TEXT));
      await commit(node.journal, kept);

      disk.fill();
      const pile = () => Array.from({ length: 10 }, () => node.journal.append(entry(childKey(), 0, noted(TEXT))));
      const refusals = Array(10).fill({ type: "rejected", reason: expect.stringContaining("disk") });
      await until(async () => expect(await Promise.all(pile())).toEqual(refusals), 45_000);
      await expect.poll(() => node.canWrite(), EVENTUALLY).toBe(false);

      disk.free();
      await Promise.all(nats.servers.map((server) => server.restart()));
      await expect.poll(() => node.canWrite(), EVENTUALLY).toBe(true);
      expect(await readAll(node.journal, kept.key)).toMatchObject([{ entry: kept }]);
      expect(await Promise.all(pile())).toMatchObject(Array(10).fill({ type: "committed" }));
    },
  );
});

test.concurrent("a node is not ready while the store is at its limit, and is again once room is made", async ({
  expect,
  onTestFinished,
}) => {
  await using nats = await startNats({ maxStoreBytes: 500_000 });
  const node = await natsNode(nats.target, "herdcall");
  onTestFinished(() => node.close());
  const key = childKey();
  let revision = 0;
  for (;;) {
    const result = await node.journal.append(entry(key, revision, noted(TEXT)));
    if (result.type !== "committed") break;
    ({ revision } = result);
  }
  expect(node.canWrite()).toBe(false);
  await node.journal.truncate(key, revision);
  await expect.poll(() => node.canWrite(), EVENTUALLY).toBe(true);
});
