import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { cleanUpCli, type NodeProcess, startNodeProcess, tempDir } from "../support/cli.ts";
import { startModelServer } from "../support/model-server.ts";

afterAll(cleanUpCli);

async function call(node: NodeProcess, path: string, body?: object): Promise<any> {
  return (await node.request(path, body)).json();
}

test("a state directory restored elsewhere keeps its results, and finishes the run that was under way", async () => {
  const model = await startModelServer(({ firstUserText }) =>
    firstUserText.includes("slow job") ? { stall: true } : "before the backup",
  );
  onTestFinished(() => model.close());
  const config = { models: { providers: model.providers }, agents: { defaults: { model: model.model } } };
  const cwd = tempDir();

  const original = await startNodeProcess({ config, cwd, args: ["--drain-seconds", "0"] });
  const spawn = (task: string) =>
    call(original, "/v1/sessions/agent:main:main/spawn", { task, announceStep: false, notify: "none" });
  const quick = await spawn("quick job");
  await call(original, `/v1/runs/${quick.runId}?wait=45`);
  const slow = await spawn("slow job");
  await model.waitFor(({ firstUserText }) => firstUserText.includes("slow job"));

  // The steps of docs/operations.md.
  expect((await original.kill("SIGTERM")).code).toBe(0);
  const backup = join(tempDir(), "backup.tar.gz");
  execFileSync("tar", ["-czf", backup, "-C", original.stateDir, "."]);
  rmSync(original.stateDir, { recursive: true });
  const stateDir = tempDir();
  execFileSync("tar", ["-xzf", backup, "-C", stateDir]);

  model.script = () => "after the restore";
  const restored = await startNodeProcess({ config, cwd, stateDir });
  await call(restored, `/v1/runs/${slow.runId}?wait=45`);
  const announces = async () => (await call(restored, "/v1/announces")).announces;
  await expect.poll(announces, { timeout: 30_000 }).toMatchObject([
    { runId: quick.runId, status: "success", result: "before the backup" },
    { runId: slow.runId, status: "success", result: "after the restore" },
  ]);
  const history = await call(restored, `/v1/sessions/${encodeURIComponent(quick.childSessionKey)}/history`);
  expect(JSON.stringify(history.messages)).toContain("before the backup");
});
