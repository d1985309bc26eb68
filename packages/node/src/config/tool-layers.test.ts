import { BUILT_IN_TOOLS, denyingLayer, layersFor } from "@herdcall/core";
import { expect, test } from "vitest";
import { checkConfig, loadConfig } from "./index.ts";

const FILES = ["read", "write", "edit", "ls", "grep", "attach"];
const allBut = (...kept: string[]) => BUILT_IN_TOOLS.filter((tool) => !kept.includes(tool));

interface Case {
  tools?: object;
  defaults?: object;
  agent?: object;
}

function optionsOf({ tools, defaults, agent }: Case, more?: object) {
  const agents = { defaults: { model: "local/big", ...defaults }, list: [{ id: "a", ...agent }] };
  return { source: { tools, agents, ...more }, stateDir: "/state", cwd: "/project", env: {} };
}

const offCases = (denied: readonly string[], sections: object[]) =>
  sections.map((tools) => ({ tools, denied, warning: "Herdcall cannot enforce this" }));

const rootCases: (Case & { denied: readonly string[]; warning?: string })[] = [
  { tools: { allow: [] }, denied: [] },
  { tools: { deny: [" Bash ", "web_*"] }, denied: ["exec", "web_fetch"] },
  { tools: { deny: ["shell"] }, denied: ["exec"], warning: "Did you mean exec? That is denied too" },
  { tools: { deny: ["ｅｄｉｔ."] }, denied: ["edit"], warning: "Did you mean edit?" },
  { tools: { deny: ["sessions_yield", "sessions_search", "agents_wait", "web_search", "process"] }, denied: [] },
  { tools: { deny: ["read"] }, denied: ["read", "grep", "attach"] },
  { tools: { allow: ["group:fs"], deny: ["edit"] }, denied: allBut("read", "write", "ls", "grep", "attach") },
  { tools: { allow: ["read"] }, agent: { tools: { allow: ["read", "exec"] } }, denied: allBut("read") },
  { tools: { allow: ["message"] }, denied: allBut() },
  { tools: { alsoAllow: ["read"] }, denied: [] },
  { tools: { profile: "minimal", alsoAllow: ["read"] }, denied: allBut("read") },
  { tools: { profile: "minimal" }, agent: { tools: { profile: "coding" } }, denied: ["agents_list"] },
  { defaults: { tools: { deny: "exec, write" } }, denied: ["write", "exec"] },
  { tools: { byProvider: { Local: { deny: ["exec"] }, cloud: { profile: "minimal" } } }, denied: ["exec"] },
  { tools: { toolsBySender: { "id:1": { deny: ["exec"] } } }, denied: ["exec"], warning: "binds every sender" },
  { tools: { exec: { security: "deny" } }, denied: ["exec"] },
  { tools: { exec: { security: "full", ask: "on-miss", safeBins: ["jq"] } }, denied: [] },
  { tools: { exec: { security: "allowlist" } }, denied: ["exec"], warning: "tools.exec.security: exec is off" },
  { tools: { exec: { security: "deny", ask: "always" } }, denied: ["exec"] },
  { tools: { exec: { mode: "allowlist", ask: "off" } }, denied: ["exec"], warning: 'add ask: "always"' },
  { tools: { needsApproval: ["exec"] }, denied: ["exec"], warning: "use tools.ask" },
  { tools: { exec: { blockedCommands: ["rm"] } }, denied: ["exec"], warning: "blockedCommands: Herdcall cannot" },
  { tools: { fs: { workspaceOnly: true, allow: ["/project/**"] } }, denied: [] },
  { tools: { fs: { allow: ["/proj"] } }, denied: [...FILES, "exec"], warning: "tools.fs.allow: Herdcall cannot" },
  { tools: { web: { fetch: { enabled: false } } }, denied: ["web_fetch"] },
  { tools: { web: { fetch: { allowedDomains: ["a.test"] } } }, denied: ["web_fetch"], warning: "web_fetch is off" },
  ...offCases(
    ["exec"],
    [
      { shell: { allowedCommands: ["ls"] } },
      { bash: false },
      { shell: "deny" },
      { Shell: { enabled: "false" } },
      { allowedCommands: [] },
      { terminal: { requireApproval: true } },
      { exec: { commands: ["git"] } },
      { exec: { policy: { mode: "allowlist" } } },
      { allow_shell: false },
      { permissions: { exec: "ask" } },
      { requireApproval: ["bash"] },
      { exec: { approvals: { enabled: true } } },
      { exec: { allowlist: { git: true } } },
      { byProvider: { local: { exec: { security: "deny" } } } },
    ],
  ),
  ...offCases(
    ["web_fetch"],
    [
      { fetch: { allowedDomains: ["a.test"] } },
      { web_fetch: { enabled: false } },
      { webFetch: { blockedHosts: "a.test" } },
      { network: { deny: ["*"] } },
      { web: { fetch: { ssrfPolicy: { hostnameAllowlist: ["a.test"] } } } },
    ],
  ),
  ...offCases(
    ["write", "edit", "exec"],
    [
      { fs: { readOnly: true } },
      { readOnly: true },
      { files: { write: false } },
      { write: { deniedPaths: ["src"] } },
      { fs: { mode: "read-only" } },
    ],
  ),
  ...offCases([...FILES, "exec"], [{ filesystem: { roots: ["/data"] } }, { fs: { enabled: false } }]),
  ...offCases(BUILT_IN_TOOLS, [{ enabled: false }]),
  {
    agent: { tools: { shell: { denied: ["rm"] } } },
    denied: ["exec"],
    warning: "list[0].tools.shell.denied: Herdcall",
  },
  { agent: { sandbox: { readOnly: true } }, denied: ["write", "edit", "exec"], warning: "sandbox.readOnly: Herdcall" },
  ...[
    { shell: { enabled: true, timeout: 5, blocked: [], allowedCommands: ["*"] }, fs: { readOnly: false } },
    { exec: { pathPrepend: ["/bin"], notifyOnExit: false, applyPatch: { enabled: false, allowModels: ["x"] } } },
    {
      web: { search: { enabled: false }, fetch: { readability: false, cache: { enabled: false } } },
      web_search: false,
    },
    { elevated: { allowFrom: { slack: ["U1"] } }, browser: { allowedDomains: ["a.test"] }, media: { enabled: false } },
  ].map((tools) => ({ tools, denied: [] })),
  { tools: { sessions: { visibility: "self" } }, denied: ["sessions_list", "sessions_history", "sessions_send"] },
  { agent: { sandbox: { workspaceAccess: "ro" } }, denied: ["write", "edit"] },
  { defaults: { sandbox: { mode: "all" } }, denied: FILES, warning: "no access to its workspace" },
  { defaults: { sandbox: { mode: "all" } }, agent: { sandbox: { mode: "off" } }, denied: [] },
  {
    tools: { sandbox: { tools: { deny: ["exec"] } } },
    agent: { sandbox: { mode: "non-main", workspaceAccess: "rw" } },
    denied: ["exec"],
  },
  { tools: { sandbox: { tools: { deny: ["exec"] } } }, denied: [], warning: "binds only agents whose sandbox.mode" },
];

