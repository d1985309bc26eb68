import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { findNatsServer } from "@herdcall/node/adapters/nats-server/index";
import { freePort } from "@herdcall/node/adapters/nats-server/ports";
import { WATCHDOG } from "@herdcall/node/adapters/nats-server/process";
import type { NatsTarget } from "@herdcall/node/adapters/nats/wire/target";
import { TestLink } from "./link.ts";

export interface NatsOptions {
  servers?: 1 | 3;
  /** Appended to each server's configuration, for example an `authorization` block. */
  config?: string;
  /** Limits each server's file store. */
  maxStoreBytes?: number;
  jetstream?: boolean;
  /** Off only to test what Herdcall says of such a server. */
  syncAlways?: boolean;
  /** Off for clients behind a proxy, which would otherwise learn the servers' own addresses. */
  advertise?: boolean;
  /** Puts a link between each two servers, so that `isolate` can cut it. */
  partitions?: boolean;
  /** The folder for the servers' files. Default: the system's temporary one. */
  parent?: string;
  /** Appended to each server's `jetstream` block. */
  jetstreamConfig?: string;
}

export interface TestNats extends AsyncDisposable {
  /** Every server's URL, joined by commas, as `--nats` takes them. */
  url: string;
  urls: string[];
  target: NatsTarget;
  servers: TestServer[];
  /** Resolves once the running servers agree on a JetStream leader. */
  ready(): Promise<void>;
  /** Cuts one server off from the others, or with none joins them all again. Needs `partitions`. */
  isolate(server?: TestServer): void;
  /** The links that join this server to the others. Needs `partitions`. */
  linksOf(server: TestServer): TestLink[];
  /** Fails if one server has dialled another directly, since breaking the links would then part nothing. */
  assertNoBypass(): Promise<void>;
  close(): Promise<void>;
}

const log = { debug() {}, info() {}, warn: (_: unknown, message?: string) => console.warn(message), error() {} };
let binary: Promise<string> | undefined;

export function natsServerPath(): Promise<string> {
  return (binary ??= findNatsServer({ log }));
}

/** A real nats-server process, which never outlives the process that started it. */
export class TestServer {
  readonly name: string;
  readonly directory: string;
  readonly port: number;
  readonly monitorPort: number;
  /** Everything the server has logged since it last started. */
  output = "";
  #child: ChildProcess | undefined;
  #frozen = false;

  constructor(name: string, directory: string, port: number, monitorPort: number) {
    this.name = name;
    this.directory = directory;
    this.port = port;
    this.monitorPort = monitorPort;
  }

