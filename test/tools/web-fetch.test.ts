import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { gzipSync } from "node:zlib";
import { webFetchTool } from "@herdcall/node/adapters/tools/web-fetch";
import { type AddressRules, isPublicAddress } from "@herdcall/node/adapters/tools/web-page";
import { afterAll, beforeEach, expect, test } from "vitest";
import { context } from "./setup.ts";

const visits: string[] = [];
let onHang = () => {};
const server = createServer((request, response) => {
  const { pathname, searchParams } = new URL(request.url ?? "", "http://host");
  visits.push(pathname);
  const send = (type: string, body: string | Buffer, headers = {}) =>
    response.writeHead(200, { "content-type": type, ...headers }).end(body);
  if (pathname === "/to") response.writeHead(302, { location: searchParams.get("url") ?? request.url }).end();
  else if (pathname === "/page") send("text/html", "<script>x()</script><h1>Café</h1><table><tr><td>1<td>2</table>");
  else if (pathname === "/latin") send("text/plain; charset=ISO-8859-1", Buffer.from("café", "latin1"));
  else if (pathname === "/typed") send(searchParams.get("as") ?? "", "café");
  else if (pathname === "/bomb") send("text/plain", gzipSync("x".repeat(2e7)), { "content-encoding": "gzip" });
  else if (pathname === "/image") send("image/png", "PNG");
  else if (pathname === "/hang") onHang();
  else response.writeHead(404).end("Nothing here");
});
await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
afterAll(() => server.close().closeAllConnections());
beforeEach(() => void (visits.length = 0));

// Every name resolves to the test's own server, and every address below is that server's.
const { port } = server.address() as AddressInfo;
const site = `http://site.test:${port}`;
const resolve = () => Promise.resolve([{ address: "127.0.0.1", family: 4 }]);

function get(url: string, rules: Partial<AddressRules> = { allows: () => true }, signal?: AbortSignal) {
  return webFetchTool({ resolve, ...rules }).run({ url }, context(signal));
}

test("follows a redirect and turns a page into text", async () => {
  expect(await get(`${site}/to?url=/page`)).toMatch(/^HTTP 200 from .*\/page\..*\n\nCafé\n\n1 \| 2 \|$/);
  expect(await get(`${site}/latin`)).toMatch(/café$/);
});

test.each(["text/html; charset=utf8mb4", "text/html, text/html", "text/html; charset=utf-8, text/html", "html"])(
  "reads a page whose server gives its type as %s",
  async (type) => {
    expect(await get(`${site}/typed?as=${encodeURIComponent(type)}`)).toMatch(/café$/);
  },
);

test("is bounded after decompression", async () => {
  const text = await get(`${site}/bomb`);
  expect(text).toContain("only the first 2 MB");
  expect(text.length).toBeLessThan(50_200);
});

test.each([
  ["/image", "image/png, not text"],
  ["/missing", /HTTP 404.*Nothing here/s],
  ["/to", "redirects more than 5 times"],
  ["/to?url=data:,x", "The redirect must start with http"],
])("%s is an error", async (path, message) => {
  await expect(get(site + path)).rejects.toThrow(message);
});

test.each(["site.test", "127.0.0.1", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"])(
  "refuses %s before connecting",
  async (host) => {
    await expect(get(`http://${host}:${port}/page`, {})).rejects.toThrow("not a public address");
    expect(visits).toEqual([]);
  },
);

test.each(["other.test", "127.0.0.1"])("checks a redirect to %s again", async (host) => {
  let checks = 0;
  const allows = (address: string) => checks++ === 0 || isPublicAddress(address);
  await expect(get(`${site}/to?url=http://${host}:${port}/page`, { allows })).rejects.toThrow("not a public address");
  expect(visits).toEqual(["/to"]);
});

test("stops on abort", async () => {
  const abort = new AbortController();
  onHang = () => abort.abort();
  await expect(get(`${site}/hang`, undefined, abort.signal)).rejects.toThrow("aborted");
});

test("tells public addresses from the rest", () => {
  const others = [
    "0.0.0.0",
    "10.1.2.3",
    "100.64.0.1",
    "169.254.1.1",
    "172.16.0.1",
    "192.168.1.1",
    "224.0.0.1",
    "::",
    "::1",
    "::a00:1",
    "fd00::1",
    "fe80::1",
    "64:ff9b::a00:1",
    "2002:a00:1::",
  ];
  expect(others.filter(isPublicAddress)).toEqual([]);
  expect(["93.184.216.34", "2606:2800:220:1::1"].every(isPublicAddress)).toBe(true);
});