for (const { denied, warning, ...written } of rootCases) {
  test(`${JSON.stringify(written)} denies ${denied.length} tools`, async () => {
    const { errors, warnings, agents } = await checkConfig(optionsOf(written));
    expect(errors).toEqual([]);
    expect(agents.a?.tools).toEqual(allBut(...denied));
    const said = warnings.filter((line) => !line.includes("ignored"));
    expect(said).toEqual(warning === undefined ? [] : [expect.stringContaining(warning)]);
  });
}

test.each<Case>([
  { tools: { subagents: { tools: { deny: ["group:sessions", "exec"] } } } },
  { tools: { subagents: { deny: ["group:sessions", "exec"] } } },
  { tools: { subagents: { tools: { deny: ["group:sessions"], shell: { allowedCommands: ["ls"] } } } } },
  { agent: { subagents: { tools: { deny: ["group:sessions", "exec"] } } } },
])("%j binds sub-agents only", async (written) => {
  const { agents } = await checkConfig(optionsOf({ ...written, defaults: { subagents: { maxSpawnDepth: 2 } } }));
  expect(agents.a).toMatchObject({ tools: BUILT_IN_TOOLS, subagentTools: [...FILES, "web_fetch"] });
});

test.each<Case & { ask: readonly string[]; subagentAsk?: string[]; warning?: string }>([
  { tools: { ask: [" Bash ", "deploy*", "bundle-mcp"] }, ask: ["exec", "deploy*", "bundle-mcp"] },
  { tools: { ask: ["group:fs"], deny: ["group:fs"] }, ask: [] },
  { tools: { ask: ["exec"] }, agent: { tools: { ask: [] } }, ask: ["exec"] },
  { defaults: { tools: { ask: "write, edit" } }, ask: ["write", "edit"] },
  { tools: { ask: ["write, edit"] }, ask: ["write", "edit"] },
  { tools: { ask: ["my.notes__drop"] }, ask: ["my_notes__drop"] },
  { tools: { ask: ["exce"] }, ask: ["exec", "exce"], warning: "Did you mean exec? That asks too" },
  { tools: { allow: ["ls"], ask: "always" }, ask: ["ls", "*"], warning: "every tool asks" },
  { tools: { byProvider: { local: { ask: ["exec"] }, cloud: { ask: ["ls"] } } }, ask: ["exec"] },
  { tools: { toolsBySender: { "id:1": { ask: ["exec"] } } }, ask: ["exec"], warning: "binds every sender" },
  { tools: { sandbox: { tools: { ask: ["exec"] } } }, ask: ["exec"], warning: "applies whatever sandbox.mode says" },
  { agent: { sandbox: { mode: "all", workspaceAccess: "rw", tools: { ask: ["exec"] } } }, ask: ["exec"] },
  { tools: { subagents: { tools: { ask: ["exec"] } } }, ask: [], subagentAsk: ["exec"] },
  { agent: { subagents: { tools: { ask: ["exec"] } } }, ask: [], subagentAsk: ["exec"] },
  ...[
    { ask: "always", security: "full" },
    { ask: "on-miss" },
    { ask: "on-miss", security: "allowlist" },
    { mode: "ask" },
    { mode: "auto" },
  ].map((exec) => ({ tools: { exec }, ask: ["exec"] })),
  { tools: { exec: { ask: "on-miss", security: "full" } }, ask: [] },
  { tools: { exec: { ask: "always" } }, agent: { tools: { exec: { ask: "off" } } }, ask: [] },
])("%j is what asks", async ({ ask, subagentAsk = ask, warning, ...written }) => {
  const { errors, warnings, agents } = await checkConfig(optionsOf(written));
  expect(errors).toEqual([]);
  expect(agents.a).toMatchObject({ ask, subagentAsk });
  expect(warnings).toEqual(warning === undefined ? [] : [expect.stringContaining(warning)]);
});