  get url(): string {
    return `nats://127.0.0.1:${this.port}`;
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  get running(): boolean {
    return this.#child !== undefined && !this.#frozen;
  }

  /** Resolves once the server takes connections. */
  async start(env: NodeJS.ProcessEnv = {}): Promise<void> {
    const command = ["-c", WATCHDOG, "watchdog", await natsServerPath(), "--config", "server.conf"];
    const child = spawn("/bin/sh", command, { cwd: this.directory, env, detached: true });
    this.#child = child;
    this.#frozen = false;
    this.output = "";
    await new Promise<void>((resolve, reject) => {
      child.stderr.on("data", (chunk: Buffer) => {
        this.output += chunk.toString();
        if (this.output.includes("Server is ready")) resolve();
      });
      child.once("exit", () => {
        this.#child = undefined;
        child.stdin.destroy();
      });
      child.once("close", () => reject(new Error(`nats-server did not start:\n${this.output}`)));
    });
  }

  async kill(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    if (!this.#child) return;
    const exited = once(this.#child, "exit");
    this.#child.kill(signal);
    await exited;
  }

  /** Starts again on the same port and store, after `kill -9` if it is still running. */
  async restart(): Promise<void> {
    await this.kill();
    await this.start();
  }

  freeze(): void {
    this.#frozen = true;
    this.#child?.kill("SIGSTOP");
  }

  thaw(): void {
    this.#frozen = false;
    this.#child?.kill("SIGCONT");
  }

  /** Reads a monitoring endpoint, such as `/jsz`. */
  async monitor(path: string): Promise<any> {
    return (await fetch(`http://127.0.0.1:${this.monitorPort}${path}`)).json();
  }
}

export async function freePorts(count: number): Promise<number[]> {
  const ports = new Set<number>();
  while (ports.size < count) ports.add(await freePort());
  return [...ports];
}

export async function waitForLeader(servers: TestServer[]): Promise<void> {
  const deadline = Date.now() + 55_000;
  for (;;) {
    const running = servers.filter((server) => server.running);
    const views = await Promise.all(running.map(async (server) => (await server.monitor("/jsz")).meta_cluster));
    const leader = views[running.findIndex((server) => server.name === views[0]?.leader)];
    // Streams can be placed only on the peers that the leader has heard from.
    const peers = leader?.replicas?.filter((peer: any) => peer.current && !peer.offline).length ?? 0;
    if (leader && peers >= running.length - 1 && views.every((view) => view?.leader === leader.leader)) return;
    if (Date.now() > deadline) throw new Error(`JetStream elected no leader:\n${running[0]?.output}`);
    await sleep(50);
  }
}

/** Starts one real server or a cluster of three on loopback, with no login unless `config` adds one. */
export async function startNats(options: NatsOptions = {}): Promise<TestNats> {
  const { servers: count = 1, config = "", maxStoreBytes, jetstream = true, syncAlways = true } = options;
  const root = await mkdtemp(join(options.parent ?? tmpdir(), "herdcall-nats-"));
  const ports = await freePorts(count * 3);
  const routePorts = ports.splice(0, count);
  const links: { ends: number[]; link: TestLink }[] = [];
  const routesOf = async (from: number) => {
    if (!options.partitions) return routePorts.map((port) => `"nats://127.0.0.1:${port}"`).join(", ");
    const urls = [`"nats://127.0.0.1:${routePorts[from]}"`];
    for (const [to, port] of routePorts.entries()) {
      if (to === from) continue;
      const link = await TestLink.to(port);
      links.push({ ends: [from, to], link });
      urls.push(`"${link.url}"`);
    }
    return urls.join(", ");
  };
  const hidden = options.advertise === false ? ", no_advertise: true" : "";
  // Servers also dial the addresses that they learn from each other, which would bypass the links.
  // So they advertise an address that refuses every connection.
  const deadEnd = options.partitions ? await TestLink.to(routePorts[0]!) : undefined;
  deadEnd?.cut();
  const advertised = deadEnd ? `, advertise: "${new URL(deadEnd.url).host}"` : "";
  const store = [
    'store_dir: "."',
    syncAlways ? "sync_interval: always" : "",
    maxStoreBytes === undefined ? "" : `max_file_store: ${maxStoreBytes}`,
    options.jetstreamConfig ?? "",
  ];

  const servers: TestServer[] = [];
  for (const [index, routePort] of routePorts.entries()) {
    const name = `n${index + 1}`;
    const server = new TestServer(name, join(root, name), ports.pop()!, ports.pop()!);
    const lines = [
      `server_name: "${name}"`,
      `listen: "127.0.0.1:${server.port}"`,
      `http: "127.0.0.1:${server.monitorPort}"`,
      jetstream ? `jetstream {\n${store.join("\n")}\n}` : "",
      count > 1
        ? `cluster { name: test, listen: "127.0.0.1:${routePort}", routes: [${await routesOf(index)}]${hidden}${advertised} }`
        : "",
      syncAlways && !config.includes("server_metadata") ? "server_metadata { sync_interval: always }" : "",
      config,
    ];
    await mkdir(server.directory);
    await writeFile(join(server.directory, "server.conf"), `${lines.join("\n")}\n`);
    servers.push(server);
  }

  const ready = async () => (count > 1 && jetstream ? waitForLeader(servers) : undefined);
  const close = async () => {
    await Promise.all(servers.map((server) => server.kill()));
    for (const link of [deadEnd, ...links.map((each) => each.link)]) link?.[Symbol.dispose]();
    await rm(root, { recursive: true, force: true });
  };
  try {
    await Promise.all(servers.map((server) => server.start()));
    await ready();
  } catch (error) {
    await close();
    throw error;
  }
  const linksOf = (server?: TestServer) =>
    links.filter(({ ends }) => ends.some((index) => servers[index] === server)).map(({ link }) => link);
  const isolate = (server?: TestServer) => {
    for (const { link } of links) link.severed = linksOf(server).includes(link);
  };
  const assertNoBypass = async () => {
    for (const [from, server] of servers.entries()) {
      const { routes } = (await server.monitor("/routez")) as { routes: { port: number }[] };
      const to = servers.find((_, index) => index !== from && routes.some(({ port }) => port === routePorts[index]));
      if (to) throw new Error(`${server.name} has a route to ${to.name} that passes no link.`);
    }
  };
  const urls = servers.map((server) => server.url);
  return {
    url: urls.join(","),
    urls,
    target: { servers: urls },
    servers,
    ready,
    isolate,
    linksOf,
    assertNoBypass,
    close,
    [Symbol.asyncDispose]: close,
  };
}
