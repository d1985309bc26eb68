import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { inspect } from "node:util";
import { agentFor, fetchFor, proxyFor } from "@herdcall/node/system/proxy";
import { afterAll, expect, test } from "vitest";
import { startNats } from "../support/nats.ts";
import { openGateway, until } from "./gateway.ts";
import { startMatrix } from "./stubs/matrix.ts";
import { behindProxy, startProxy } from "./stubs/proxy.ts";
import { serve } from "./stubs/server.ts";
import { slackEvent, startSlack } from "./stubs/slack.ts";
import { startTelegram } from "./stubs/telegram.ts";

const nats = await startNats();
afterAll(() => nats.close());

const both = { HTTP_PROXY: "plain:1", HTTPS_PROXY: "http://secure:2" };

test.each<[string, Record<string, string>, string | undefined]>([
  ["https://a.test", {}, undefined],
  ["https://a.test", both, "http://secure:2"],
  ["http://a.test", both, "http://plain:1"],
  ["https://a.test", { http_proxy: "plain:1", HTTPS_PROXY: "" }, "http://plain:1"],
  ["http://a.test", { https_proxy: "secure:2" }, undefined],
  ["http://localhost:1", both, undefined],
  ["http://127.0.0.9", both, undefined],
  ["http://[::1]", both, undefined],
  ["http://0.0.0.0:11434", both, undefined],
  ["https://api.a.test.", { ...both, NO_PROXY: "b.test, .A.test" }, undefined],
  ["https://a.test", { ...both, no_proxy: "*" }, undefined],
  ["https://data.test", { ...both, NO_PROXY: "a.test," }, "http://secure:2"],
  ["https://a.test", { ...both, NO_PROXY: "a.test:443" }, undefined],
  ["https://a.test", { ...both, NO_PROXY: "a.test:80" }, "http://secure:2"],
  ["http://10.1.2.3", { ...both, NO_PROXY: "fd00::/8,10.0.0.0/8" }, undefined],
  ["http://[fd00::1]", { ...both, NO_PROXY: "10.0.0.0/8 fd00::1" }, undefined],
  ["http://11.1.2.3", { ...both, NO_PROXY: "10.0.0.0/8,2.3" }, "http://plain:1"],
])("%s with %j goes through %s", (url, env, origin) => {
  expect(proxyFor(new URL(url), env)?.origin).toBe(origin);
});

test.each(["socks5://ann:hush@proxy:1", "http://ann:12/hush@proxy:1", "http://ann:hush@"])(
  "%s is refused unquoted",
  (value) => {
    expect(() => proxyFor(new URL("https://a.test"), { HTTPS_PROXY: value })).toThrow(/^HTTPS_PROXY must be(?!.*hush)/);
  },
);

async function get(url: string, env: Record<string, string>) {
  const request = (url.startsWith("https") ? https : http).get(url, { agent: agentFor(new URL(url), env) });
  const [response] = await once(request, "response");
  await Promise.all([once(request, "close"), once(response.resume(), "end")]);
  return response.statusCode;
}

test("an agent keeps its tunnel open, and passes plain requests on", async () => {
  await using proxy = await startProxy();
  await using server = await serve(() => ({}));
  for (const scheme of ["https", "https", "http", "http"]) {
    expect(await get(behindProxy(server.url, scheme), { HTTP_PROXY: proxy.url })).toBe(200);
  }
  expect(proxy.seen.map((line) => line.split(" ")[0])).toEqual(["CONNECT", "GET", "GET"]);
});

test("a proxy's refusal is an error that holds no password", async () => {
  await using proxy = await startProxy();
  await using server = await serve(() => ({}));
  const [url, env] = [behindProxy(server.url), { HTTPS_PROXY: proxy.urlWith("hush") }];
  for (const send of [() => get(url, env), () => fetchFor(env)(url)]) {
    const shown = inspect(await send().catch((error: unknown) => error), { depth: 9 });
    expect(shown).toContain("407");
    expect(shown).not.toMatch(new RegExp(`hush|${btoa("ann:hush")}`));
  }
});

test("every chat service is reached through the proxy", async () => {
  await using proxy = await startProxy();
  await using slack = await startSlack();
  await using telegram = await startTelegram();
  await using matrix = await startMatrix();
  const posted: string[] = [];
  await using hook = await serve(({ body }) => (posted.push(JSON.parse(body).text), {}));
  const channels = {
    slack: { ...slack.config, apiUrl: behindProxy(slack.config.apiUrl) },
    telegram: { ...telegram.config, apiRoot: behindProxy(telegram.url) },
    matrix: { ...matrix.config, homeserver: behindProxy(matrix.url) },
    webhook: { far: { url: behindProxy(hook.url, "http") }, near: { url: `${hook.url}/near` } },
  };
  await using gateway = await openGateway(
    nats,
    { channels },
    { env: { https_proxy: proxy.url, HTTP_PROXY: proxy.url } },
  );
  await until(() => slack.connections() === 1);
  slack.push(slackEvent("1.0", "over the socket"));
  await until(() => gateway.texts().includes("over the socket"));

  const routes = [
    ["slack", "C1"],
    ["telegram", "7"],
    ["matrix", "!room:stub"],
    ["webhook", "far"],
    ["webhook", "near"],
  ] as const;
  for (const [channel, to] of routes) expect(await gateway.send({ channel, to }, to)).toMatchObject({ type: "sent" });
  expect(posted).toEqual(["far", "near"]);
  expect(proxy.seen.join()).not.toContain("near");
});
