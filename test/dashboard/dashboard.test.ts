import type { EmbeddedNode, Runner } from "@herdcall/node";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { type Cluster, CONFIG, newSession, startCluster, TOKEN } from "../sdk/harness.ts";
import { CHROMIUM, launchBrowser } from "./browser.ts";

const subagents = { announceStep: false, maxSpawnDepth: 2, maxConcurrent: 2, allowAgents: ["*"] };
const config = {
  ...CONFIG,
  agents: { defaults: { model: "mock/model", subagents }, list: [{ id: "main" }, { id: "away" }, { id: "stepper" }] },
};

const stepper: Runner = async ({ step, sleep }) => {
  await step("fetch", () => "three pages");
  await sleep("rest", 3_600_000);
  return "rested";
};

let cluster: Cluster;
let gateway: EmbeddedNode;
let worker: EmbeddedNode;
let url: string;

beforeAll(async () => {
  cluster = await startCluster();
  gateway = await cluster.addNode({ config, agents: [], http: { port: 0, token: TOKEN } });
  worker = await cluster.addNode({ config, agents: ["main", "stepper"], runners: { stepper } });
  url = gateway.http!.url;
});
afterAll(() => cluster.close());

async function spawn(params: object, key = newSession()): Promise<string> {
  const headers = { authorization: `Bearer ${TOKEN}` };
  const response = await fetch(`${url}/v1/sessions/${key}/spawn`, {
    method: "POST",
    headers,
    body: JSON.stringify(params),
  });
  expect(response.status).toBe(202);
  return key;
}

test("the page's files are open and hold no data, and its events need the token", async () => {
  for (const path of ["/", "/dashboard/app.js", "/dashboard/style.css"]) {
    const response = await fetch(url + path);
    expect(response.status).toBe(200);
    expect(response.headers.get("content-security-policy")).toMatch(
      /^default-src 'none'; script-src 'self'; style-src 'self';/,
    );
    expect(await response.text()).not.toMatch(new RegExp(`${TOKEN}|${gateway.nodeId}`));
  }
  expect((await fetch(`${url}/dashboard/constructor`)).status).toBe(404);
  expect((await fetch(`${url}/v1/dashboard/events`)).status).toBe(401);
});

if (!CHROMIUM) console.warn("Skipping the dashboard's browser tests: there is no chromium on the PATH.");

