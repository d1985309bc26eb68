import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

interface Link {
  readonly sockets: readonly [Socket, Socket];
  readonly upstreamPort: number;
}

/** Applies to each direction of each connection. */
export interface Speed {
  readonly bitsPerSecond: number;
  readonly delayMs: number;
}

/** A slow link passes data on in pieces of this size, so that a large message trickles in. */
const PIECE_BYTES = 4096;

/** A stretch of network: a loopback port in front of each upstream port, and the means to break all of them. */
export class Proxy {
  readonly #servers: Server[] = [];
  readonly #links = new Set<Link>();
  #refusing = false;
  #silence: PromiseWithResolvers<void> | undefined;
  #speed: Speed | undefined;

  static async start(upstreamPorts: readonly number[]): Promise<Proxy> {
    const proxy = new Proxy();
    for (const port of upstreamPorts) {
      const server = createServer({ noDelay: true }, (client) => proxy.#link(client, port)).listen(0, "127.0.0.1");
      await once(server, "listening");
      proxy.#servers.push(server);
    }
    return proxy;
  }

  get ports(): number[] {
    return this.#servers.map((server) => (server.address() as AddressInfo).port);
  }

  get url(): string {
    return this.ports.map((port) => `nats://127.0.0.1:${port}`).join(",");
  }

  leadsTo(upstreamPort: number): boolean {
    return this.#links.values().some((link) => link.upstreamPort === upstreamPort);
  }

  /** Ends every connection, and refuses new ones. */
  cut(): void {
    this.#refusing = true;
    for (const { sockets } of this.#links) for (const socket of sockets) socket.destroy();
    this.#links.clear();
  }

  /** Holds back every byte and tells neither end. What was held arrives late, even if its sender has gone. */
  silence(): void {
    this.#silence ??= Promise.withResolvers();
  }

  slowDown(speed: Speed): void {
    this.#speed = speed;
  }

  heal(): void {
    this.#silence?.resolve();
    this.#refusing = false;
    this.#silence = this.#speed = undefined;
  }

  close(): void {
    this.cut();
    for (const server of this.#servers) server.close();
  }

  #link(client: Socket, upstreamPort: number): void {
    if (this.#refusing) return void client.destroy();
    const upstream = connect({ port: upstreamPort, host: "127.0.0.1", noDelay: true });
    const link: Link = { sockets: [client, upstream], upstreamPort };
    this.#links.add(link);
    for (const socket of link.sockets) socket.on("error", () => {});
    const end = (): void => {
      this.#links.delete(link);
      for (const socket of link.sockets) socket.destroySoon();
    };
    Promise.race([this.#forward(client, upstream), this.#forward(upstream, client)]).then(end, end);
  }

  async #forward(from: Socket, to: Socket): Promise<void> {
    for await (let rest of from as AsyncIterable<Buffer>) {
      if (this.#speed) await sleep(this.#speed.delayMs);
      while (rest.length > 0) {
        const piece = this.#speed ? rest.subarray(0, PIECE_BYTES) : rest;
        rest = rest.subarray(piece.length);
        if (this.#speed) await sleep((8000 * piece.length) / this.#speed.bitsPerSecond);
        await this.#silence?.promise;
        await new Promise((resolve) => to.write(piece, resolve));
      }
    }
  }
}
