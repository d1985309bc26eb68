import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  createReadStream,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findSandbox } from "@herdcall/node/adapters/tools/sandbox";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { BARE, setUp, WITH_SECRETS } from "./setup.ts";

const hasSandbox = "bwrap" in (await findSandbox(process.env.PATH));
/** Leaves a process in the background that holds the named pipe `alive`, and needs no PATH. */
const LINGER = "{ echo up; /bin/sleep 600; } > alive &";

/** The pipe ends only when every process that holds it is gone. */
function watchProcesses(root: string) {
  execFileSync("mkfifo", [join(root, "alive")]);
  const pipe = createReadStream(join(root, "alive"));
  return { started: once(pipe, "data"), ended: once(pipe, "end") };
}

describe.for([
  { mode: "sandboxed", options: {} },
  { mode: "bare", options: BARE },
])("$mode", ({ mode, options }) => {
  const it = test.skipIf(mode === "sandboxed" && !hasSandbox);

  it("runs in the workspace, and reports output and failure", async () => {
    const { run, root } = await setUp(options);
    expect(await run("exec", { command: "pwd; echo err >&2; echo x > made; exit 3" })).toBe(
      `${root}\nerr\n[Exit code 3]`,
    );
    expect(readFileSync(join(root, "made"), "utf8")).toBe("x\n");
    expect(await run("exec", { command: "/bin/cat" })).toBe("(no output)");
  });

  it("keeps the start and the end of long output", async () => {
    const output = await (await setUp(options)).run("exec", { command: "/usr/bin/seq 500000" });
    expect(output).toMatch(/^1\n2\n.*\[Output cut: \d+ characters omitted.\].*\n500000$/s);
    expect(output.length).toBeLessThan(50_100);
  });

  it("passes on none of the node's environment", async () => {
    vi.stubEnv("NODE_SECRET", "SECRET");
    onTestFinished(() => void vi.unstubAllEnvs());
    const output = await (await setUp(options)).run("exec", { command: "/usr/bin/env" });
    expect(output).toContain("LANG=");
    expect(output).not.toContain("SECRET");
  });

  it("kills what a command leaves behind", async () => {
    const { run, root } = await setUp(options);
    const { ended } = watchProcesses(root);
    expect(await run("exec", { command: "exec 4> alive; echo up >&4; /bin/sleep 600 & echo done" })).toBe("done");
    await ended;
  });

  it("kills the whole group on abort", async () => {
    const { run, root } = await setUp(options);
    const { started, ended } = watchProcesses(root);
    const abort = new AbortController();
    void started.then(() => abort.abort());
    await expect(run("exec", { command: `${LINGER} wait` }, abort.signal)).rejects.toThrow("aborted");
    await ended;
  });

  it("kills at the time limit", async () => {
    const { run } = await setUp(options);
    await expect(run("exec", { command: "/bin/sleep 600", timeoutSeconds: 0.1 })).rejects.toThrow(
      "time limit of 0.1 s",
    );
  });

  it.skipIf(process.platform !== "linux").for([
    ["maxMemoryMb", 64, "for i in 1 2 3 4; do /bin/dd if=/dev/zero of=/dev/null bs=30M & done; wait"],
    ["maxProcesses", 20, "for i in {1..25}; do /bin/sleep 600 & done; wait"],
  ] as const)("kills a command whose processes together pass %s", async ([key, value, command]) => {
    const { run } = await setUp({ ...options, config: { tools: { exec: { unsandboxed: true, [key]: value } } } });
    await expect(run("exec", { command })).rejects.toThrow(`(tools.exec.${key})`);
  });

  it("dies with the node", async () => {
    const { root } = await setUp();
    const { started, ended } = watchProcesses(root);
    const script = `
      import { loadConfig } from "@herdcall/node/config/index";
      import { createWorkspaces } from "@herdcall/node/adapters/tools/index";
      const { root, command, config: source, env = process.env } = JSON.parse(process.argv[1]);
      const stateDir = root + "/../state";
      const config = await loadConfig({ source, env, stateDir, cwd: root });
      const tools = await createWorkspaces({ config, stateDir, log: { warn() {} } }).tools("main");
      await tools.find(({ name }) => name === "exec").run({ command }, { signal: new AbortController().signal });`;
    const input = JSON.stringify({ root, command: `${LINGER} wait`, ...options });
    const node = spawn(process.execPath, ["--input-type=module", "-e", script, input], {
      cwd: import.meta.dirname,
      stdio: "inherit",
    });
    await started;
    node.kill("SIGKILL");
    await expect(ended).resolves.toEqual([]);
  });
});

test("with no sandbox, exec is off and the log says why", async () => {
  const { names, warnings } = await setUp({ env: { PATH: "" } });
  expect(await names()).not.toContain("exec");
  expect(warnings).toEqual([{ cause: "bubblewrap (bwrap) is not installed" }]);
});

