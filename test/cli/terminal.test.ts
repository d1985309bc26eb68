import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { CLI, cleanUpCli, cliEnv, tempDir, writeConfig } from "../support/cli.ts";
import { startModelServer } from "../support/model-server.ts";
import { configFor, folderWith, obedient } from "./scenario.ts";

afterAll(cleanUpCli);

test.skipIf(spawnSync("tmux", ["-V"]).error)(
  "on a terminal, start prints a link that signs in, and chat keeps the typed line whole",
  async ({ onTestFinished }) => {
    const typing = Promise.withResolvers<void>();
    const server = await startModelServer(async (request) => {
      if (request.isAnnounce) await typing.promise;
      return obedient(request);
    });
    const stateDir = tempDir();
    const socket = join(tempDir(), "tmux");
    const env = { ...cliEnv(), HERDCALL_STATE_DIR: stateDir, HERDCALL_CONFIG: writeConfig(configFor(server)) };
    const cwd = folderWith("figs");
    const tmux = (...args: string[]) =>
      execFileSync("tmux", ["-u", "-f", "/dev/null", "-S", socket, ...args], { env, cwd, encoding: "utf8" });
    const open = (name: string, ...args: string[]) =>
      tmux("new-session", "-d", "-s", name, "-x", "60", "-y", "40", process.execPath, CLI, name, ...args);
    const screen = (name: string) =>
      expect.poll(() => tmux("capture-pane", "-p", "-J", "-t", name), { timeout: 40_000 });

    open("start", "--port", "0");
    onTestFinished(async () => {
      // The tmux server ends with its last pane, so this waits for both processes before their folders are removed.
      for (const pid of tmux("list-panes", "-a", "-F", "#{pane_pid}").trim().split("\n")) process.kill(Number(pid));
      await vi.waitUntil(() => spawnSync("tmux", ["-S", socket, "has-session"]).status !== 0, { timeout: 40_000 });
      await server.close();
    });
    await screen("start").toContain("/#token=");
    await screen("start").toContain(`/#token=${readFileSync(join(stateDir, "token"), "utf8").trim()}`);

    open("chat");
    await screen("chat").toContain("you ›");
    tmux("send-keys", "-t", "chat", "delegate read", "Enter");
    await screen("chat").toContain("Delegated.");
    const half = "a thought that is long enough to wrap past the edge of the window, half";
    tmux("send-keys", "-t", "chat", "-l", half);
    await screen("chat").toContain(half);
    typing.resolve();
    await screen("chat").toMatch(/Delegated\.\n✅ helper\n[^]*The helper said: figs\nyou › a thought .*, half\s*$/);
    tmux("send-keys", "-t", "chat", " typed", "Enter");
    await server.waitFor(({ lastUserText }) => lastUserText.endsWith(`${half} typed`));
  },
);
