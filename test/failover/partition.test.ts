import { connectBackend } from "@herdcall/node/adapters/nats/index";
import { jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { test } from "vitest";
import { childKey, entry, until } from "../contract/fixtures.ts";
import { natsNode, silent } from "../contract/worlds.ts";
import { startNats } from "../support/nats.ts";

const EVENTUALLY = { timeout: 45_000 };

test.concurrent("when a log's leader is cut off, its node is not ready, and those who know other servers move", async ({
  expect,
  onTestFinished,
}) => {
  await using nats = await startNats({ servers: 3, partitions: true, advertise: false });
  await (await natsNode(nats.target, "herdcall")).close();
  const observer = await connect({ servers: nats.urls });
  const { cluster } = await (await jetstreamManager(observer)).streams.info("herdcall_sub");
  await observer.close();
  const leader = nats.servers.find(({ name }) => name === cluster?.leader)!;

  // The client picks one of its servers at random, so connect until it has picked the leader.
  const onLeader = async <Peer extends { close(): Promise<void> }>(open: () => Promise<Peer>): Promise<Peer> => {
    for (;;) {
      const newest = async () =>
        Math.max(0, ...(await leader.monitor("/connz")).connections.map(({ cid }: any) => cid));
      const before = await newest();
      const peer = await open();
      onTestFinished(() => peer.close());
      if ((await newest()) > before) return peer;
      await peer.close();
    }
  };
  const stranded = await onLeader(() => natsNode({ servers: [leader.url] }, "herdcall"));
  const moving = await onLeader(() => natsNode(nats.target, "herdcall"));
  const client = await onLeader(() => connectBackend({ target: nats.target, namespace: "herdcall", log: silent }));
  await expect.poll(() => stranded.canWrite(), EVENTUALLY).toBe(true);

  nats.isolate(leader);
  await expect.poll(() => stranded.canWrite(), EVENTUALLY).toBe(false);
  const next = entry(childKey(), 0);
  await until(() => moving.journal.append(next), 45_000);
  await until(async () => expect(await client.journal.revision(next.key)).toBe(1), 45_000);
  await expect.poll(() => moving.canWrite(), EVENTUALLY).toBe(true);
  expect(stranded.canWrite()).toBe(false);
  // Checking stores nothing, so the entry is all there is.
  expect((await moving.status()).store.bytes).toBeLessThan(1000);
});