test.each<Case>([
  ...["aks", "Ask", "asks", "ask_for", "askTools"].map((key) => ({ tools: { [key]: ["deploy"] } })),
  { tools: { subagents: { tools: { asks: "deploy" } } } },
  { agent: { ask: ["deploy"] } },
  { agent: { tool: { ask: ["deploy"] } } },
  { agent: { requireApproval: ["deploy"] } },
  { defaults: { subagents: { ask: ["deploy"] } } },
])("%j is an error, as it would leave a tool unguarded", async (written) => {
  expect((await checkConfig(optionsOf(written))).errors).toEqual([expect.stringContaining("cannot be passed over")]);
});

test("a sub-agent allow list cannot undo a denial, and the check names the layer responsible", async () => {
  const written = {
    tools: { subagents: { tools: { allow: ["read", "exec"] } } },
    agent: { tools: { deny: ["exec"] } },
  };
  const { agents, warnings } = await checkConfig(optionsOf(written));
  expect(agents.a?.subagentTools).toEqual(["read"]);
  expect(warnings).toEqual([
    expect.stringMatching(/tools\.subagents\.tools\.allow: cannot give exec .*agents\.list\[0\]\.tools denies/),
  ]);
});

test.each<[Case, string]>([
  [{}, "sandboxed"],
  [{ tools: { exec: { unsandboxed: true } } }, "unsandboxed-fallback"],
  [{ tools: { exec: { unsandboxed: true } }, agent: { tools: { exec: { unsandboxed: false } } } }, "sandboxed"],
  [{ tools: { exec: { unsandboxed: true } }, agent: { sandbox: { workspaceAccess: "ro" } } }, "sandboxed"],
  [{ tools: { exec: { unsandboxed: true } }, agent: { sandbox: { mode: "all", workspaceAccess: "rw" } } }, "sandboxed"],
  [{ tools: { exec: { unsandboxed: true, security: "allowlist" } } }, "off"],
])("with %j, exec is %s", async (written, exec) => {
  expect((await loadConfig(optionsOf(written))).agents.get("a")?.exec).toBe(exec);
});

test("a provider's policy binds a session that may call it, if only as a fallback", async () => {
  const { settings } = await loadConfig(optionsOf({ tools: { byProvider: { "cloud/x": { deny: ["exec"] } } } }));
  const layers = settings.agents.get("a")?.toolLayers ?? [];
  const verdicts = [["local/big"], ["local/big", "cloud/X"]].map(
    (models) => denyingLayer(layersFor(layers, models), "exec")?.source,
  );
  expect(verdicts).toEqual([undefined, "tools.byProvider.cloud/x"]);
});

test.each([{ disabledTools: ["rm"] }, { readOnly: true }, { tools: ["ls"] }, { toolFilter: { deny: ["rm"] } }])(
  "an MCP server with %j is left out",
  async (keys) => {
    const servers = { a: { command: "a", ...keys }, b: { command: "b", autoApprove: ["ls"], env: { READ_ONLY: "1" } } };
    const { mcpServers, warnings } = await loadConfig(optionsOf({}, { mcp: { servers } }));
    expect([...mcpServers.keys()]).toEqual(["b"]);
    expect(warnings.join()).toContain("mcp.servers.a: is left out");
  },
);

test("a provider's policy binds it under any of its spellings", async () => {
  const tools = { byProvider: { "z.ai": { deny: ["exec"] }, "z-ai/GLM-5.3": { deny: ["edit"] } } };
  const { agents } = await checkConfig(optionsOf({ tools, agent: { model: "zai/glm-5.3" } }));
  expect(agents.a?.tools).toEqual(allBut("exec", "edit"));
});
