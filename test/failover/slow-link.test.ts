import { randomBytes } from "node:crypto";
import { afterAll, test } from "vitest";
import { childKey, commit, entry, noted, readAll } from "../contract/fixtures.ts";
import { natsNode, newNamespace } from "../contract/worlds.ts";
import { cleanUpCli } from "../support/cli.ts";
import { TestLink } from "../support/link.ts";
import { startNats } from "../support/nats.ts";
import { Herd, STALL, taskOf } from "./herd.ts";

const nats = await startNats();
afterAll(async () => {
  await cleanUpCli();
  await nats.close();
});

/** Random, so that compression gains little. */
const TASK = randomBytes(450_000).toString("base64");

test.concurrent("over 2 Mbit/s a node runs a task of 600,000 characters, and stops another run meanwhile", async ({
  expect,
}) => {
  using link = await TestLink.to(nats.servers[0]!.port);
  await using herd = await Herd.open({ nats: nats.url });
  herd.model.script = (request) => (taskOf(request).startsWith("wait") ? STALL : "read it");
  await herd.start("far", { nats: link.url });
  const waiting = await herd.spawn("wait");
  await herd.model.waitFor(() => true);
  link.bitsPerSecond = 2_000_000;

  const run = await herd.spawn(TASK);
  await herd.sessions.stop(waiting.childSessionKey);
  expect(await herd.announceOf(waiting)).toMatchObject({ stopped: true });
  expect(await herd.announceOf(run)).toMatchObject({ status: "success", result: "read it" });
  expect(herd.model.requests.filter((request) => taskOf(request).includes(TASK))).toHaveLength(1);
  expect(link.connections).toBe(1);
  // The task arrives once, in the command, and is never fetched again.
  expect(link.bytes.down).toBeLessThan(1.5 * TASK.length);
  expect(link.bytes.up).toBeLessThan(4 * TASK.length);
}, 120_000);

test.concurrent("a message that takes longer than any timeout crosses once each way, on one connection", async ({
  expect,
}) => {
  using link = await TestLink.to(nats.servers[0]!.port);
  const node = await natsNode({ servers: [link.url] }, newNamespace());
  link.bitsPerSecond = 550_000;
  const key = childKey();
  const [loaded, read] = await Promise.all([
    node.journal.saveSnapshot(key, TASK).then(() => node.journal.loadSnapshot(key)),
    commit(node.journal, entry(key, 0, noted("small"))).then(() => readAll(node.journal, key)),
  ]);
  await node.close();

  expect(loaded === TASK).toBe(true);
  expect(read).toMatchObject([{ type: "entry" }]);
  expect(link.connections).toBe(1);
  expect(Math.min(link.bytes.up, link.bytes.down)).toBeGreaterThan(0.7 * TASK.length);
  expect(Math.max(link.bytes.up, link.bytes.down)).toBeLessThan(1.2 * TASK.length);
});
