import { once } from "node:events";
import { mkdtemp, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { get, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type HttpServer, serveHttp, streamEvents } from "@herdcall/node/fronts/http/index";
import { resolveToken } from "@herdcall/node/fronts/http/token";
import { HerdcallError } from "@herdcall/protocol";
import { afterAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { newSession, startCluster, TOKEN } from "../sdk/harness.ts";
import { httpClient, sessionPath } from "./client.ts";

const cluster = await startCluster();
const node: any = await cluster.addNode();
afterAll(cluster.close);

async function serve(extend?: Parameters<typeof serveHttp>[2], context = node): Promise<HttpServer> {
  const server = await serveHttp(context, { port: 0, token: TOKEN }, extend);
  onTestFinished(() => server.close());
  return server;
}

describe("the token", () => {
  async function stateDir() {
    const folder = await mkdtemp(join(tmpdir(), "herdcall-token-"));
    onTestFinished(() => rm(folder, { recursive: true }));
    return folder;
  }

  test("nodes that start together generate one, which only its owner can read", async () => {
    const folder = await stateDir();
    const tokens = await Promise.all(Array.from({ length: 20 }, () => resolveToken(undefined, "::1", folder)));
    expect(new Set(tokens)).toEqual(new Set([await readFile(join(folder, "token"), "utf8")]));
    expect((await stat(join(folder, "token"))).mode & 0o777).toBe(0o600);
    expect(await readdir(folder)).toEqual(["token"]);
  });

  test("an edited file is read as it was meant, and an empty one admits nobody", async () => {
    const folder = await stateDir();
    await writeFile(join(folder, "token"), "\uFEFFmine\r\n");
    expect(await resolveToken("", "localhost", folder)).toBe("mine");
    await writeFile(join(folder, "token"), "\n");
    await expect(resolveToken("", "localhost", folder)).rejects.toThrow("Delete the file");
  });

  test("a generated one is refused beyond loopback", async () => {
    const folder = await stateDir();
    await expect(resolveToken(" ", "0.0.0.0", folder)).rejects.toThrow("Set HERDCALL_TOKEN");
    expect(await resolveToken("given", "0.0.0.0", folder)).toBe("given");
  });

  test("the option outranks HERDCALL_TOKEN, which outranks the file", async () => {
    const context = { ...node, config: { ...node.config, env: { HERDCALL_TOKEN: "from-env" } } };
    expect((await serve(undefined, context)).token).toBe(TOKEN);
    const server = await serveHttp(context, { port: 0 });
    await server.close();
    expect(server.token).toBe("from-env");
  });
});

test("a port in use is one clear error", async () => {
  const port = Number(new URL((await serve()).url).port);
  const message = expect.stringContaining(`127.0.0.1:${port}: the port is in use`);
  await expect(serveHttp(node, { port, token: TOKEN })).rejects.toMatchObject({ name: "HerdcallError", message });
});

test("a node that cannot serve is alive but not ready", async () => {
  const api = httpClient((await serve(undefined, { ...node, ready: () => false })).url);
  expect([(await api.get("/healthz")).status, (await api.get("/readyz")).status]).toEqual([200, 503]);
});

test("a full store is a 507 that gives the cause, but not to a tenant", async () => {
  const full = () => Promise.reject(new HerdcallError("store_full", "The disk is full."));
  const access = { as: (caller: object) => ({ caller, sessions: { spawn: full, message: full } }) };
  const api = httpClient((await serve(undefined, { ...node, access })).url);
  const path = sessionPath(newSession());
  const answers = [await api.post(`${path}/spawn`, { task: "t" }), await api.post(`${path}/messages`, { text: "t" })];
  const expected = { status: 507, body: { status: "error", code: "store_full", error: "The disk is full." } };
  expect(answers).toEqual([expected, expected]);
  const inTenant = await api.post(`${path}/spawn`, { task: "t" }, { "Herdcall-Tenant": "acme" });
  expect(inTenant).toMatchObject({ status: 507, body: { error: expect.not.stringContaining("disk") } });
});

test("added routes need the token under /v1, or when they ask for it", async () => {
  const { url } = await serve((app, authorize) => {
    app.get("/open", (c) => c.json({}));
    app.get("/guarded", authorize, (c) => c.json({}));
    app.get("/v1/added", (c) => c.json({}));
  });
  const statuses = (token: string) =>
    Promise.all(
      ["/open", "/guarded", "/v1/added"].map(async (path) => (await httpClient(url, token).get(path)).status),
    );
  expect(await statuses("wrong")).toEqual([200, 401, 401]);
  expect(await statuses(TOKEN)).toEqual([200, 200, 200]);
});

test("an added route drops a body that takes five minutes", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const reading = Promise.withResolvers<void>();
  const { url } = await serve((app) => {
    app.post("/open", async (c) => {
      reading.resolve();
      return c.text(await c.req.text().catch(() => ""));
    });
  });
  const sending = request(`${url}/open`, { method: "POST" });
  sending.write("x");
  await reading.promise;
  vi.advanceTimersByTime(300_000);
  expect(await once(sending, "error")).toMatchObject([{ code: "ECONNRESET" }]);
});

test("close answers open waits and ends open streams", async () => {
  const run = vi.spyOn(node.sessions, "run");
  const server = await serve();
  const api = httpClient(server.url);
  const key = newSession();
  const { runId } = await node.spawn("hold closing", { sessionKey: key });
  const streams = [await api.stream(`/v1/announces?requester=${key}`), await api.stream(`${sessionPath(key)}/events`)];
  const waiting = api.get(`/v1/runs/${runId}?wait=86400`);
  await expect.poll(() => run.mock.lastCall, { timeout: 10_000 }).toMatchObject([runId, { waitMs: 300_000 }]);

  await server.close();
  expect(await waiting).toMatchObject({ status: 200, body: { runId } });
  expect(await Array.fromAsync(streams[0]!)).toEqual([]);
  expect(await Array.fromAsync(streams[1]!)).not.toEqual([]);
});

describe("a reader that stops reading", () => {
  /** Serves endless 64 kB events to a reader that takes none. */
  async function stalledStream() {
    const source = { produced: 0, full: () => false, ended: Promise.withResolvers<void>() };
    async function* endless() {
      try {
        for (;;) yield { id: String(source.produced++), data: "x".repeat(65_536) };
      } finally {
        source.ended.resolve();
      }
    }
    const { url } = await serve((app) => {
      app.get("/endless", (c) => {
        source.full = () => c.env.outgoing.writableLength > 0;
        return streamEvents(c, endless(), node.log);
      });
    });
    const [response] = await once(get(`${url}/endless`), "response");
    response.on("error", () => {});
    await expect.poll(() => source.full(), { timeout: 10_000 }).toBe(true);
    return { source, response };
  }

  test("holds its source back, and frees it on vanishing", async () => {
    const { source, response } = await stalledStream();
    // What the kernel's socket buffers hold, at the most.
    expect(source.produced).toBeLessThan(1000);
    response.destroy();
    await source.ended.promise;
  });

  test("is dropped after a minute", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const { source } = await stalledStream();
    vi.advanceTimersByTime(60_000);
    await source.ended.promise;
  });
});
