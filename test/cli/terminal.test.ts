import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { CLI, cleanUpCli, cliEnv, tempDir, writeConfig } from "../support/cli.ts";
import { startModelServer } from "../support/model-server.ts";
import { TRICKY, TRICKY_ESCAPED, configFor, folderWith, obedient } from "./scenario.ts";

const typing = Promise.withResolvers<void>();
const server = await startModelServer(async (request) => {
  if (request.isAnnounce) await typing.promise;
  return obedient(request);
});
const stateDir = tempDir();
const socket = join(tempDir(), "tmux");
const env = { ...cliEnv(), HERDCALL_STATE_DIR: stateDir, HERDCALL_CONFIG: writeConfig(configFor(server)) };
const cwd = folderWith("figs");
afterAll(async () => {
  await server.close();
  await cleanUpCli();
});

const tmux = (...args: string[]) =>
  execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", socket, ...args], { env, cwd, encoding: "utf8" });
const open = (name: string, ...args: string[]) =>
  tmux("new-session", "-d", "-s", name, "-x", "60", "-y", "60", process.execPath, CLI, name, ...args);
const captured = (name: string) => tmux("capture-pane", "-p", "-J", "-t", name);
const screen = (name: string) => expect.poll(() => captured(name), { timeout: 40_000 });
const type = (name: string, ...keys: string[]) => tmux("send-keys", "-t", name, ...keys);
const QUESTION = /Approve write\? y, or n \[reason\] ›\s*$/;

describe.skipIf(spawnSync("tmux", ["-V"]).error)("on a terminal", () => {
  beforeAll(async () => {
    open("start", "--port", "0");
    await vi.waitUntil(() => captured("start").includes("/#token="), { timeout: 40_000 });
    open("chat");
    return async () => {
      // The tmux server ends with its last pane, so this waits for every process before their folders are removed.
      for (const pid of tmux("list-panes", "-a", "-F", "#{pane_pid}").trim().split("\n")) process.kill(Number(pid));
      await vi.waitUntil(() => spawnSync("tmux", ["-S", socket, "has-session"]).status !== 0, { timeout: 40_000 });
    };
  });

  test("start prints a link that signs in", async () => {
    await screen("start").toContain(`/#token=${readFileSync(join(stateDir, "token"), "utf8").trim()}`);
  });

  test("chat keeps the typed line whole", async () => {
    await screen("chat").toContain("you ›");
    type("chat", "delegate read", "Enter");
    await screen("chat").toContain("Delegated.");
    const half = "a thought that is long enough to wrap past the edge of the window, half";
    type("chat", "-l", half);
    await screen("chat").toContain(half);
    typing.resolve();
    await screen("chat").toMatch(/Delegated\.\n✅ helper\n[^]*The helper said: figs\nyou › a thought .*, half\s*$/);
    type("chat", " typed", "Enter");
    await screen("chat").toMatch(/Echo: .*typed/s);
  });

  test("run drops type-ahead, and asks about its own tree only", async () => {
    open("run", "write run.txt");
    type("run", "y", "Enter", "y");
    await screen("run").toMatch(QUESTION);
    expect(captured("run")).toContain(`"content": ${TRICKY_ESCAPED}`);
    expect(existsSync(join(cwd, "run.txt"))).toBe(false);
    expect(captured("chat")).not.toContain("🔐");
    type("run", "n not today", "Enter");
    const denial = `Denied by ${userInfo().username}: not today`;
    await server.waitFor(({ toolResults }) => toolResults.some((result) => result.includes(denial)));
  });

  test("chat drops a question that is decided elsewhere, takes a yes, and sends a file", async () => {
    type("chat", "write first.txt", "Enter");
    await screen("chat").toMatch(QUESTION);
    const [, id = ""] = /🔐 (\S+)/.exec(captured("chat")) ?? [];
    execFileSync(process.execPath, [CLI, "approvals", "deny", id], { env, cwd });
    await screen("chat").toMatch(/No answer is needed any more: it is denied\.[^]*Denied by[^]*you ›\s*$/);

    type("chat", "/attach note.txt", "Enter", "write second.txt", "Enter");
    await screen("chat").toMatch(QUESTION);
    type("chat", "y", "Enter");
    await screen("chat").toContain("Approved by");
    const request = await server.waitFor(
      ({ toolResults, lastUserText }) => toolResults.length > 0 && lastUserText.includes("second.txt"),
    );
    expect(request.lastUserText).toMatch(/"note\.txt", text\/plain, 4 bytes/);
    expect(readFileSync(join(cwd, "second.txt"), "utf8")).toBe(TRICKY);
    expect(existsSync(join(cwd, "first.txt"))).toBe(false);
  });

  test("deleting a tenant takes its id, typed out", async () => {
    const tenants = (...args: string[]) =>
      execFileSync(process.execPath, [CLI, "tenants", ...args], { env, cwd, encoding: "utf8" });
    tenants("set", "acme");
    open("tenants", "delete", "acme");
    await screen("tenants").toMatch(/erases its sessions[^]*Type its id to confirm ›/);
    type("tenants", "acme", "Enter");
    await vi.waitUntil(() => !tmux("list-sessions").includes("tenants:"), { timeout: 40_000 });
    expect(tenants()).toContain("There are no tenants");
  });

  test("chat says why a turn waits", async () => {
    type("chat", "outage", "Enter");
    await screen("chat").toMatch(/waiting for its model's provider .*Overloaded/);
  });
});
