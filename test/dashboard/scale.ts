// Measures the dashboard with 10,000 live runs, on a store that also holds 300,000 older entries.
// Usage: node test/dashboard/scale.ts
import { setTimeout as sleep } from "node:timers/promises";
import { openCluster } from "@herdcall/node/app/open-cluster";
import type { Entry } from "@herdcall/protocol";
import type { Page } from "playwright-core";
import { CONFIG, startCluster, TOKEN } from "../sdk/harness.ts";
import { cleanUpCli, startNodeProcess } from "../support/cli.ts";
import { launchBrowser } from "./browser.ts";

const OLD = { writers: 300, logsEach: 50, entriesEach: 20 };
const LIVE = { sessions: 500, runsEach: 20 };
const KEY_PRESSES = 60;

const cluster = await startCluster();
const browser = await launchBrowser();
const subagents = { announceStep: false, maxChildrenPerAgent: LIVE.runsEach, maxConcurrent: 4 };
const config = { ...CONFIG, agents: { defaults: { model: "mock/model", subagents } } };
await cluster.addNode({ config });
const client = await openCluster({ nats: cluster.nats.url });

async function writeOldLog(key: string): Promise<void> {
  const events: Entry["events"] = [{ type: "noted", note: "x".repeat(400) }];
  for (let count = 0, prev = 0; count < OLD.entriesEach; count++) {
    const entry: Entry = { v: 1, id: String(count), key, prev, at: 0, queue: "none", events, effects: [] };
    const result = await client.backend.journal.append(entry);
    if (result.type === "committed") prev = result.revision;
  }
}

/** From each key event until the next frame has been painted. */
async function keyLatency(page: Page): Promise<string> {
  await page.evaluate(`
    window.delays = [];
    window.onkeydown = ({ timeStamp }) =>
      requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - timeStamp)));
    undefined`);
  await page.getByRole("treegrid").focus();
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  for (let press = 0; press < KEY_PRESSES; press++) {
    await page.keyboard.press(press % 2 ? "ArrowDown" : "PageDown");
    await sleep(100);
  }
  const { metrics } = await devtools.send("Performance.getMetrics");
  const cpuMs = (1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? NaN)) / KEY_PRESSES;
  const delays = (await page.evaluate<number[]>("delays")).sort((a, b) => a - b);
  const at = (share: number) => delays[Math.floor(share * (delays.length - 1))]?.toFixed(0);
  return `median ${at(0.5)} ms, 95th percentile ${at(0.95)} ms; the page's CPU time per key ${cpuMs.toFixed(0)} ms`;
}

try {
  const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));
  for (let round = 0; round < OLD.logsEach; round++) {
    await Promise.all(
      times(OLD.writers, (n) => writeOldLog(`agent:main:${n % 2 ? "subagent:" : ""}old-${round}-${n}`)),
    );
  }
  for (let session = 0; session < LIVE.sessions; session++) {
    const spawn = (run: number) => client.sessions.spawn(`agent:main:${session}`, { task: `hold all ${run}` });
    await Promise.all(times(LIVE.runsEach, spawn));
  }
  const gateway = await startNodeProcess({ config, nats: cluster.nats.url, token: TOKEN, args: ["--agents", "none"] });
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 }, locale: "en-US" });
  const liveRuns = page.getByRole("region", { name: "Live runs" });

  const began = performance.now();
  await page.goto(`${gateway.url}/#token=${TOKEN}`);
  await liveRuns.getByText("10,000", { exact: true }).waitFor({ timeout: 120_000 });
  console.log(`open until all runs are listed: ${((performance.now() - began) / 1000).toFixed(1)} s`);
  console.log(`key to paint, runs at rest: ${await keyLatency(page)}`);
  console.log(`elements in the page: ${await page.locator("*").count()}`);
  cluster.release("all");
  console.log(
    `key to paint, runs ending: ${await keyLatency(page)} (${await liveRuns.locator("b").textContent()} left)`,
  );
} finally {
  await Promise.all([browser.close(), cleanUpCli(), client.close()]);
  await cluster.close();
}
