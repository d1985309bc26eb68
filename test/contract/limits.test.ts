import type { QueuedEntry } from "@herdcall/core";
import { describe, type TestContext, test } from "vitest";
import { type NatsOptions, startNats } from "../support/nats.ts";
import { contentOf, newFile, sourceOf } from "./files.ts";
import { announce, childKey, Collector, commit, entry, noted, readAll, rootKey } from "./fixtures.ts";
import { natsNode, SETTINGS } from "./worlds.ts";

const TICKETS = 60;
const settings = { ...SETTINGS, quotas: { main: 4, subagent: TICKETS } };

function account(limits: string): NatsOptions {
  return { config: `accounts { A { jetstream { ${limits} }, users: [{ user: me }] } }\nno_auth_user: me` };
}

async function join({ onTestFinished }: TestContext, options: NatsOptions) {
  const nats = await startNats(options);
  onTestFinished(() => nats.close());
  const node = await natsNode(nats.target, "herdcall", settings);
  onTestFinished(() => node.close());
  return node;
}

describe.concurrent("on NATS with limits", () => {
  const required = "max_bytes_required: true";
  test.for<[string, NatsOptions]>([
    ["required stream sizes", account(`${required}, max_file: 64MB`)],
    ["required stream sizes in a cluster", { servers: 3, ...account(`${required}, max_file: 64MB`) }],
    ["required stream sizes and a limit for each", account(`${required}, disk_max_stream_bytes: 2MB`)],
    ["required stream sizes and a small server", { maxStoreBytes: 64e6, ...account(required) }],
    ["required stream sizes and a small cluster", { servers: 3, maxStoreBytes: 64e6, ...account(required) }],
    ["small pull requests", { jetstreamConfig: "limits { max_request_batch: 25 }" }],
    ["few unacknowledged messages", { jetstreamConfig: `limits { max_ack_pending: ${TICKETS} }` }],
    ["small atomic batches", { jetstreamConfig: "limits { batch { max_msgs: 5 } }" }],
    ["small messages", { config: "max_payload: 16384" }],
  ])("work is stored and delivered with %s", async ([, options], context) => {
    const { expect } = context;
    const node = await join(context, options);
    const text = "x".repeat(300_000);
    const large = entry(childKey(), 0, noted(text));
    await commit(node.journal, large);
    expect(await readAll(node.journal, large.key)).toMatchObject([{ entry: large }]);
    const announced = announce(rootKey(), { output: text });
    await node.announces.store(announced);
    expect(await node.announces.get(announced.runId)).toEqual(announced);
    const { fileId } = await node.files.put(newFile(), sourceOf(Buffer.from(text)));
    expect(await contentOf(node.files, fileId)).toBe(Buffer.from(text).toString("hex"));

    const taker = new Collector<QueuedEntry>();
    node.tickets.lane("subagent", taker);
    const queue = () => commit(node.journal, entry(childKey(), 0, { queue: "subagent" }));
    await Promise.all(Array.from({ length: TICKETS }, queue));
    await taker.nth(TICKETS);
    await node.apply({ ...settings, announceRetentionDays: 1, quotas: { main: 1, subagent: 2 } });
    expect((await node.status()).lanes.subagent).toMatchObject({ quota: 2, running: TICKETS });
  });

  test.for<[string, NatsOptions, RegExp]>([
    ["memory storage only", account("max_mem: 64MB, max_file: 0"), /no file storage.*max_file/],
    ["too little storage to share out", account(`${required}, max_file: 1MB`), /no file storage.*max_file/],
    ["too few streams", account("max_streams: 3"), /seven streams.*max_streams/],
    ["too few consumers", account("max_consumers: 2"), /Raise max_consumers/],
    ["a quota above max_ack_pending", account("max_ack_pending: 10"), /limit of 10.*maxConcurrent/],
    ["tiny messages", { config: "max_payload: 1024" }, /max_payload of 1024.*16384/],
  ])("a node does not start with %s, and says what to change", async ([, options, message], context) => {
    const refusal = { code: "config", message: context.expect.stringMatching(message) };
    await context.expect(join(context, options)).rejects.toMatchObject(refusal);
  });
});
