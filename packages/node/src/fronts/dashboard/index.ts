import type { MiddlewareHandler } from "hono";
import type { NodeContext } from "../common/context.ts";
import type { HttpApp, HttpContext, HttpEnv } from "../http/common/app.ts";
import { type ServerEvent, streamEvents } from "../http/common/sse.ts";
import type { Asset } from "./assets.ts";
import type { Watch } from "./watch.ts";

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

const HEADERS = {
  "Content-Security-Policy": CONTENT_SECURITY_POLICY,
  "X-Content-Type-Options": "nosniff",
  "Referrer-Policy": "no-referrer",
  "Cache-Control": "no-cache",
};

/** The page's files need no token, as they hold no data. Nothing is loaded, and no log is read, until a browser asks. */
export function mountDashboard(app: HttpApp, authorize: MiddlewareHandler<HttpEnv>, node: NodeContext): void {
  let assets: Promise<Record<string, Asset>> | undefined;
  app.on("get", ["/", "/dashboard/:file"], async (c) => {
    const files = await (assets ??= import("./assets.ts").then(({ loadAssets }) => loadAssets()));
    const name = c.req.param("file") ?? "index.html";
    const asset = Object.hasOwn(files, name) ? files[name] : undefined;
    return asset ? c.body(asset.text, 200, { ...HEADERS, "Content-Type": asset.type }) : c.notFound();
  });

  let watch: Watch | undefined;
  async function* events(c: HttpContext): AsyncGenerator<ServerEvent> {
    const { Watch } = await import("./watch.ts");
    if (!watch || watch.stopped) watch = new Watch(node);
    const { readOnly } = c.get("api").caller;
    for await (const frame of watch.frames(c.env.signal)) yield { data: { ...frame, readOnly } };
  }
  app.get("/v1/dashboard/events", authorize, (c) => streamEvents(c, events(c), node.log));
}
