import { once } from "node:events";
import { Lease } from "@herdcall/node/fronts/chat/common/lease";
import { expect, test } from "vitest";
import { startNats } from "../support/nats.ts";
import { openGateway } from "./gateway.ts";

test("a holder that was replaced cannot move the state, and its work is stopped", async () => {
  await using nats = await startNats();
  await using gateway = await openGateway(nats, {});
  const { values } = gateway.backend;
  const lease = new Lease(values, "poller.test", 0);
  const working = Promise.withResolvers<AbortSignal>();
  const holding = lease.hold(new AbortController().signal, (held) => {
    working.resolve(held);
    return once(held, "abort");
  });
  const failure = holding.catch((error: Error) => error.message);
  const held = await working.promise;
  await lease.update(() => 1);

  // What another node writes when it takes over from one that froze.
  const taken = { holder: "another", state: 2 };
  while ((await values.set("poller.test", taken, (await values.get("poller.test")).revision)) === undefined);
  await expect(lease.update(() => 1)).rejects.toThrow("no longer holds");
  expect(await failure).toContain("no longer holds");
  expect(held.aborted).toBe(true);
  expect((await values.get("poller.test")).value).toEqual(taken);
});
