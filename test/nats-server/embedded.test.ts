import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, readdir, readFile, rename, rm, stat, utimes, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { serverFiles } from "@herdcall/node/adapters/nats-server/files";
import { embeddedServer, runningEmbeddedServer } from "@herdcall/node/adapters/nats-server/index";
import type { NatsTarget } from "@herdcall/node/adapters/nats/wire/target";
import { jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { beforeEach, expect, onTestFinished, test } from "vitest";

const log = { debug() {}, info() {}, warn() {}, error() {} };
const patiently = { timeout: 30_000 };
let stateDir: string;

beforeEach(async () => {
  stateDir = await mkdtemp(join(tmpdir(), `herdcall "odd' $name `));
  return () => rm(stateDir, { recursive: true, force: true });
});

async function use() {
  const server = await embeddedServer({ stateDir, log });
  onTestFinished(() => server.close());
  return server;
}

async function useFromAnotherProcess() {
  const child = spawn(process.execPath, [join(import.meta.dirname, "user.ts"), stateDir], {
    detached: true,
    stdio: ["pipe", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const lines = createInterface({ input: child.stdout });
  const [line] = await once(lines, "line");
  const kill = () => {
    child.kill("SIGKILL");
    return once(child, "exit");
  };
  return { child, lines, kill, target: JSON.parse(line) as NatsTarget };
}

/** The command lines of the server and its watchdog. */
function processes(): string[] {
  const all = execFileSync("ps", ["-axww", "-o", "args="], { encoding: "utf8" }).split("\n");
  return all.filter((line) => line.includes(join(stateDir, "nats")));
}

async function serverPid(): Promise<number> {
  return Number(await readFile(join(stateDir, "nats/server.pid"), "utf8"));
}

async function streams({ servers, user, password }: NatsTarget, add?: string): Promise<string[]> {
  const connection = await connect({ servers: [...servers], user, pass: password });
  try {
    const manager = await jetstreamManager(connection);
    if (add) await manager.streams.add({ name: add });
    return await manager.streams.names().next();
  } finally {
    await connection.close();
  }
}

test("the server is on loopback, syncs every write, and keeps its password private", async () => {
  const { target } = await use();
  expect(target.servers[0]).toMatch(/^nats:\/\/127\.0\.0\.1:/);
  await expect(streams({ servers: target.servers })).rejects.toThrow(/authorization/i);
  expect(await runningEmbeddedServer(stateDir)).toEqual(target);

  const config = join(stateDir, "nats/server.json");
  expect((await stat(config)).mode & 0o777).toBe(0o600);
  expect(JSON.parse(await readFile(config, "utf8")).jetstream.sync_interval).toBe("always");
  expect(processes()).toHaveLength(2);
  expect(processes().join()).not.toContain(target.password);
  expect(await readFile(join(stateDir, "nats/server.log"), "utf8")).not.toContain(target.password);
});

test("the last close waits for the exit, and a restart keeps the address and the data", async () => {
  const [first, second] = await Promise.all([use(), use()]);
  await first.close();
  await streams(second.target, "kept");
  await second.close();
  expect(await readFile(join(stateDir, "nats/server.log"), "utf8")).toContain("Server Exiting");
  expect(await runningEmbeddedServer(stateDir)).toBeUndefined();
  expect((await readdir(join(stateDir, "nats"))).filter((name) => name.endsWith(".pipe"))).toEqual([]);

  const again = await use();
  expect(again.target).toEqual(first.target);
  expect(await streams(again.target)).toEqual(["kept"]);
});

test("processes that start at once share one server, which ends only when all are killed", async () => {
  const [first, second, last] = await Promise.all([1, 2, 3].map(useFromAnotherProcess));
  expect([first.target, second.target]).toEqual([last.target, last.target]);
  expect(processes()).toHaveLength(2);
  const pid = await serverPid();

  await Promise.all([first.kill(), second.kill()]);
  expect(await streams(last.target, "alive")).toEqual(["alive"]);
  expect(await serverPid()).toBe(pid);

  await last.kill();
  await expect.poll(processes, patiently).toEqual([]);
});

test("Ctrl-C leaves the server up for a node that is draining", async () => {
  const { child, lines, target } = await useFromAnotherProcess();
  const pid = await serverPid();
  process.kill(-child.pid!, "SIGINT");
  await once(lines, "line");
  expect(await streams(target, "drained")).toEqual(["drained"]);
  expect(await serverPid()).toBe(pid);

  child.stdin.end();
  expect(await once(child, "exit")).toEqual([0, null]);
  await expect.poll(processes, patiently).toEqual([]);
});

test("a node that starts right after a kill -9 gets a working server", async () => {
  const killed = await useFromAnotherProcess();
  await streams(killed.target, "kept");
  await killed.kill();
  expect(await streams((await use()).target)).toEqual(["kept"]);
});

test("a server that dies is restarted by its users", async () => {
  const server = await use();
  await streams(server.target, "kept");
  const pid = await serverPid();
  process.kill(pid, "SIGKILL");
  await expect.poll(serverPid, patiently).not.toBe(pid);
  await expect.poll(() => streams(server.target), patiently).toEqual(["kept"]);
  await server.close();
  await expect.poll(processes, patiently).toEqual([]);
});

test("files left by a power cut do not stop a start", async () => {
  await mkdir(join(stateDir, "nats/lock"), { recursive: true });
  await utimes(join(stateDir, "nats/lock"), 1, 1);
  await writeFile(join(stateDir, "nats/server.json"), '{"port": 1');
  await writeFile(join(stateDir, "nats/server.pid"), String(process.pid));
  await writeFile(join(stateDir, "nats/users.pipe"), "");
  expect(await runningEmbeddedServer(stateDir)).toBeUndefined();
  expect(await streams((await use()).target)).toEqual([]);
});

test("the server moves when something else has taken its port", async () => {
  const before = await use();
  await before.close();
  const squatter = createServer().listen(Number(new URL(before.target.servers[0]).port), "127.0.0.1");
  onTestFinished(() => void squatter.close());
  await once(squatter, "listening");

  const after = await use();
  expect(after.target.servers).not.toEqual(before.target.servers);
  expect(await streams(after.target)).toEqual([]);
});

test("a state directory that cannot hold a server gets an error with the cause", async () => {
  await writeFile(join(stateDir, "nats"), "");
  await expect(use()).rejects.toMatchObject({ code: "config", message: expect.stringContaining("--state-dir") });

  await rm(join(stateDir, "nats"));
  await mkdir(join(stateDir, "nats"));
  await writeFile(join(stateDir, "nats/jetstream"), "");
  await expect(use()).rejects.toThrow(/stopped while starting: .*not a directory/);
  await expect.poll(processes, patiently).toEqual([]);
});

test("closes when its state directory is deleted while it waits for the lock", async () => {
  const server = await use();
  await mkdir(serverFiles(stateDir).lock);
  const closed = server.close();
  await expect.poll(processes, patiently).toEqual([]);
  // Moved in one step, so that the lock is never free while the directory is there.
  await rename(stateDir, `${stateDir}.gone`);
  await rm(`${stateDir}.gone`, { recursive: true });
  await expect(closed).resolves.toBeUndefined();
});
