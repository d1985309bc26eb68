import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "@herdcall/node/client";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { cleanUpCli, tempDir } from "../support/cli.ts";
import { startNats } from "../support/nats.ts";

afterAll(cleanUpCli);

test("through kill -9, no finished step runs again and each email goes once", async () => {
  const nats = await startNats();
  onTestFinished(() => nats.close());
  const stateDir = tempDir();
  const notes = join(stateDir, "notes");
  writeFileSync(notes, "");
  const notesOf = (task: string) =>
    readFileSync(notes, "utf8")
      .split("\n")
      .flatMap((line) => (line.startsWith(`${task}: `) ? line.slice(task.length + 2) : []));

  async function start(resumes: boolean) {
    const settings = JSON.stringify({ nats: nats.url, stateDir, resumes });
    const node = spawn(process.execPath, [join(import.meta.dirname, "node.ts"), settings], {
      stdio: ["ignore", "pipe", "ignore"],
    });
    onTestFinished(() => void node.kill("SIGKILL"));
    await once(node.stdout, "data");
    return node;
  }

  const first = await start(false);
  await using client = await connect({ nats: nats.url, stateDir });
  const places = ["lookup", "email", "model 3"];
  const runs = await Promise.all(
    places.map((place) => client.spawn(`hang in ${place}`, { sessionKey: "agent:mailer:main" })),
  );
  await expect
    .poll(() => places.map((place) => notesOf(`hang in ${place}`).at(-1)), { timeout: 30_000 })
    .toEqual(places);
  first.kill("SIGKILL");
  await start(true);

  const announces = await Promise.all(runs.map((run) => run.result()));
  expect(announces.map(({ result }) => result)).toEqual([
    "did email",
    expect.stringContaining("outcome is unknown"),
    "did email",
  ]);
  expect(places.map((place) => notesOf(`hang in ${place}`))).toEqual([
    ["model 1", "lookup", "lookup", "model 2", "email", "model 3"],
    ["model 1", "lookup", "model 2", "email", "model 3"],
    ["model 1", "lookup", "model 2", "email", "model 3", "model 3"],
  ]);
  expect(announces.map(({ stats }) => stats.totalTokens)).toEqual([330, 330, 330]);
});
