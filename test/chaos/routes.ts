import type { TestServer } from "../support/nats.ts";
import { Proxy } from "./proxy.ts";
import { editConfig, readConfig } from "./server-config.ts";

interface Route {
  readonly from: TestServer;
  readonly to: TestServer;
  readonly proxy: Proxy;
}

function routePort(server: TestServer): number {
  return Number(/cluster \{[^}]*listen: "127\.0\.0\.1:(\d+)"/.exec(readConfig(server))![1]);
}

/** The network between the NATS servers: a proxy from each server to each other one. */
export class Routes {
  readonly #routes: Route[] = [];

  /** The servers use the proxies from their next start. `stack` closes them. */
  static async insert(stack: AsyncDisposableStack, servers: readonly TestServer[]): Promise<Routes> {
    const routes = new Routes();
    const proxyFor = async (server: TestServer): Promise<Proxy> =>
      stack.adopt(await Proxy.start([routePort(server)]), (own) => own.close());

    for (const from of servers) {
      // Servers pass on each other's addresses and dial them, which would go round the proxies.
      // So each advertises an address that refuses every connection.
      const deadEnd = await proxyFor(from);
      deadEnd.cut();
      const urls = [`nats://127.0.0.1:${routePort(from)}`];
      for (const to of servers.filter((server) => server !== from)) {
        const proxy = await proxyFor(to);
        routes.#routes.push({ from, to, proxy });
        urls.push(proxy.url);
      }
      editConfig(
        from,
        /routes: \[.*?\]/,
        `routes: ${JSON.stringify(urls)}, advertise: "127.0.0.1:${deadEnd.ports[0]}"`,
      );
    }
    return routes;
  }

  /** The proxies that join this server to the others. */
  around(server: TestServer): Proxy[] {
    return this.#routes.filter(({ from, to }) => from === server || to === server).map(({ proxy }) => proxy);
  }

  /** Fails if one server has dialled another directly, since breaking the proxies would then part nothing. */
  async assertNoBypass(): Promise<void> {
    for (const { from, to } of this.#routes) {
      const { routes } = (await from.monitor("/routez")) as { routes: { port: number }[] };
      if (routes.some(({ port }) => port === routePort(to))) {
        throw new Error(`${from.name} has a route to ${to.name} that passes no proxy.`);
      }
    }
  }
}
