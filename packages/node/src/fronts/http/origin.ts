import { isIP } from "node:net";
import type { MiddlewareHandler } from "hono";
import type { HttpEnv } from "./common/app.ts";
import { fail } from "./common/errors.ts";
import { isLoopback } from "./token.ts";

const PROXY_HEADERS = ["forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip"];

function hostnameOf(host: string): string {
  return URL.parse(`http://${host}`)?.hostname.replaceAll(/^\[|\]$/g, "") ?? "";
}

/**
 * Guards against DNS rebinding, in which a web page points its own name at this node and then calls it from the
 * visitor's browser. `allowedHosts` is a comma-separated list of names to accept in both `Host` and `Origin`.
 */
export function refuseForeignPages(listensOn: string, allowedHosts = ""): MiddlewareHandler<HttpEnv> {
  const allowed = new Set(allowedHosts.split(",").map((entry) => hostnameOf(entry.trim().replace(/^\w+:\/\//, ""))));
  allowed.delete("");
  const isOurs = (name: string): boolean => allowed.has(name) || isLoopback(name) || name.endsWith(".localhost");

  /** A page cannot forge `Origin`, and a browser sends it with every POST. So this check holds on any address. */
  function acceptsOrigin(origin: string, host: string): boolean {
    const url = URL.parse(origin);
    if (!url) return false;
    // Desktop apps and browser extensions have schemes of their own.
    if (!/^https?:$/.test(url.protocol)) return true;
    // The node has no TLS, so a request from its own https origin came through the operator's proxy.
    return isOurs(hostnameOf(url.host)) || origin === `https://${host}`;
  }

  /** A node on the network, or behind a proxy, goes by names that it cannot know. */
  function acceptsHost(host: string, proxied: boolean): boolean {
    const name = hostnameOf(host);
    // No public DNS serves `.internal`, as in host.docker.internal.
    return !isLoopback(listensOn) || proxied || isOurs(name) || isIP(name) !== 0 || name.endsWith(".internal");
  }

  return async (c, next) => {
    const { headers } = c.env.incoming;
    const { host = "", origin } = headers;
    const proxied = PROXY_HEADERS.some((name) => name in headers);
    const badOrigin = origin !== undefined && !acceptsOrigin(origin, host);
    if (!badOrigin && acceptsHost(host, proxied)) return next();
    const header = badOrigin ? `Origin ${origin}` : `Host ${host}`;
    const error = `${header} is not allowed. If the name is yours, add it to HERDCALL_ALLOWED_HOSTS on the node.`;
    return fail(c, { code: "forbidden", error });
  };
}
