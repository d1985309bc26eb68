import { checkModelAccess } from "@herdcall/node/adapters/models/index";
import { afterAll, beforeEach, expect, test } from "vitest";
import { startModelServer } from "../support/model-server.ts";
import { setUp } from "./setup.ts";

const server = await startModelServer(() => "ok");
afterAll(() => server.close());
beforeEach(() => server.reset());

const apiKey = (key: string) => ({ type: "api_key", provider: "mock", key });

async function open(
  provider: object = { apiKey: "from-config" },
  rest = {},
  env: Record<string, string> = { MOCK_API_KEY: "from-env" },
) {
  const list = [{ id: "main" }, { id: "ops" }, { id: "vault", isolatedAuth: true }];
  const setup = await setUp(
    { agents: { list }, models: { providers: { mock: { baseUrl: server.url, ...provider } } }, ...rest },
    env,
  );
  /** The key that the provider saw, or else the error. */
  const keyOf = async (agentId: string) => {
    const result = await setup.call({ agentId });
    return result.type === "failed" ? result.error : server.requests.at(-1)?.authorization?.replace("Bearer ", "");
  };
  return { ...setup, keyOf };
}

test("own profiles come first, then the default agent's, the config and the environment", async () => {
  expect(await (await open({})).keyOf("ops")).toBe("from-env");
  const { keyOf, writeProfiles } = await open();
  expect(await keyOf("ops")).toBe("from-config");
  writeProfiles("main", { profiles: { "mock:a": apiKey("from-main") } });
  writeProfiles("ops", { profiles: { "other:a": { ...apiKey("wrong"), provider: "other" } } });
  expect(await keyOf("ops")).toBe("from-main");
  writeProfiles("ops", { profiles: { "mock:z": apiKey("from-ops1") } });
  expect([await keyOf("ops"), await keyOf("main")]).toEqual(["from-ops1", "from-main"]);
  writeProfiles("ops", { profiles: { "mock:z": apiKey("from-ops2") } });
  expect(await keyOf("ops")).toBe("from-ops2");
});

test("the file's order beats auth.order, which beats the order of writing", async () => {
  const { keyOf, writeProfiles } = await open({}, { auth: { order: { mock: ["b", "a"] } } });
  const profiles = { a: apiKey("key-a"), b: apiKey("key-b"), c: apiKey("key-c") };
  writeProfiles("main", { profiles });
  expect(await keyOf("main")).toBe("key-b");
  writeProfiles("main", { profiles, order: { mock: ["c"] } });
  expect(await keyOf("main")).toBe("key-c");
  writeProfiles("ops", { profiles: { own: apiKey("key-own") } });
  expect(await keyOf("ops")).toBe("key-own");
});

test("an expired token is passed over, and named when nothing else is left", async () => {
  const { keyOf, writeProfiles } = await open({}, {}, {});
  const old = { type: "token", provider: "mock", token: "old", expires: Date.now() - 1 };
  writeProfiles("main", {
    profiles: { old, live: { type: "oauth", provider: "mock", access: "live", expires: Date.now() + 1e6 } },
  });
  expect(await keyOf("main")).toBe("live");
  writeProfiles("main", { profiles: { old } });
  expect(await keyOf("main")).toMatch(/"old" in .* has expired/);
});

const pair = { "mock:home": apiKey("home"), "mock:team": apiKey("team") };
const token = (expires: unknown) => ({ profiles: { t: { type: "token", provider: "mock", token: "team", expires } } });
const one = (id: string, rest: object) => ({ profiles: { [id]: { ...apiKey("team"), ...rest } } });

test.each<[string, object, RegExp, object?]>([
  ["an order in another case", { profiles: pair, order: { Mock: ["mock:Team"] } }, /^team$/],
  ["an order with no provider in its ids", { profiles: pair, order: { mock: "team" } }, /^team$/],
  ["auth.order in another case", { profiles: pair }, /^team$/, { MOCK: ["Mock:Team"] }],
  [
    "an order with a missing profile",
    { profiles: pair, order: { mock: ["mock:work", "mock:home"] } },
    /"mock:work", which/,
  ],
  ["auth.order with a missing profile", { profiles: pair }, /"mock:work", which/, { mock: ["mock:work"] }],
  ["auth.order with a slip", { profiles: pair }, /Did you mean "mock:team"/, { mock: ["mock:taem", "mock:home"] }],
  ["an order for a misspelt provider", { profiles: pair, order: { mokc: ["mock:team"] } }, /Did you mean mock/],
  ["a misspelt order", { profiles: pair, Order: { mock: ["mock:team"] } }, /Did you mean order/],
  ["seconds", token(4_000_000_000), /^team$/],
  ["seconds as text", token("4000000000"), /^team$/],
  ["a date", token("2099-01-01T00:00:00Z"), /^team$/],
  ["a past date", token("2020-01-01"), /has expired/],
  ["past seconds", token(1_600_000_000), /has expired/],
  ["an unclear date", token("01/02/2099"), /expected seconds or milliseconds/],
  ["a misspelt provider", one("a", { provider: "mokc" }), /did you mean mock/],
  ["another provider than its id's", one("mock:a", { provider: "openai" }), /its id says mock/],
  ["another provider's id", one("openai:a", {}), /its id says openai/],
  ["a keyRef", one("a", { key: undefined, keyRef: { source: "env", id: "TEAM" } }), /^team$/],
  ["a variable", one("a", { key: "${TEAM}" }), /^team$/],
  ["a keyRef to nothing", one("a", { keyRef: { source: "env", id: "GONE" } }), /GONE is not set/],
  ["a profile that is off", { profiles: { ...pair, "mock:home": { ...apiKey("home"), enabled: false } } }, /^team$/],
])("no other account is charged for %s", async (_, content, outcome, order) => {
  const { keyOf, writeProfiles } = await open(undefined, { auth: { order } }, { TEAM: "team" });
  writeProfiles("main", content);
  expect([await keyOf("main"), await keyOf("ops")]).toEqual([
    expect.stringMatching(outcome),
    expect.stringMatching(outcome),
  ]);
});

