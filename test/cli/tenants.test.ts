import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { cleanUpCli, runCli, spawnCli, startNodeProcess } from "../support/cli.ts";
import { startModelServer } from "../support/model-server.ts";
import { configFor, folderWith, obedient } from "./scenario.ts";

const server = await startModelServer(obedient);
const node = await startNodeProcess({ config: configFor(server, { workspace: folderWith("plums") }) });
const where = ["--state-dir", node.stateDir];
const words = (line: string) => [...line.split(" "), ...where];
const herdcall = (line: string) => runCli(words(line));
const json = async (line: string) => JSON.parse((await herdcall(`${line} --json`)).stdout);
afterAll(async () => {
  await cleanUpCli();
  await server.close();
});

describe.concurrent("with two tenants", () => {
  beforeAll(async () => {
    await Promise.all([
      herdcall("tenants set acme"),
      herdcall("tenants set other --weight 2 --max-concurrent 3 --agents * --routes slack/work:*,matrix:!a:b.org"),
    ]);
  });

  test("set changes what it is given, and resets what it is told to", async ({ expect }) => {
    const changed = await json("tenants set other --max-cost-per-day 0 --unsandboxed-exec --reset weight,agents");
    expect(changed).toEqual({
      id: "other",
      createdAt: expect.any(Number),
      resetsAt: expect.any(Number),
      spentTodayUsd: 0,
      weight: 1,
      maxConcurrent: 3,
      maxCostUsdPerDay: 0,
      unsandboxedExec: true,
      routes: [
        { channel: "slack", accountId: "work", to: "*" },
        { channel: "matrix", to: "!a:b.org" },
      ],
    });
    expect((await herdcall("tenants")).stdout).toMatch(/acme +1 +no limit +no limit +\$.*\n +other +1 +3 +0 +\$0/);
  });

  test("a token is printed alone, and revoked by its id", async ({ expect }) => {
    const { stdout, stderr } = await herdcall("tenants tokens create acme --read-only");
    expect(stdout).toMatch(/^hct\.acme\.\w+\n$/);
    const tokenId = /is (\w+)\.$/m.exec(stderr)?.[1];
    expect(await json("tenants tokens list acme")).toMatchObject({ tokens: [{ tokenId, readOnly: true }] });
    expect(await json(`tenants tokens revoke acme ${tokenId}`)).toEqual({ tokenId, revoked: true });
    expect(await json("tenants tokens create --all-tenants")).toMatchObject({
      readOnly: true,
      token: expect.stringMatching(/^hct\.\./),
    });
  });

  test("a piped chat follows the tenant's session, whose tools miss the operator's files", async ({ expect }) => {
    const options = { input: "delegate read\n", env: { HERDCALL_TENANT: "acme" } };
    const { stdout } = await runCli(words("chat --session piped"), options);
    expect(stdout).toMatch(/The helper said: .*note\.txt/);
    const tap = await herdcall("tap --tenant acme --session agent:main:piped --after 0 --limit 1");
    expect(tap.stdout).toContain("for agent:main:piped · tenant acme\n");
    expect((await node.request("/v1/sessions/agent:main:piped")).status).toBe(404);
  });

  test("map's hints keep the tenant, and only it and the operator reach its work", async ({ expect }) => {
    const map = spawnCli(words("map - --tenant acme"), { input: "write a.txt\n" });
    const [, id] = await map.waitFor(/approve\|deny (\S+) --tenant acme\n/, "stderr");
    const [, runId] = /map --stop (\S+) .*--tenant acme\n/.exec((await map.kill("SIGINT")).stderr) ?? [];
    expect((await herdcall("approvals")).stdout).toMatch(/agent:main:map:\w+ · tenant acme/);
    expect(await herdcall(`approvals approve ${id} --tenant other`)).toMatchObject({ code: 1, stdout: "" });
    expect((await herdcall(`map --stop ${runId}`)).stderr).toContain("Stopped: 0 of 1");
  });
});

test("delete needs --yes without a terminal, and leaves no tenant to act in", async () => {
  expect(await herdcall("tenants delete acme")).toMatchObject({ code: 1, stderr: expect.stringContaining("--yes") });
  expect((await herdcall("tenants delete acme --yes")).stdout).toBe("Deleted tenant acme.\n");
  expect((await herdcall("mcp --tenant acme")).stderr).toMatch(/^error: There is no tenant "acme"/);
});
