// Makes docs/images/dashboard.png: four real nodes and a scripted model, and one node is killed on the way.
// Usage: node test/dashboard/screenshot.ts [file] [light|dark]
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cleanUpCli, startNodeProcess, tempDir } from "../support/cli.ts";
import { type ModelServerRequest, type ScriptedReply, startModelServer } from "../support/model-server.ts";
import { startNats } from "../support/nats.ts";
import { launchBrowser } from "./browser.ts";

const [path = "docs/images/dashboard.png", scheme] = process.argv.slice(2);
const LEAD = "Review release 2.4";
const VICTIM = "Check the migration";
/** Seconds for each of a task's two model calls. */
const TASKS: Record<string, [number, number]> = {
  [VICTIM]: [2, 7],
  "Audit dependencies": [2, 2],
  "Read the API diff": [2, 4],
  "Find flaky tests": [1, 3],
  "Draft release notes": [2, 3],
  "Compare benchmarks": [3, 4],
  "Check the docs links": [2, 5],
  "Scan for secrets": [2, 5],
};
const FINDING =
  "The migration is not safe to run live. It adds a NOT NULL column to orders and builds an index without " +
  "CONCURRENTLY, which blocks writes for the whole build.\n\nSplit it in three: add the column as nullable, backfill " +
  "in batches, then add the constraint and the index.";

async function script({
  firstUserText,
  toolResults,
  messages,
  signal,
  index,
}: ModelServerRequest): Promise<ScriptedReply> {
  const usage = { input: 5200 + 730 * (index % 9), output: 180 + 61 * (index % 5) };
  const [label, seconds] = Object.entries(TASKS).find(([name]) => firstUserText.includes(name)) ?? [];
  const isFirstStep = !messages.some(({ role }) => role === "assistant");
  await sleep(1000 * (seconds?.[toolResults.length] ?? 1.5), undefined, { signal }).catch(() => {});
  if (label && isFirstStep) {
    return {
      text: "I'll read the change first.",
      toolCalls: [{ name: "read", arguments: { path: "0042_orders.sql" } }],
      usage,
    };
  }
  if (!firstUserText.includes(LEAD) || !isFirstStep) return { text: label === VICTIM ? FINDING : "Done.", usage };
  const spawn = (name: string) => ({
    name: "sessions_spawn",
    arguments: { label: name, task: `${name}. Is it safe to ship?` },
  });
  return { toolCalls: Object.keys(TASKS).map(spawn), usage };
}

await using nats = await startNats();
const [model, browser] = await Promise.all([startModelServer(script), launchBrowser()]);
try {
  const workspace = tempDir();
  writeFileSync(join(workspace, "0042_orders.sql"), "ALTER TABLE orders ADD COLUMN region text NOT NULL;\n");
  const subagents = { announceStep: false, maxSpawnDepth: 2, maxChildrenPerAgent: 10, maxConcurrent: 3 };
  const config = {
    agents: { defaults: { model: model.model, workspace, subagents } },
    models: { providers: model.providers },
  };
  const start = (...args: string[]) => startNodeProcess({ config, nats: nats.url, args });
  const [gateway, ...workers] = [await start("--agents", "none"), await start(), await start(), await start()];

  const page = await browser.newPage({
    viewport: { width: 1360, height: 896 },
    colorScheme: scheme === "dark" ? "dark" : "light",
  });
  await page.goto(`${gateway.url}/#token=${gateway.token}`);
  await gateway.request("/v1/sessions/agent:main:support/spawn", { task: "Triage the overnight tickets" });
  await gateway.request("/v1/sessions/agent:main:main/spawn", { task: LEAD });
  await model.waitFor(({ firstUserText, toolResults }) => firstUserText.includes(VICTIM) && toolResults.length > 0);
  const row = page.getByRole("row", { name: VICTIM });
  await row.click();
  const holder = await row.getByRole("gridcell").nth(2).textContent();
  await workers.find(({ nodeId }) => nodeId === holder)?.kill("SIGKILL");
  await row.getByText("success").waitFor({ timeout: 60_000 });
  await sleep(3000);
  await page.mouse.move(0, 0);
  await page.screenshot({ path });
} finally {
  await Promise.all([browser.close(), cleanUpCli()]);
  await model.close();
}
