import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { commandRunner } from "@herdcall/node/adapters/runners/command-runner";
import { expect, onTestFinished, test, vi } from "vitest";

function run(script: string, context: object = {}, options: object = {}) {
  const defaults = {
    task: "",
    attachments: [],
    runId: "r1",
    sessionKey: "k",
    signal: new AbortController().signal,
    emitText() {},
  };
  return commandRunner({ command: "sh", args: ["-c", script], ...options })({ ...defaults, ...context } as any);
}

/** A killed orphan stays a zombie where nothing reaps it. */
const isRunning = (pid: string) =>
  /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", pid.trim()]).stdout.toString());

test("the task goes to stdin as text, and stdout is the result", async () => {
  const task = "$(exit 1); é ".repeat(20_000).trim();
  expect(await run("cat", { task })).toBe(task);
});

test("attachments are in a folder while the program runs, and their names pick no path", async () => {
  const attachments = [{ fileId: "f1", name: "../../notes.txt", type: "text/plain", size: 5 }];
  const files = { open: async () => ({ bytes: ReadableStream.from([Buffer.from("hello")]) }) };
  const result = await run('echo "$HERDCALL_FILES"; cat - "$HERDCALL_FILES/f1.txt"', {
    task: "Sum up",
    attachments,
    files,
  });
  const folder = result.split("\n")[0]!;
  expect(result).toBe(`${folder}\nSum up\n\nAttached files:\n${folder}/f1.txt ("../../notes.txt", text/plain)hello`);
  expect(existsSync(folder)).toBe(false);
});

test("a program need not read its task", async () => {
  expect(await run("echo done", { task: "x".repeat(1_000_000) })).toBe("done");
});

test("the program gets its own environment, and not the node's secrets", async () => {
  vi.stubEnv("HERDCALL_TOKEN", "node-secret");
  const result = await run('echo "$HERDCALL_TOKEN|$MINE|$HERDCALL_RUN_ID"', {}, { env: { MINE: "mine" } });
  expect(result).toBe("|mine|r1");
});

test("a failure gives the status and stderr, without the program's keys", async () => {
  const failing = run('echo "bad key $KEY" >&2; exit 3', {}, { env: { KEY: "sk-0123456789" } });
  await expect(failing).rejects.toThrow("sh exited with status 3: bad key [KEY]");
});

test("a missing program or folder is named", async () => {
  await expect(run("", {}, { command: "no-such-agent" })).rejects.toThrow(/no-such-agent.*not found/);
  await expect(run("", {}, { cwd: "/no/such/folder" })).rejects.toThrow("/no/such/folder");
});

test("endless output fails the run", async () => {
  await expect(run("yes")).rejects.toThrow("wrote more than");
});

test("a stop kills the whole process group", async () => {
  const stop = new AbortController();
  const printed = Promise.withResolvers<string>();
  const running = run("trap '' TERM; sleep 600 & echo $!; wait", { signal: stop.signal, emitText: printed.resolve });
  const pid = await printed.promise;
  expect(isRunning(pid)).toBe(true);
  stop.abort();
  await expect(running).rejects.toMatchObject({ name: "AbortError" });
  await expect.poll(() => isRunning(pid)).toBe(false);
});

test("what the program leaves behind is killed", async () => {
  const pid = await run("sleep 600 & echo $!");
  await expect.poll(() => isRunning(pid)).toBe(false);
});

test("the program dies with its node", async () => {
  const program = `
    const { commandRunner } = await import("@herdcall/node/adapters/runners/command-runner");
    const runner = commandRunner({ command: "sh", args: ["-c", "sleep 600 & echo $!; wait"] });
    await runner({ task: "", attachments: [], signal: new AbortController().signal, emitText: console.log });`;
  const node = spawn(process.execPath, ["--input-type=module", "--eval", program], { cwd: import.meta.dirname });
  const pid = String(await once(node.stdout, "data"));
  expect(isRunning(pid)).toBe(true);
  node.kill("SIGKILL");
  await expect.poll(() => isRunning(pid), { timeout: 10_000 }).toBe(false);
});

test("a process that left the group does not keep the run from ending", async () => {
  const script = `
    const child = require("node:child_process").spawn("sleep", ["600"], { detached: true, stdio: "inherit" });
    child.unref();
    console.log(child.pid);`;
  const emitText = (pid: string) => onTestFinished(() => void process.kill(Number(pid), "SIGKILL"));
  expect(await run("", { emitText }, { command: process.execPath, args: ["--eval", script] })).toMatch(/^\d+$/);
});

test("a node that is out of descriptors fails the run, and lives on", () => {
  const program = `
    import { openSync } from "node:fs";
    import { commandRunner } from "@herdcall/node/adapters/runners/command-runner";
    const { stdout } = process;
    try { for (;;) openSync("/dev/null"); } catch {}
    const running = commandRunner({ command: "true" })({ task: "", attachments: [], signal: new AbortController().signal });
    stdout.write(await running.catch((error) => error.message));`;
  const node = [process.execPath, "--input-type=module", "--eval", program];
  const options = { cwd: import.meta.dirname, encoding: "utf8" } as const;
  const { status, stdout } = spawnSync("sh", ["-c", 'ulimit -n 512; exec "$@"', "sh", ...node], options);
  expect({ status, stdout }).toEqual({ status: 0, stdout: expect.stringMatching(/^Cannot start true.*EMFILE/) });
});
