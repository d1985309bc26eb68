// Starts what compose.yaml describes as plain processes: the same NATS config files, variables and node flags, with
// loopback ports and temporary folders in place of host names and volumes.
import { cpSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { openCluster } from "@herdcall/node/app/open-cluster";
import { connect } from "@herdcall/node/client";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { cleanUpCli, type CliProcess, runCli, spawnCli, tempDir, writeConfig } from "../test/support/cli.ts";
import { type ModelServer, startModelServer } from "../test/support/model-server.ts";
import { freePorts, TestServer, waitForLeader } from "../test/support/nats.ts";
import { composeServices, makeEnv, read } from "./harness.ts";

const NATS = ["nats-1", "nats-2", "nats-3"];
const secrets = makeEnv(tempDir());
const services = composeServices(secrets);
const ports = await freePorts(9);
const routePorts = ports.slice(6);
const servers = NATS.map((name, index) => new TestServer(name, tempDir(), ports[index], ports[index + 3]));
let model: ModelServer;
let nodes: (CliProcess & { url: string })[];

function environmentOf(service: string): Record<string, string> {
  const local = JSON.stringify(services[service].environment).replaceAll(
    /nats-(\d):(4222|6222)/g,
    (_, n, port) => `127.0.0.1:${port === "4222" ? servers[n - 1].port : routePorts[n - 1]}`,
  );
  return JSON.parse(local);
}

async function startServers(): Promise<void> {
  await Promise.all(
    servers.map((server, index) => {
      writeFileSync(join(server.directory, "server.conf"), read("nats/cluster.conf"));
      writeFileSync(join(server.directory, "logins.conf"), read("nats/logins.conf"));
      return server.start({
        ...environmentOf(server.name),
        NATS_LISTEN: `127.0.0.1:${server.port}`,
        NATS_CLUSTER_LISTEN: `127.0.0.1:${routePorts[index]}`,
        NATS_MONITOR_LISTEN: `127.0.0.1:${server.monitorPort}`,
        NATS_STORE_DIR: join(server.directory, "data"),
      });
    }),
  );
  await waitForLeader(servers);
  const health = () => Promise.all(servers.map(async (server) => (await server.monitor("/healthz")).status));
  await vi.waitFor(async () => expect(await health()).toEqual(["ok", "ok", "ok"]), 45_000);
}

async function startNodes(...names: string[]): Promise<void> {
  const config = writeConfig({ models: { providers: model.providers }, agents: { defaults: { model: model.model } } });
  nodes = await Promise.all(
    names.map(async (name) => {
      const flags = services[name].command.map((flag) => flag.replace("0.0.0.0", "127.0.0.1"));
      const env = { ...environmentOf(name), HERDCALL_CONFIG: config };
      const node = spawnCli([...flags, "--port", "0", "--json"], { env });
      const [line] = await node.waitFor(/^\{.*\}$/m);
      return Object.assign(node, { url: JSON.parse(line).url });
    }),
  );
}

async function call(node: number, path: string, body?: object): Promise<any> {
  const headers = { authorization: `Bearer ${secrets.HERDCALL_TOKEN}` };
  const request = body && { method: "POST", body: JSON.stringify(body) };
  return (await fetch(nodes[node].url + path, { headers, ...request })).json();
}

function spawnThrough(node: number, task: string) {
  return call(node, "/v1/sessions/agent:main:main/spawn", { task, announceStep: false, notify: "none" });
}

function login(user: string) {
  return { servers: servers.map(({ url }) => url), user, password: secrets[`NATS_${user.toUpperCase()}_PASSWORD`] };
}

beforeAll(async () => {
  model = await startModelServer(() => "done");
  await startServers();
  await startNodes("gateway-1", "gateway-2", "worker-1", "worker-2");
});

afterAll(async () => {
  await Promise.all(servers.map((server) => server.kill()));
  await cleanUpCli();
  await model.close();
});

test("a run spawned through one gateway is answered by the other, from a replicated and synced store", async () => {
  for (const { url } of nodes) expect((await fetch(`${url}/readyz`)).status).toBe(200);
  const { runId } = await spawnThrough(0, "first");
  expect((await call(1, `/v1/runs/${runId}?wait=45`)).announce).toMatchObject({ status: "success", result: "done" });
  expect((await call(0, "/v1/status")).store).toMatchObject({ replicas: 3, synced: true });
  for (const { stderr } of nodes) expect(stderr).not.toMatch(/permissions violation/i);
});

test("the client login spawns, the reader login taps, and no login gets nothing", async () => {
  await using client = await connect({ nats: login("client") });
  const run = await client.spawn({ task: "second", announceStep: false, notify: "none" });
  expect((await run.result()).status).toBe("success");

  const { password, servers: urls } = login("reader");
  const env = { HERDCALL_NATS: urls.join(), NATS_USER: "reader", NATS_PASSWORD: password };
  const tap = await runCli(["tap", "--durable", "billing", "--limit", "1", "--json"], { env });
  expect(JSON.parse(tap.stdout)).toMatchObject({ status: "success" });

  await expect(connect({ nats: { servers: urls } })).rejects.toMatchObject({ code: "forbidden" });
});

test("the client login uploads the first file, and runs a batch on it", async () => {
  await using client = await connect({ nats: login("client") });
  const { fileId } = await client.upload(Buffer.from("notes"), { name: "notes.txt" });
  expect(await text((await client.download(fileId)).bytes)).toBe("notes");
  const batch = await client.map(["one", "two"], { attachments: [fileId], sessionKey: "agent:main:batches" });
  expect((await batch.result()).data).toMatchObject({ succeeded: 2 });
  await client.sessions.delete("agent:main:batches", { purge: true });
  await vi.waitFor(() => expect(client.download(fileId)).rejects.toMatchObject({ code: "not_found" }), 30_000);
  for (const { stderr } of nodes) expect(stderr).not.toMatch(/permissions violation/i);
});

test("the client login manages a tenant and works inside it, and the reader login's tap names the tenant", async () => {
  const cluster = await openCluster({ nats: login("client") });
  onTestFinished(() => cluster.close());
  const { tenants } = cluster.access.as({});
  await tenants.put("acme", { maxConcurrent: 1, maxCostUsdPerDay: 5 });
  const { token, tokenId } = await tenants.createToken("acme");
  await tenants.revokeToken(undefined, (await tenants.createToken(undefined, { readOnly: true })).tokenId);
  expect(await tenants.tokens("acme")).toMatchObject([{ tokenId }]);
  expect(await cluster.access.callerOf(token)).toEqual({ tenant: "acme", readOnly: false });

  const { sessions, announces } = cluster.access.as({ tenant: "acme" });
  const { fileId } = await sessions.upload({ name: "notes.txt", type: "text/plain", bytes: Buffer.from("notes") });
  const { runId } = await sessions.batch("agent:main:main", { tasks: ["one"], defaults: { attachments: [fileId] } });
  const announce = { runId, status: "success", tenant: "acme" };
  expect((await sessions.run(runId, { waitMs: 45_000 })).announce).toMatchObject(announce);
  await vi.waitFor(async () =>
    expect((await announces.page({})).records).toMatchObject([{ tenant: "acme" }, announce]),
  );
  expect((await tenants.get("acme")).spentTodayUsd).toBeGreaterThan(0);
  expect(await tenants.list()).toMatchObject([{ id: "acme", maxConcurrent: 1 }]);

  const reader = await openCluster({ nats: login("reader") });
  onTestFinished(() => reader.close());
  expect((await reader.backend.announceFeed.page({})).records.at(-1)).toMatchObject({ tenant: "acme" });
  await expect(reader.access.as({}).tenants.put("other")).rejects.toMatchObject({ code: "forbidden" });

  await tenants.delete("acme");
  expect(await tenants.list()).toEqual([]);
  await expect(cluster.sessions.download(fileId)).rejects.toMatchObject({ code: "not_found" });
  for (const { stderr } of nodes) expect(stderr).not.toMatch(/permissions violation/i);
});

test("a backup of the three stores restores the cluster", async () => {
  const { runId } = await spawnThrough(0, "third");
  const { announce } = await call(0, `/v1/runs/${runId}?wait=45`);
  expect(announce.status).toBe("success");
  const { fileId } = await call(0, "/v1/files?name=kept.json", { kept: true });

  const exits = await Promise.all(nodes.map((node) => node.kill("SIGTERM")));
  expect(exits.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
  await Promise.all(servers.map((server) => server.kill("SIGTERM")));
  const backup = tempDir();
  for (const { name, directory } of servers) {
    cpSync(join(directory, "data"), join(backup, name), { recursive: true });
    rmSync(join(directory, "data"), { recursive: true });
  }

  for (const { name, directory } of servers) cpSync(join(backup, name), join(directory, "data"), { recursive: true });
  await startServers();
  await startNodes("worker-1");
  expect((await call(0, `/v1/runs/${runId}`)).announce).toEqual(announce);
  expect(await call(0, `/v1/files/${fileId}`)).toEqual({ kept: true });
  const next = await spawnThrough(0, "fourth");
  expect((await call(0, `/v1/runs/${next.runId}?wait=45`)).announce.status).toBe("success");
});
