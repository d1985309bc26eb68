import { execFileSync } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { startNode, textOf } from "@herdcall/node";
import { FORMAT_VERSION } from "@herdcall/protocol";
import { expect, onTestFinished, test } from "vitest";
import { take } from "../sdk/harness.ts";
import { LARGE_TASK, nodeOptions, ROOT, taskOf, text } from "./scene.ts";

const versions = Array.from({ length: FORMAT_VERSION }, (_, i) => i + 1);

test.each(versions)("a state directory of format %i opens whole, and its unfinished work finishes", async (version) => {
  const stateDir = await mkdtemp(join(tmpdir(), "herdcall-format-"));
  execFileSync("tar", ["-xzf", join(import.meta.dirname, `v${version}.tar.gz`), "-C", stateDir]);
  const posted = Promise.withResolvers<unknown>();
  const chat = createServer(
    (request, response) =>
      void json(request)
        .then(posted.resolve)
        .finally(() => response.end()),
  );
  await new Promise<void>((resolve) => chat.listen(0, "127.0.0.1", resolve));
  const webhook = { inbox: { url: `http://127.0.0.1:${(chat.address() as AddressInfo).port}/` } };

  const options = nodeOptions(stateDir, (request) =>
    text(`${taskOf(request)}, after ${request.messages.length} messages`),
  );
  const node = await startNode({ ...options, config: { ...(options.config as object), channels: { webhook } } });
  onTestFinished(async () => {
    await node.close();
    chat.close();
    await rm(stateDir, { recursive: true });
  });

  const announces = await take(node.announces({ after: "0" }), 6);
  expect(Object.fromEntries(announces.map(({ label, result }) => [label, result]))).toEqual({
    unposted: "said before the upgrade",
    large: "said before the upgrade",
    archived: "said before the upgrade",
    interrupted: "interrupted, after 3 messages",
    queued: "queued, after 1 messages",
    orchestrate: "orchestrate, after 5 messages",
  });
  const run = (label: string) => announces.find((announce) => announce.label === label)!;
  const history = async (key: string) => (await node.sessions.history(key))!.messages.map(textOf);
  expect((await history(run("large").childSessionKey))[0]!.endsWith(LARGE_TASK)).toBe(true);
  expect(await history(run("archived").childSessionKey)).toContain("said before the upgrade");
  expect((await history(ROOT)).slice(0, 2)).toEqual(["hello", "said before the upgrade"]);

  expect(await take(node.usage({ after: "0" }), 1)).toMatchObject([{ metadata: { customer: 7 }, totalTokens: 12 }]);
  expect(await posted.promise).toMatchObject({ idempotencyKey: run("unposted").runId, route: { threadId: "42" } });
  const repeat = await node.sessions.spawn(ROOT, { task: "queued" }, { id: "a-repeatable-spawn" });
  expect(repeat).toMatchObject({ runId: run("queued").runId });
});