describe.skipIf(!hasSandbox)("the sandbox", () => {
  test("shows nothing beside the workspace, and none of the secrets in it", async () => {
    const { run, put, root } = await setUp(WITH_SECRETS);
    put("../beside", "SECRET");
    const search = { command: "grep -rs 'SECRET\\|open' ..; true" };
    expect(await run("exec", search)).toBe("../work/notes.txt:open");
    await run("exec", {
      command: "mv conf conf2; mv var var2; mv keys keys2; echo x > conf/app.json5; rm -rf var/state",
    });
    expect(await run("exec", search)).toBe("../work/notes.txt:open");
    for (const [path, content] of Object.entries(WITH_SECRETS.files))
      expect(readFileSync(join(root, path), "utf8")).toBe(content);
  });

  test("leaves no config behind for the next start to load", async () => {
    const workspace = realpathSync(mkdtempSync(join(tmpdir(), "herdcall-tools-")));
    onTestFinished(() => rmSync(workspace, { recursive: true }));
    const cwd = vi.spyOn(process, "cwd").mockReturnValue(workspace);
    const { run } = await setUp({ config: { agents: { defaults: { workspace } } } }).finally(() => cwd.mockRestore());

    await expect(run("write", { path: "herdcall.json5", content: "{}" })).rejects.toThrow("private to the runtime");
    expect(await run("exec", { command: "echo {} > herdcall.json5" })).toContain("Renamed herdcall.json5");
    expect(await run("exec", { command: "ln -s later herdcall.json5" })).toContain("Renamed herdcall.json5");
    expect(readdirSync(workspace)).toEqual(Array(2).fill(expect.stringMatching(/^herdcall\.json5\.untrusted\./)));
  });

  test.for(["/tmp", "/dev/shm", "."])("bounds %s, which is memory", async (folder) => {
    const agents = { defaults: { sandbox: { workspaceAccess: "none" } } };
    const { run } = await setUp({ config: { agents, tools: { exec: { maxTmpMb: 2 } } } });
    const command = `head -c 1M /dev/zero > ${folder}/a && echo fits; head -c 2M /dev/zero > ${folder}/b; touch /dev/a`;
    expect(await run("exec", { command })).toMatch(/^fits\n.*No space left.*\n.*Read-only/);
  });

  test.for([
    ["node", "node -p 6*7"],
    ["gcc", `echo 'int main() { return 42; }' | gcc -x c -o /tmp/a - && /tmp/a; echo $?`],
    [
      "javac",
      "echo 'class A { public static void main(String[] a) { System.out.println(42); } }' > A.java; java A.java",
    ],
  ] as const)("runs %s under the default limits", async ([program, command], { skip }) => {
    skip(!existsSync(`/usr/bin/${program}`) || !realpathSync(`/usr/bin/${program}`).startsWith("/usr/"));
    expect(await (await setUp()).run("exec", { command })).toBe("42");
  });

  test("has no network", async () => {
    let connections = 0;
    const server = createServer((socket) => void (connections++, socket.destroy()));
    await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => void server.close());
    const command = `exec 5<>/dev/tcp/127.0.0.1/${(server.address() as AddressInfo).port} && cat <&5; echo tried`;
    expect(await (await setUp()).run("exec", { command })).toContain("Connection refused");
    expect(connections).toBe(0);
  });

  test.each([
    ["ro", "kept"],
    ["none", "No such file"],
  ])("follows workspaceAccess %s", async (workspaceAccess, seen) => {
    const { run, root } = await setUp({
      files: { a: "kept" },
      config: { agents: { defaults: { sandbox: { workspaceAccess } } } },
    });
    expect(await run("exec", { command: "cat a; touch b" })).toContain(seen);
    expect(existsSync(join(root, "b"))).toBe(false);
  });
});

test.skipIf(!hasSandbox)("a bubblewrap that lacks --size still sandboxes commands", async () => {
  const bin = mkdtempSync(join(tmpdir(), "herdcall-bwrap-"));
  onTestFinished(() => rmSync(bin, { recursive: true }));
  const real = execFileSync("sh", ["-c", "command -v bwrap"], { encoding: "utf8" }).trim();
  const refusal = `case " $* " in *" --size "*) echo "bwrap: Unknown option --size" >&2; exit 1;; esac`;
  writeFileSync(join(bin, "bwrap"), `#!/bin/sh\n${refusal}\nexec ${real} "$@"\n`, { mode: 0o755 });
  const { run, warnings } = await setUp({ env: { PATH: bin }, files: { "../beside": "" } });
  expect(await run("exec", { command: "echo ok > /tmp/a; cat /tmp/a; ls .." })).toBe("ok\nwork");
  expect(warnings).toEqual([{ path: join(bin, "bwrap") }]);
});
