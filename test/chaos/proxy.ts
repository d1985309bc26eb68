import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";

interface Link {
  readonly sockets: readonly [Socket, Socket];
  readonly upstreamPort: number;
}

/** One node's network: a loopback port for each NATS server, and the means to break all of them. */
export class Proxy {
  readonly #servers: Server[] = [];
  readonly #links = new Set<Link>();
  #state: "open" | "refusing" | "silent" = "open";

  static async start(upstreamPorts: readonly number[]): Promise<Proxy> {
    const proxy = new Proxy();
    for (const port of upstreamPorts) {
      const server = createServer({ noDelay: true }, (client) => proxy.#link(client, port)).listen(0, "127.0.0.1");
      await once(server, "listening");
      proxy.#servers.push(server);
    }
    return proxy;
  }

  get url(): string {
    return this.#servers.map((server) => `nats://127.0.0.1:${(server.address() as AddressInfo).port}`).join(",");
  }

  leadsTo(upstreamPort: number): boolean {
    return this.#links.values().some((link) => link.upstreamPort === upstreamPort);
  }

  /** Ends every connection, and refuses new ones. */
  cut(): void {
    this.#state = "refusing";
    for (const { sockets } of this.#links) for (const socket of sockets) socket.destroy();
  }

  /** Holds back every byte and tells neither end. What was held arrives late, even if its sender has gone. */
  silence(): void {
    this.#state = "silent";
    for (const { sockets } of this.#links) for (const socket of sockets) socket.unpipe();
  }

  heal(): void {
    if (this.#state === "silent") for (const link of this.#links) flow(link);
    this.#state = "open";
  }

  close(): void {
    this.cut();
    for (const server of this.#servers) server.close();
  }

  #link(client: Socket, upstreamPort: number): void {
    if (this.#state === "refusing") return void client.destroy();
    const upstream = connect({ port: upstreamPort, host: "127.0.0.1", noDelay: true });
    const link: Link = { sockets: [client, upstream], upstreamPort };
    this.#links.add(link);
    for (const socket of link.sockets) {
      socket.on("error", () => {});
      socket.once("close", () => {
        this.#links.delete(link);
        for (const each of link.sockets) each.destroySoon();
      });
    }
    if (this.#state === "open") flow(link);
  }
}

function flow({ sockets: [client, upstream] }: Link): void {
  client.pipe(upstream).pipe(client);
}
