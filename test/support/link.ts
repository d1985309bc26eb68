import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const PACKET_BYTES = 8192;

/** A loopback port that leads to another, over a network that can be slow or lose everything. */
export class TestLink implements Disposable {
  /** For each direction. */
  bitsPerSecond = Infinity;
  /** While set, nothing gets through and neither end is told. */
  severed = false;
  readonly bytes = { up: 0, down: 0 };
  connections = 0;
  readonly #sockets = new Set<Socket>();
  readonly #server = createServer({ noDelay: true });

  static async to(port: number): Promise<TestLink> {
    const link = new TestLink();
    link.#server.on("connection", (near) => {
      const far = connect({ port, host: "127.0.0.1", noDelay: true });
      link.connections++;
      void link.#carry(near, far, "up");
      void link.#carry(far, near, "down");
    });
    await once(link.#server.listen(0, "127.0.0.1"), "listening");
    return link;
  }

  get url(): string {
    return `nats://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  [Symbol.dispose](): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  async #carry(from: Socket, to: Socket, direction: "up" | "down"): Promise<void> {
    this.#sockets.add(from.on("error", () => {}));
    try {
      for await (const data of from as AsyncIterable<Buffer>) {
        for (let at = 0; at < data.length && !this.severed; at += PACKET_BYTES) {
          const packet = data.subarray(at, at + PACKET_BYTES);
          const ms = (packet.length * 8000) / this.bitsPerSecond;
          if (ms >= 1) await sleep(ms);
          this.bytes[direction] += packet.length;
          to.write(packet);
        }
      }
    } catch {
      // A reset ends the connection like any other close.
    }
    this.#sockets.delete(from);
    to.destroySoon();
  }
}
