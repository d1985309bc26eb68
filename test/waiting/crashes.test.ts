import { readFileSync } from "node:fs";
import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { connect } from "@herdcall/node/client";
import { expect, test } from "vitest";
import { forkChild } from "../bench/support/child.ts";
import { startNats } from "../support/nats.ts";
import type { Methods } from "./node.ts";

test("a hundred runners that spawn and wait finish on one slot, and through kill -9 no step runs again", async () => {
  await using nats = await startNats();
  await using folder = await mkdtempDisposable(join(tmpdir(), "herdcall-"));
  await using nodes = new AsyncDisposableStack();
  const ledger = join(folder.path, "ledger");
  const effects = (name: string) =>
    readFileSync(ledger, "utf8")
      .split("\n")
      .filter((line) => line.startsWith(name));
  async function addNode() {
    const node = nodes.use(forkChild<Methods>(new URL("node.ts", import.meta.url)));
    await node.call("start", nats.url, join(folder.path, String(node.pid)), ledger);
    return node;
  }

  const first = await addNode();
  await using herd = await connect({ nats: nats.url });
  const spawn = (_: unknown, i: number) => herd.spawn("go", { sessionKey: `agent:lead:${Math.floor(i / 20)}` });
  const runs = await Promise.all(Array.from({ length: 100 }, spawn));
  const asked = new Set<string>();
  for await (const event of herd.sessions.approvalEvents()) {
    if (event.type === "requested" && asked.add(event.approval.approvalId).size === 100) break;
  }

  await Promise.all([first[Symbol.asyncDispose](), nats.servers[0]!.kill("SIGKILL")]);
  await nats.servers[0]!.start();
  await addNode();
  await using again = await connect({ nats: nats.url });
  const open = await again.sessions.approvals();
  expect(new Set(open.map(({ approvalId }) => approvalId))).toEqual(asked);
  await Promise.all(open.map(({ approvalId }, i) => again.sessions.decide(approvalId, { approve: i < 60 })));

  const announces = await Promise.all(runs.map(async ({ runId }) => (await again.attach(runId)).result()));
  expect(announces.map(({ result }) => result)).toEqual(Array(100).fill("success,success"));
  for (const name of ["plan", "email"])
    expect(effects(name).toSorted()).toEqual(runs.map(({ runId }) => `${name} ${runId}`).toSorted());
  expect(effects("publish").toSorted()).toEqual(
    open
      .slice(0, 60)
      .map(({ runId }) => `publish ${runId}`)
      .toSorted(),
  );
});