test("an agent's order may name a profile of the default agent, unless it is isolated", async () => {
  const { keyOf, writeProfiles } = await open();
  writeProfiles("main", { profiles: pair });
  for (const id of ["ops", "vault"]) writeProfiles(id, { profiles: {}, order: { mock: ["mock:team"] } });
  expect([await keyOf("ops"), await keyOf("vault")]).toEqual(["team", expect.stringContaining("does not have")]);
});

test("an auth.order that no file on the host answers is a warning at the start", async () => {
  const { config, keyOf } = await open(
    { apiKey: "TEAM_KEY" },
    { auth: { order: { mock: ["a"] } } },
    { TEAM_KEY: "team" },
  );
  expect(config.warnings).toEqual([expect.stringContaining("auth.order.mock names a, which no")]);
  expect(await keyOf("main")).toBe("team");
});

test("an isolated agent has no fallback, not even the provider's headers", async () => {
  const { keyOf, writeProfiles } = await open({
    apiKey: "from-config",
    headers: { Authorization: "Bearer from-header" },
  });
  writeProfiles("main", { profiles: { a: apiKey("from-main") } });
  expect(await keyOf("vault")).toMatch(/no credential for mock. It has isolatedAuth/);
  expect(server.requests).toEqual([]);
  writeProfiles("vault", { profiles: { a: apiKey("from-vault") } });
  expect(await keyOf("vault")).toBe("from-vault");
});

test("a keyless server is called with no key, by an isolated agent too", async () => {
  const { keyOf } = await open({}, {}, {});
  expect([await keyOf("main"), await keyOf("vault")]).toEqual([undefined, undefined]);
});

test("a file as Windows saves it reads the same", async () => {
  const { keyOf, writeProfiles } = await open();
  const text = `\ufeff// keys\r\n{ profiles: { a: { type: "API_KEY", provider: "Mock", key: " key-a " }, }, }\r\n`;
  for (const encoding of ["utf8", "utf16le"] as const) {
    writeProfiles("main", Buffer.from(text, encoding));
    expect(await keyOf("main")).toBe("key-a");
  }
});

test.each([
  ['{"profiles": {"a": {"key": sk-very-secret}}}', /auth-profiles.json: JSON5: invalid character .* at 1:28/],
  [
    { profiles: { a: { type: "api_key", provider: "mock", apiKey: "sk-very-secret" } } },
    /"a" is of type api_key but has no "key"/,
  ],
  [{ profiles: { a: { type: "api_key", key: "sk-very-secret" } } }, /profiles.a.provider/],
  [{ profiles: { a: { ...apiKey("sk-very-secret"), provider: "mock." } } }, /expected a provider's id/],
  [{ profiles: { a: apiKey("sk-very\nsecret") } }, /holds a character that no key has/],
])("a broken file stops the call and quotes no key: %j", async (content, message) => {
  const { keyOf, writeProfiles } = await open();
  writeProfiles("main", content);
  expect(await keyOf("main")).toMatch(message);
  expect(await keyOf("main")).not.toContain("very");
  expect(server.requests).toEqual([]);
});

test("checkModelAccess says which variable to set", async () => {
  const check = async (model?: unknown, env = {}) =>
    checkModelAccess((await setUp({ agents: { defaults: { model } } }, env)).config, "main");
  await expect(check()).rejects.toMatchObject({
    code: "config",
    message: expect.stringContaining("ANTHROPIC_API_KEY"),
  });
  await expect(check("google/gemini-2.5-pro")).rejects.toThrow("Set GEMINI_API_KEY");
  await expect(check("acme/one")).rejects.toThrow("models.providers.acme");
  await expect(check("ollama/qwen3")).resolves.toBeUndefined();
  await expect(check({ primary: "google/gemini-2.5-pro", fallbacks: ["ollama/qwen3"] })).resolves.toBeUndefined();
});
