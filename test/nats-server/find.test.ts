import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findNatsServer } from "@herdcall/node/nats-server/index";
import { makersRelease } from "@herdcall/node/nats-server/sources";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";

const log = { debug() {}, info() {}, warn: vi.fn(), error() {} };
const BUILD = `nats-server-v2.15.1-${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
let root: string;

beforeEach(async () => {
  log.warn.mockClear();
  root = await mkdtemp(join(tmpdir(), "herdcall-find-"));
  return () => rm(root, { recursive: true, force: true });
});

/** A script that only reports a version. */
async function binary(folder: string, version: string): Promise<string> {
  const path = join(root, folder, "nats-server");
  await mkdir(join(root, folder), { recursive: true });
  await writeFile(path, `#!/bin/sh\necho "nats-server: v${version}"\n`, { mode: 0o755 });
  return path;
}

/** A local server laid out like the makers' releases. */
async function releases({ version = "2.15.1", tampered = false } = {}) {
  await binary(BUILD, version);
  const archive = execFileSync("tar", ["-czf", "-", BUILD], { cwd: root });
  const files: Record<string, Buffer | string> = {
    "/v2.15.1/SHA256SUMS": `${"0".repeat(64)}  other.zip\n${createHash("sha256").update(archive).digest("hex")}  ${BUILD}.tar.gz\n`,
    [`/v2.15.1/${BUILD}.tar.gz`]: tampered ? Buffer.concat([archive, Buffer.alloc(1)]) : archive,
  };
  const server = createServer(({ url }, response) => response.writeHead(url! in files ? 200 : 404).end(files[url!]));
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return makersRelease(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
}

test("the setting comes first, then the first new enough server on PATH", async () => {
  const set = await binary("set", "2.14.4");
  const onPath = await binary("new", "2.100.0");
  await binary("old", "2.9.10");
  await binary("herdcall", "2.15.1");
  const env = { PATH: `${root}/old:${root}/new`, XDG_CACHE_HOME: root };
  expect(await findNatsServer({ log, env: { ...env, HERDCALL_NATS_SERVER: set } })).toBe(set);
  expect(await findNatsServer({ log, env })).toBe(onPath);
});

test("a setting that names an old or missing server is an error, never passed over", async () => {
  const find = (path: string) => findNatsServer({ log, env: { HERDCALL_NATS_SERVER: path } });
  await expect(find(await binary("old", "2.14.3"))).rejects.toThrow(/too old \(2\.14\.3\).*2\.14\.4 or later/);
  await expect(find(join(root, "missing"))).rejects.toThrow(/does not run as nats-server/);
});

// A server installed in /usr/sbin is always found, so nothing would be fetched.
describe.skipIf(existsSync("/usr/sbin/nats-server"))("with no server installed", () => {
  test("concurrent fetches say so and leave one binary, which later starts reuse", async () => {
    const options = { log, env: { XDG_CACHE_HOME: root }, source: await releases() };
    const cached = join(root, "herdcall/nats-server");
    expect(await Promise.all([findNatsServer(options), findNatsServer(options)])).toEqual([cached, cached]);
    expect(await readdir(join(root, "herdcall"))).toEqual(["nats-server"]);
    expect(log.warn.mock.calls[0]).toContainEqual(expect.stringContaining("Fetching"));

    log.warn.mockClear();
    expect(await findNatsServer(options)).toBe(cached);
    expect(log.warn).not.toHaveBeenCalled();
  });

  test.each([
    [{ tampered: true }, /does not match its checksum.*HERDCALL_NATS_SERVER/],
    [{ version: "2.10.27" }, /offers only 2\.10\.27/],
  ])("a bad download (%o) is refused and not kept", async (fault, message) => {
    const source = await releases(fault);
    await expect(findNatsServer({ log, env: { XDG_CACHE_HOME: root }, source })).rejects.toThrow(message);
    expect(await readdir(join(root, "herdcall"))).toEqual([]);
  });
});