describe.skipIf(!CHROMIUM)("in Chromium", () => {
  let browser: Browser;
  let page: Page;
  let origin: string;
  let visits = 0;
  const faults: string[] = [];

  // Every test also checks that the page throws nothing, breaks no policy and asks no other host.
  beforeAll(async () => {
    browser = await launchBrowser();
    page = await browser.newPage({ viewport: { width: 1100, height: 800 }, colorScheme: "dark" });
    page.on("pageerror", (error) => faults.push(error.message));
    page.on(
      "console",
      (message) => /Content.Security.Policy|Trusted/i.test(message.text()) && faults.push(message.text()),
    );
    page.on(
      "request",
      (request) => [url, origin].includes(new URL(request.url()).origin) || faults.push(request.url()),
    );
  });
  afterEach(() => expect(faults.splice(0)).toEqual([]));
  afterAll(() => browser.close());

  /** The query makes it a new load, and not a jump within the page. */
  async function open(base = url, hash = `#token=${TOKEN}`): Promise<void> {
    origin = base;
    await page.goto(`${base}/?${visits++}${hash}`);
  }
  const row = (name: string) => page.getByRole("row", { name });
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const region = (name: string) => page.getByRole("region", { name });

  test("the form signs in, after saying that a wrong token is wrong", async () => {
    await open(url, "");
    await page.getByLabel("Token").fill("wröng");
    await page.keyboard.press("Enter");
    await page.getByText("This node refused that token.").waitFor();
    await page.getByLabel("Token").fill(` ${TOKEN} `);
    await page.keyboard.press("Enter");
    await page.getByText("No runs yet").waitFor();

    await button("Sign out").click();
    await page.reload();
    await page.getByLabel("Token").waitFor();
  });

  test("the link signs in and leaves the address bar, and the theme is kept", async () => {
    await open();
    await page.getByRole("status").getByText("live").waitFor();
    expect(page.url()).toBe(`${url}/`);
    const background = () => page.evaluate("getComputedStyle(document.documentElement).backgroundColor");
    expect(await background()).toBe("rgb(15, 18, 24)");
    await page.getByLabel("Theme").selectOption("light");
    await page.reload();
    await button("Nodes").click();
    await row(worker.nodeId).getByText("main").waitFor();
    await row(gateway.nodeId).getByText("this node").waitFor();
    expect(await background()).toBe("rgb(244, 245, 247)");
  });

  test("a run is spawned, sent a message and stopped with the keyboard alone", async () => {
    await open();
    await page.getByRole("status").getByText("live").waitFor();
    await page.keyboard.press("n");
    await page.getByRole("dialog").waitFor();
    await page.keyboard.type("hold keys\n");
    await row("hold keys").getByText("running").waitFor();
    await row("hold keys").getByText(worker.nodeId).waitFor();
    await region("Transcript").getByText(/^hmhm/).waitFor();

    await page.getByLabel("Message").press("x");
    await page.keyboard.press("Enter");
    await region("Transcript").getByText("x", { exact: true }).waitFor();

    await page.getByRole("treegrid").press("ArrowLeft");
    await page.getByRole("row", { name: "agent:main:main", selected: true }).waitFor();
    await page.keyboard.press("ArrowLeft");
    await row("hold keys").waitFor({ state: "detached" });
    await page.keyboard.press("ArrowRight");
    await page.keyboard.press("ArrowDown");
    await page.getByRole("row", { name: "hold keys", selected: true }).waitFor();

    await button("Stop").press("Enter");
    await page.getByRole("dialog").waitFor();
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    await row("hold keys").getByText("stopped").waitFor();
    await page.getByText("Stopped by the dashboard.").waitFor();
  });

  test("a refused spawn says why, and keeps what was typed", async () => {
    await open();
    await button("Spawn").click();
    await page.getByLabel("Task").fill("a long task");
    await page.getByLabel("Requesting session").fill("main");
    await page.keyboard.press("Enter");
    await page.getByRole("alert").getByText("must look like agent:<id>:<name>").waitFor();
    expect(await page.getByLabel("Task").inputValue()).toBe("a long task");
  });

  test("a tree shows why its runs wait, its queueing, its tool calls and its announces", async () => {
    await open();
    await spawn({ label: "parent", task: String.raw`call sessions_spawn {"label":"child","task":"h\u006fld child"}` });
    await row("parent").getByText("waiting for its children").waitFor();
    expect(await page.getByRole("row", { name: /^child/ }).getAttribute("aria-level")).toBe("3");
    await spawn({ task: "hold second" });
    await cluster.held("second");
    await spawn({ task: "third" });
    await row("third").getByText("waiting for a slot").waitFor();
    await expect
      .poll(() => region("Sub-agent lane").textContent(), { timeout: 30_000 })
      .toContain("2 of 2 slots1 queued");

    cluster.release("child");
    cluster.release("second");
    await row("parent").getByText("success").click();
    await region("Transcript").getByText("sessions_spawn", { exact: true }).waitFor();
    await region("Transcript")
      .getByText(/^returned in/)
      .waitFor();
    const bars = await region("Timeline").getByRole("img").first().getAttribute("aria-label");
    expect(bars).toMatch(
      new RegExp(`running on ${worker.nodeId}, .*; waiting for children, .*running on ${worker.nodeId}`),
    );

    await button("Announces").click();
    await page.getByRole("listitem").filter({ hasText: "third" }).getByText("success").waitFor();
  });

  test("a run that no node hosts says so, and the filter finds it", async () => {
    await open();
    await spawn({ task: "stranded", agentId: "away" });
    await row("stranded").getByText("no live host with room for agent away").waitFor();
    await page.getByText("no live node hosts agent away").waitFor();
    await page.keyboard.press("/");
    await page.keyboard.type("STRAND");
    await expect.poll(() => page.getByRole("row").count()).toBe(3);
    await page.getByLabel("Show").selectOption("failed");
    await page.getByText("No run matches").waitFor();
  });

  test("a runner's steps show, and why it waits", async () => {
    await open();
    await spawn({ task: "in steps", agentId: "stepper" });
    await row("in steps")
      .getByText(/^sleeping/)
      .click();
    await page
      .getByRole("definition")
      .getByText(/^sleeping/)
      .waitFor();
    await region("Transcript")
      .getByText(/^step fetch returned in/)
      .waitFor();
    await region("Transcript").getByText("three pages").first().waitFor();
  });

  test("a tenant's run is shown, sent a message and stopped, apart from a session with the same key", async () => {
    await gateway.tenants.put("acme");
    const sessionKey = await spawn({ task: "hold nobody's" });
    await gateway.tenant("acme").spawn("hold acme's", { sessionKey });
    await open();
    await row("hold acme's").getByText("running").click();
    await page.getByRole("definition").getByText("acme", { exact: true }).waitFor();
    await page.getByLabel("Message").fill("hold on");
    await page.keyboard.press("Enter");
    await region("Transcript").getByText("hold on", { exact: true }).waitFor();

    await row(`acme/${sessionKey}`).getByText("1 live").click();
    await button("Stop").click();
    await page.getByRole("dialog").getByRole("button", { name: "Stop" }).click();
    await row("hold acme's").getByText("stopped").waitFor();
    await row("hold nobody's").getByText("running").waitFor();
    cluster.release("nobody's");
  });

  test("a read-only login sees a tenant's run and has no controls, and a tenant's token is refused", async () => {
    await gateway.tenants.put("globex");
    await gateway.tenant("globex").spawn({ label: "watched", task: "say seen" });
    await open(url, `#token=${(await gateway.tenants.createToken(undefined, { readOnly: true })).token}`);
    await row("watched").getByText("success").click();
    await region("Transcript").getByText("seen", { exact: true }).waitFor();
    expect([await page.getByLabel("Message").count(), await button("Spawn").isDisabled()]).toEqual([0, true]);

    await open(url, `#token=${(await gateway.tenants.createToken("globex")).token}`);
    await page.getByText("This node refused that token.").waitFor();
  });

  test("markup from a model is shown as text", async () => {
    const markup = '<img src="x"><b>bold</b>';
    await open();
    await spawn({ task: markup });
    await row(markup).getByText("success").click();
    expect(
      await region("Transcript")
        .getByText(/^echo: /)
        .textContent(),
    ).toContain(markup);
    expect(await page.locator("main img").count()).toBe(0);
  });

  test("the page keeps what it has while its node is away, and catches up when it is back", async () => {
    const first = await cluster.addNode({ config, agents: [], http: { port: 0, token: TOKEN } });
    await spawn({ task: "before the outage" });
    await open(first.http!.url);
    await row("before the outage").waitFor();
    await first.close({ drainMs: 0 });
    await page.getByRole("alert").getByText("The node does not answer.").waitFor();
    expect(await row("before the outage").count()).toBe(1);

    await spawn({ task: "during the outage" });
    await cluster.addNode({ config, agents: [], http: { port: Number(new URL(first.http!.url).port), token: TOKEN } });
    await row("during the outage").waitFor();
    await page.getByRole("status").getByText("live").waitFor();
  });
});
