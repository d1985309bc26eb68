import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { inspect } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { checkConfig, type ConfigOptions, loadConfig } from "./index.ts";

const BASE = { stateDir: "/state", cwd: "/project", env: {} };
const load = (source: object, more?: Partial<ConfigOptions>) => loadConfig({ ...BASE, source, ...more });
const check = (source: object, more?: Partial<ConfigOptions>) => checkConfig({ ...BASE, source, ...more });
const defaults = (section: object) => ({ agents: { defaults: { model: "local/big", ...section } } });
const containing = (...parts: string[]) => parts.map((part) => expect.stringContaining(part));

/** Writes files to a new folder, and gives options that find its `herdcall.json5`. */
function folderWith(files: Record<string, string | Buffer>) {
  const cwd = mkdtempSync(join(tmpdir(), "herdcall-config-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), content);
  }
  return { ...BASE, cwd };
}

describe("with no file", () => {
  test("there is one agent, in the current folder, on the model of the first provider key", async () => {
    const options = { ...folderWith({}), env: { OPENAI_API_KEY: "k" } };
    const { file, settings, agents, quotas, models, warnings } = await loadConfig(options);
    expect([file, warnings, [...agents.keys()]]).toEqual([undefined, [], ["main"]]);
    expect(agents.get("main")?.workspace()).toBe(options.cwd);
    expect(settings.agents.get("main")?.model?.primary).toMatch(/^openai\//);
    expect([quotas, models.stallTimeoutMs]).toEqual([{ main: 32, subagent: 8 }, 120_000]);
  });

  test("the check says that there is no model", async () => {
    expect(await checkConfig(folderWith({}))).toMatchObject({ ok: true, warnings: containing("no model is set") });
  });
});

describe("reading", () => {
  const text = "// Zoë's\n{ agents: { list: [{ id: 'a', name: 'Zoë' },], defaults: { maxConcurrent: 3 } } }\n";
  const utf16 = Buffer.from(`\uFEFF${text}`, "utf16le");

  test.each([
    ["a BOM", `\uFEFF${text}`],
    ["CRLF", text.replaceAll("\n", "\r\n")],
    ["UTF-16 LE", utf16],
    ["UTF-16 BE", Buffer.from(utf16).swap16()],
    ["other layout and key order", '{"agents":{"defaults":{"maxConcurrent":3},"list":[{"name":"Zoë","id":"a"}]}}'],
  ])("a file with %s is the same config", async (_, content) => {
    const clean = await loadConfig(folderWith({ "herdcall.json5": text }));
    const config = await loadConfig(folderWith({ "herdcall.json5": content }));
    expect([config.hash, config.quotas.main, config.settings.agents.get("a")?.name]).toEqual([clean.hash, 3, "Zoë"]);
  });

  test.each([
    ["{\n a: 1\n b: sk-unquoted }", "herdcall.json5:3:2: is not valid JSON5"],
    [" \n", "is empty"],
    ["[]", "must hold one object"],
    [`{a:${"[".repeat(100)}${"]".repeat(100)}}`, "nested over 64"],
    [`{a:${"[".repeat(100_000)}`, "nested over 64"],
    ["{ $include: 'herdcall.json5' }", "goes round in a circle"],
    ["{ $include: 'gone.json5' }", "named by $include"],
    ["{ $include: 3 }", "takes a path"],
    [Buffer.from("{agents:{defaults:{model:'p/é'}}}", "latin1"), "Save the file as UTF-8"],
    [
      "{ tools: {\ndeny: ['exec'],\ndeny: ['write'] } }",
      "tools.deny: is written twice with different values, on lines 2 and 3",
    ],
    ["{ agents: { defaults: { sandbox: { mode: 'all' } }, defaults: {} } }", "agents.defaults: is written twice"],
  ])("refusal %#", async (content, message) => {
    const options = folderWith({ "herdcall.json5": content });
    await expect(loadConfig(options)).rejects.toMatchObject({
      code: "config",
      message: expect.stringContaining(message),
    });
    expect(await checkConfig(options)).toMatchObject({ ok: false, errors: containing(message) });
  });

  test("of a harmless key that is written twice, the later wins with a warning", async () => {
    const config = await loadConfig(
      folderWith({ "herdcall.json5": "{agents:{defaults:{maxConcurrent:1,maxConcurrent:2}}}" }),
    );
    expect([config.quotas.main, config.warnings]).toEqual([2, containing("written twice")]);
  });

  test("a named file wins over HERDCALL_CONFIG, which wins over herdcall.json5, and must exist", async () => {
    const options = { ...folderWith({ "herdcall.json5": "{}", a: "{}", b: "{}" }), env: { HERDCALL_CONFIG: "a" } };
    expect((await loadConfig(options)).file).toBe(join(options.cwd, "a"));
    expect((await loadConfig({ ...options, source: "b" })).file).toBe(join(options.cwd, "b"));
    await expect(loadConfig({ ...options, source: "c" })).rejects.toThrow("does not exist");
  });

  test("includes merge in order, lists are joined, and a fault names the file that it is in", async () => {
    const report = await checkConfig(
      folderWith({
        "herdcall.json5":
          "{ agents: { $include: ['parts/a', 'parts/b'], defaults: { subagents: { maxConcurrent: 3 } } } }",
        "parts/a": "{ list: [{ id: 'a' }], defaults: { subagents: { $include: 'limits' } } }",
        "parts/limits": "{ maxConcurrent: 2, maxSpawnDepth: 2 }",
        "parts/b": "{ list: [{ id: 'b',\n pinned: 7 }] }",
      }),
    );
    expect(report.subagents).toMatchObject({ maxConcurrent: 3, maxSpawnDepth: 2 });
    expect(Object.keys(report.agents)).toEqual(["a", "b"]);
    expect(report.errors).toEqual(containing("parts/b:2: agents.list[1].pinned: must be true or false"));
  });
});

describe("bad values", () => {
  test.each([
    [{ maxSpawnDepth: 6 }, "maxSpawnDepth: must be a whole number in the range 1-5, not 6"],
    [{ maxChildrenPerAgent: 0 }, "maxChildrenPerAgent: must be a whole number in the range 1-20, not 0"],
    [{ maxConcurrent: 1.5 }, "maxConcurrent: must be a whole number"],
    [{ runTimeoutSeconds: "10m" }, "runTimeoutSeconds: must be a number in the range 0-"],
    [{ archiveAfterMinutes: -1 }, "archiveAfterMinutes: must be a number"],
    [{ queueTimeoutSeconds: 0 }, "queueTimeoutSeconds: must be a number above 0"],
    [{ maxSteps: 0 }, "maxSteps: must be a whole number, 1 or more"],
    [{ maxTokens: Infinity }, "maxTokens: must be a whole number"],
    [{ maxCostUsd: 0 }, "maxCostUsd: must be a number above 0"],
    [{ thinking: "deep" }, "thinking: must be one of off, minimal"],
    [{ supervision: { maxRestarts: -1 } }, "supervision.maxRestarts: must be a whole number"],
    [
      { supervision: { onFailure: "panic" } },
      "supervision.onFailure: must be one of continue, stop-siblings, escalate",
    ],
    [{ model: 4 }, "model: must be a model"],
    [{ allowAgents: [1] }, "allowAgents[0]: must be text"],
  ])("%j", async (subagents, message) => {
    expect((await check(defaults({ subagents }))).errors).toEqual(containing(`agents.defaults.subagents.${message}`));
  });

  test("one error lists them all", async () => {
    const source = { agents: { list: [{ id: "A" }, { id: "a" }, {}] }, models: { providers: { p: { models: [{}] } } } };
    await expect(load(source)).rejects.toThrow(
      /3 faults:\n.*models\[0\]\.id: is missing.*\n.*id "a" too.*\n.*needs an id/,
    );
  });

  test("values are read as people write them", async () => {
    const subagents = { maxSpawnDepth: " 3", announceStep: "False", thinking: "Extra-High", archiveAfterMinutes: 0.5 };
    const { settings } = await load(defaults({ subagents: { ...subagents, maxTokens: null, allowAgents: "*" } }));
    expect(settings.subagents).toMatchObject({ maxSpawnDepth: 3, announceStep: false, thinking: "xhigh" });
    expect(settings.subagents).toMatchObject({ archiveAfterMinutes: 0.5, allowAgents: ["*"] });
    expect(settings.subagents).not.toHaveProperty("maxTokens");
  });
});

describe("unknown keys", () => {
  test("what is not ours is listed once, and its variables do not matter", async () => {
    const list = [
      { id: "a", identity: {} },
      { id: "b", identity: {}, _comment: "${}" },
    ];
    const { warnings } = await load({ $schema: "x", gateway: { token: "${GONE}" }, cron: "$BARE", agents: { list } });
    expect(warnings).toEqual([expect.stringMatching(/ignored.*: gateway, cron, agents\.\*\.identity$/)]);
  });

  test.each([
    [defaults({ subagents: { maxConcurent: 2 } }), "maxConcurent: unknown key. Did you mean maxConcurrent?"],
    [defaults({ subagents: { maxChildren: 2 } }), "Did you mean maxChildrenPerAgent?"],
    [defaults({ subagents: { max_spawn_depth: 2 } }), "Did you mean maxSpawnDepth?"],
    [defaults({ maxSpawnDepth: 2 }), "It belongs at agents.defaults.subagents.maxSpawnDepth"],
    [{ subagents: { maxConcurrent: 2 } }, "It belongs at agents.defaults.subagents"],
    [{ agents: { list: [{ id: "a", allowAgents: ["a"] }] } }, "It belongs at agents.list[0].subagents.allowAgents"],
    [{ agents: { entries: { a: { subagents: { maxConcurrent: 2 } } } } }, "at agents.defaults.subagents.maxConcurrent"],
    [{ agents: { dev: { model: "a/b" } } }, "It belongs at agents.entries.dev"],
    [{ tools: { deny: ["exce"] } }, '"exce" is no built-in tool or group. Did you mean exec?'],
  ])("warning %#", async (source, message) => {
    expect((await load(source)).warnings).toEqual(containing(message));
  });

  test.each([
    { tools: { denny: ["exec"] } },
    { tools: { blocklist: ["exec"] } },
    { Tools: { deny: ["exec"] } },
    { tools: { subagents: { tools: { Deny: ["exec"] } } } },
    { sandbox: { mode: "all" } },
    { agents: { dev: { tools: { deny: ["exec"] } } } },
    { agents: { entries: { notes: { workspaceAccess: "ro" } } } },
    defaults({ sandbox: { workspaceAcess: "ro" } }),
    defaults({ alowModels: ["local/*"] }),
    defaults({ subagents: { denyTools: ["exec"] } }),
  ])("a restriction is not lost to a slip: %j", async (source) => {
    await expect(load(source)).rejects.toThrow("would restrict an agent");
  });
});

describe("variables and secrets", () => {
  const withKey = (apiKey: unknown) => ({
    ...defaults({}),
    models: { providers: { local: { baseUrl: "http://localhost:1/v1", apiKey } } },
  });
  const keyOf = async (source: object, more?: Partial<ConfigOptions>) =>
    (await load(source, more)).models.providers.get("local")?.apiKey;

  test.each([
    ["${KEY}", "s3cret"],
    ["a-${env:KEY}-b", "a-s3cret-b"],
    ["${GONE:-else}", "else"],
    ["$${KEY}", "${KEY}"],
    ["pa$SWORD$&", "pa$SWORD$&"],
    [{ source: "env", provider: "default", id: "KEY" }, "s3cret"],
  ])("%j", async (written, value) => {
    expect((await keyOf(withKey(written), { env: { KEY: "s3cret" } }))?.reveal()).toBe(value);
  });

  test("a secret prints as nothing, and is not in the hash", async () => {
    const config = await load(withKey("${KEY}"), { env: { KEY: "s3cret" } });
    expect(inspect(config.models, { depth: null, showHidden: true })).not.toContain("s3cret");
    expect(config.hash).toBe((await load(withKey("${KEY}"))).hash);
    expect(config.hash).not.toBe((await load(withKey("${OTHER}"))).hash);
  });

  test("the config's env fills in for the process's", async () => {
    const source = { env: { A: "file", B: "file", vars: { C: "${A}!" }, D: "${D}", shellEnv: { enabled: true } } };
    expect((await load(source, { env: { A: "process" } })).env).toEqual({ A: "process", B: "file", C: "process!" });
  });

  test("a reference reads a file, and keeps to its provider's allowlist", async () => {
    const options = { ...folderWith({ "keys.json": '{"a/b":{"key":"s3cret"}}' }), env: { KEY: "k" } };
    const secrets = { providers: { vault: { path: "keys.json" }, default: { allowlist: ["OTHER"] } } };
    const reveal = async (reference: object) => (await keyOf({ ...withKey(reference), secrets }, options))?.reveal();
    expect(await reveal({ source: "file", provider: "vault", id: "/a~1b/key" })).toBe("s3cret");
    await expect(reveal({ source: "file", provider: "vault", id: "/c" })).rejects.toThrow("has no text at /c");
    await expect(reveal({ source: "env", id: "KEY" })).rejects.toThrow("not in secrets.providers.default.allowlist");
    await expect(reveal({ source: "exec", id: "x" })).rejects.toThrow('must be "env" or "file"');
  });

  test("a host needs only the secrets and folders that it uses, though the check names each", async () => {
    const entries = { a: { workspace: "${DIR}/a" }, b: { workspace: "${VAULT}", pinned: true } };
    const source = { ...withKey("${KEY}"), agents: { ...defaults({}).agents, entries } };
    const config = await load(source);
    expect(() => config.agents.get("a")?.workspace()).toThrow(
      "agents.entries.a.workspace: the variable DIR is not set",
    );
    expect(() => config.models.providers.get("local")?.apiKey?.reveal()).toThrow("the variable KEY is not set");
    expect(await check(source)).toMatchObject({ errors: containing("DIR", "KEY"), warnings: containing("VAULT") });
  });

  test.each([
    [
      defaults({ model: { primary: "${A}/${B}", fallbacks: ["${C}"] } }),
      ["variables A and B are not set", "C is not set"],
    ],
    [defaults({ model: "local/$FAST" }), ["$FAST needs braces to be read as a variable: write ${FAST}"]],
    [defaults({ sandbox: "${BOX}" }), ["agents.defaults.sandbox: the variable BOX is not set"]],
    [{ tools: { deny: ["${TOOL}"] } }, ["tools.deny[0]: the variable TOOL is not set"]],
  ])("a setting that every node needs must be filled in %#", async (source, messages) => {
    await expect(load(source)).rejects.toThrow(messages[0]);
    expect((await check(source)).errors).toEqual(containing(...messages));
  });
});

describe("agents", () => {
  test("folders start at the config file, and only the default agent has the default workspace", async () => {
    const list = [{ id: "A B" }, { id: "boss", default: true }, { id: "c", workspace: "~/c", agentDir: "keys\\c" }];
    const content = JSON.stringify({ agents: { defaults: { workspace: "shared" }, list } });
    const options = folderWith({ "etc/config.json": content });
    const { agents, settings } = await loadConfig({ ...options, source: "etc/config.json", extraAgents: ["c", "job"] });
    expect(settings.defaultAgent).toBe("boss");
    expect([...agents.values()].map((agent) => [agent.id, agent.workspace(), agent.agentDir()])).toEqual([
      ["a-b", "/state/workspace-a-b", "/state/agents/a-b/agent"],
      ["boss", join(options.cwd, "etc/shared"), "/state/agents/boss/agent"],
      ["c", join(homedir(), "c"), join(options.cwd, "etc/keys/c")],
      ["job", "/state/workspace-job", "/state/agents/job/agent"],
    ]);
  });

  test("a drive letter is not taken for a relative path", async () => {
    expect((await check(defaults({ workspace: "C:\\work" }))).errors).toEqual(containing("is a Windows path"));
  });

  test("an agent has its own keys over the defaults", async () => {
    const entries = {
      a: {},
      b: { thinkingDefault: "high", isolatedAuth: true, subagents: { allowAgents: [], model: "local/tiny" } },
    };
    const shared = defaults({
      thinkingDefault: "low",
      subagents: { allowAgents: ["B", "gone"], model: "local/small" },
    });
    const source = { agents: { ...shared.agents, entries } };
    expect(await check(source)).toMatchObject({
      warnings: containing('no agent is configured as "gone"'),
      agents: {
        a: { model: "local/big", subagentModel: "local/small", allowAgents: ["b", "gone"] },
        b: { model: "local/big", subagentModel: "local/tiny", allowAgents: [] },
      },
    });
    const { settings, agents } = await load(source);
    expect([...settings.agents.values()].map(({ thinking }) => thinking)).toEqual(["low", "high"]);
    expect([...agents.values()].map(({ isolatedAuth }) => isolatedAuth)).toEqual([false, true]);
    expect(settings.agents.get("a")?.subagents).toStrictEqual({});
  });
});

describe("models", () => {
  const providers = { Local: { baseUrl: "http://localhost:1", api: "ollama", models: [{ id: "big" }, "small"] } };

  test("aliases and bare names become references", async () => {
    const section = { model: { primary: "Quick", fallbacks: ["big"] }, models: { "local/small": { alias: "quick" } } };
    const { settings, models } = await load({ ...defaults(section), models: { providers } });
    expect(settings.agents.get("main")?.model).toEqual({ primary: "local/small", fallbacks: ["local/big"] });
    expect([settings.findModel("quick")?.ref, settings.findModel("local/none")]).toEqual(["local/small", undefined]);
    expect(models.providers.get("local")).toMatchObject({
      api: "openai-completions",
      baseUrl: "http://localhost:1/v1",
    });
  });

  test("the model option replaces the default model, and leaves other agents their own", async () => {
    const entries = { a: { model: "local/a" }, b: { model: "local/b" }, c: {} };
    const { agents } = await check({ agents: { entries } }, { model: "other/x" });
    expect(Object.values(agents).map(({ model }) => model)).toEqual(["other/x", "local/b", "other/x"]);
  });

  test.each([
    [{ allowModels: ["LOCAL/*"] }, {}, ["local/*"]],
    [{ modelPolicy: { allow: ["other/x"] } }, {}, ["other/x", "local/big"]],
    [{ models: { "other/x": {} } }, {}, ["other/x", "local/big"]],
    [{}, { mode: "replace", providers }, ["local/big", "local/small"]],
    [{}, { providers }, undefined],
  ])("%j bounds the choice of model", async (section, models, allowModels) => {
    expect((await load({ ...defaults(section), models })).settings.agents.get("main")?.allowModels).toEqual(
      allowModels,
    );
  });

  test("a private agent inherits no model that it may not use, and cannot be given one", async () => {
    const shared = { model: { primary: "cloud/x", fallbacks: ["cloud/y"] }, subagents: { model: "cloud/z" } };
    const entries = { a: { allowModels: ["local/big"] }, b: { allowModels: ["local/*"], model: "cloud/x" } };
    expect(await check({ agents: { defaults: shared, entries } })).toMatchObject({
      errors: containing("agents.entries.b.model: cloud/x is not among its allowModels"),
      agents: { a: { model: "local/big", fallbacks: [], subagentModel: "local/big" } },
    });
  });

  test.each([
    [{ api: "bedrock-converse-stream" }, "api: must be one of"],
    [{ baseUrl: "${PROXY}" }, "PROXY is not set"],
    [{ baseUrl: "localhost:1" }, "must be a URL"],
  ])("a provider with %j is never called, and an error only when depended on", async (openai, message) => {
    const models = { providers: { openai } };
    const { settings, warnings } = await load({
      ...defaults({ model: { primary: "a/b", fallbacks: ["openai/x"] } }),
      models,
    });
    expect([settings.agents.get("main")?.model?.fallbacks, settings.findModel("openai/x")]).toEqual([[], undefined]);
    expect(warnings).toEqual(containing(message));
    await expect(load({ ...defaults({ model: "openai/x" }), models })).rejects.toThrow(message);
  });
});

test("MCP servers come from either key, and one that is off needs no variables", async () => {
  const { mcpServers } = await load({
    mcp: { servers: { notes: { command: "sh", args: ["-c", "echo $HOME", 1], env: { _PORT: 80 } } } },
    mcpServers: { web: { url: "http://localhost:1/mcp" }, off: { enabled: false, url: "${GONE}" } },
  });
  expect(Object.keys(Object.fromEntries(mcpServers))).toEqual(["notes", "web"]);
  expect(Object.fromEntries(mcpServers)).toMatchObject({
    notes: { command: "sh", args: ["-c", "echo $HOME", "1"], env: { _PORT: expect.anything() }, cwd: "/project" },
    web: { url: "http://localhost:1/mcp", headers: {} },
  });
});

test("chat sections are checked with the rest", async () => {
  const channels = { telegram: { botToken: "${BOT}", allowFrom: [1] } };
  const source = { ...defaults({}), channels, bindings: [{ agentId: "gone", match: { channel: "telegram" } }] };
  expect((await check(source)).errors).toEqual(containing('no agent "gone"', "BOT is not set"));
  expect((await load({ channels }, { env: { BOT: "t" } })).chat.channels.telegram?.botToken?.reveal()).toBe("t");
});

test("the check finds a binding to no agent, also before its channel is set up", async () => {
  const bindings = ["slack", "discord"].map((channel) => ({ agentId: "gone", match: { channel } }));
  const { errors, warnings } = await checkConfig({ source: { bindings }, stateDir: "/none", cwd: "/none", env: {} });
  expect(errors).toEqual([expect.stringContaining('bindings[0].agentId: there is no agent "gone"')]);
  expect(warnings).toContainEqual(expect.stringContaining("bindings[1].agentId"));
});
