import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createReadStream, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { defineTool } from "@herdcall/node/adapters/tools/define-tool";
import { Folder } from "@herdcall/node/adapters/tools/folder";
import { createWorkspaces } from "@herdcall/node/adapters/tools/index";
import { findSandbox, sandboxArguments } from "@herdcall/node/adapters/tools/sandbox";
import { createLogger } from "@herdcall/node/system/system";
import type { Tenant } from "@herdcall/protocol";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { BARE, context, named, setUp } from "./setup.ts";

const hasSandbox = "bwrap" in (await findSandbox(process.env.PATH));
const tenant = (id: string, rest: Partial<Tenant> = {}): Tenant => ({ id, createdAt: 1, weight: 1, ...rest });
const [acme, rival] = [tenant("acme"), tenant("rival")];
const folderOf = (tenantRoot: string, { id, createdAt }: Tenant, agentId = "main") =>
  join(tenantRoot, "herdcall", id, String(createdAt), agentId);

type Run = (name: string, args: Record<string, unknown>) => Promise<string>;

/** For each work tool, its calls that would read or change the file `secret` in one of these folders, or add to them. */
const ATTEMPTS: Record<string, (folders: string[]) => Record<string, unknown>[]> = {
  read: (folders) => folders.map((at) => ({ path: `${at}/secret` })),
  ls: (folders) => folders.map((path) => ({ path })),
  grep: (folders) => folders.flatMap((at) => [at, `${at}/secret`]).map((path) => ({ path, pattern: "." })),
  attach: (folders) => folders.map((at) => ({ path: `${at}/secret` })),
  write: (folders) =>
    folders.flatMap((at) => [`${at}/secret`, `${at}/new/file`]).map((path) => ({ path, content: "x" })),
  edit: (folders) => folders.map((at) => ({ path: `${at}/secret`, oldText: "SECRET", newText: "x" })),
  exec: (folders) => [
    {
      command: `for at in ${folders.join(" ")}; do
        cat $at/secret; ln $at/secret hard; cat hard; rm -f hard; echo x >> $at/secret; mkdir $at/new; mv $at/secret .
      done 2>/dev/null; echo tried`,
    },
  ],
  web_fetch: (folders) => folders.map((at) => ({ url: pathToFileURL(`${at}/secret`).href })),
};

/** Tries every tool from the workspace `from`, by an absolute path, by `..`, and by a link of either kind. */
async function expectOutOfReach(tools: readonly { name: string }[], run: Run, from: string, target: string) {
  const link = `link-${readdirSync(from).length}`;
  symlinkSync(target, join(from, `${link}a`));
  symlinkSync(relative(from, target), join(from, `${link}r`));
  const folders = [target, `x/../${relative(from, target)}`, relative(from, target), `${link}a`, `${link}r`];
  const before = readdirSync(target);
  for (const { name } of tools) {
    expect(Object.keys(ATTEMPTS), "every work tool must be tried").toContain(name);
    for (const args of ATTEMPTS[name]!(folders)) {
      if (name === "exec") expect(await run(name, args)).toBe("tried");
      else await expect(run(name, args)).rejects.toThrow(/outside the workspace|is private|must start with http/);
    }
  }
  expect(await run("grep", { pattern: "SECRET" })).toBe("No matches.");
  expect([readdirSync(target), readFileSync(join(target, "secret"), "utf8")]).toEqual([before, "SECRET"]);
}

describe("no work tool crosses between tenants, or between a tenant and the host", () => {
  test.for([
    { layout: "by default", stateDir: "../state", at: "../state/tenants" },
    { layout: "with the state in the agent's workspace", stateDir: "var/state", at: "var/state/tenants" },
    { layout: "when the agent's workspace is the state directory", stateDir: ".", at: "tenants" },
    { layout: "on a disk in the agent's workspace", stateDir: "../state", at: "disk/all", workspaceRoot: "disk/all" },
  ])("$layout", async ({ stateDir, at, workspaceRoot }) => {
    const config = { tenants: { workspaceRoot }, tools: { fs: { workspaceOnly: false, allow: ["/**"] } } };
    const { workspaces, run, runFor, root, put, store } = await setUp({ config, stateDir });
    await runFor(rival, "write", { path: "secret", content: "SECRET" });
    await runFor(acme, "ls");
    const [own, other] = [folderOf(join(root, at), acme), folderOf(join(root, at), rival)];
    const [asAcme, tools] = [((name, args) => runFor(acme, name, args)) as Run, await workspaces.tools("main", acme)];
    expect(tools.map(({ name }) => name)).toEqual(
      Object.keys(ATTEMPTS).filter((name) => hasSandbox || name !== "exec"),
    );

    await expectOutOfReach(tools, asAcme, own, other);
    await expectOutOfReach(await workspaces.tools("main"), run, root, other);
    for (const ofHost of ["notes", join(stateDir, "agents")]) {
      put(join(ofHost, "secret"), "SECRET");
      await expectOutOfReach(tools, asAcme, own, join(root, ofHost));
    }
    expect(store.attached).toEqual([]);
  });

  test("a link does not tell whether a file exists", async () => {
    const { runFor, config } = await setUp();
    await Promise.all([acme, rival].map((each) => runFor(each, "write", { path: "real", content: "" })));
    const answers = new Set<string>();
    for (const name of ["real", "absent"]) {
      symlinkSync(
        join(folderOf(config.tenantRoot.real(), rival), name),
        join(folderOf(config.tenantRoot.real(), acme), name + 1),
      );
      for (const path of [name + 1, `${name + 1}/x`])
        answers.add(await runFor(acme, "read", { path }).catch((error: Error) => error.message.replace(path, "")));
    }
    expect([...answers]).toEqual([expect.stringContaining("outside the workspace")]);
  });

  test.skipIf(process.platform !== "linux")(
    "write makes no folder behind a link that a command swaps in after the check",
    async () => {
      const { root, outside } = await setUp({ files: { "../other/in/a": "" }, links: { swapped: "../other" } });
      const folder = await Folder.open(root, []);
      for (const path of ["swapped/new/deep", "swapped/in/new"])
        await expect(folder.makeFolder(join(root, path))).rejects.toThrow(/ENOTDIR|ELOOP|just moved/);
      expect(readdirSync(join(outside, "other"), { recursive: true })).toEqual(["in", "in/a"]);
    },
  );

  test("the sandbox empties a tenants' folder that lies among the system's programs", async () => {
    const [all, own] = ["/usr/share/absent/tenants", "/usr/share/absent/tenants/acme"];
    const folder = await Folder.open(own, [{ path: all, kind: "folder" }]);
    expect(sandboxArguments(folder, "rw", 1).join(" ")).toContain(
      `--tmpfs ${all} --bind ${own} ${own} --remount-ro ${all}`,
    );
  });

  test.for([".", ".."])("an agent's workspace may not be in the tenants' folder: %s", async (workspaceRoot) => {
    await expect(setUp({ config: { tenants: { workspaceRoot } } })).rejects.toThrow(/workspaceRoot.*agent "main"/);
  });
});

test("a tenant's agents share a folder only if they share a workspace, and keep their access", async () => {
  const list = [
    { id: "main" },
    { id: "reader", workspace: ".", sandbox: { workspaceAccess: "ro" } },
    { id: "private", workspace: "records", pinned: true },
  ];
  const { runFor } = await setUp({ config: { agents: { list } } });
  await runFor(acme, "write", { path: "a", content: "shared" });
  expect(await runFor(acme, "read", { path: "a" }, "reader")).toBe("shared");
  expect(await runFor(acme, "ls", {}, "private")).toBe("(empty folder)");
  await expect(runFor(acme, "write", { path: "a", content: "" }, "reader")).rejects.toThrow("no tool write");
});

test("another namespace, and a later tenant with the same id, start empty", async () => {
  const { runFor, config, outside } = await setUp();
  await runFor(acme, "write", { path: "a", content: "" });
  expect(await runFor(tenant("acme", { createdAt: 2 }), "ls")).toBe("(empty folder)");
  const other = createWorkspaces({
    config,
    stateDir: join(outside, "state"),
    namespace: "b",
    log: createLogger("error"),
  });
  expect(await other.tenants!()).toEqual([]);
  expect(await named(await other.tools("main", acme), "ls").run({}, context())).toBe("(empty folder)");
});

test("bare exec and MCP servers come only by grant, and an unchanged tenant keeps its array", async () => {
  const stub = { command: process.execPath, args: [join(import.meta.dirname, "mcp-stub.ts")] };
  const whose = defineTool({
    name: "whose",
    description: "",
    parameters: z.object({}),
    run: (_, given) => given.tenant,
  });
  const config = { ...BARE.config, mcpServers: { stub } };
  const { workspaces, runFor, outside } = await setUp({ ...BARE, config, extraTools: [whose] });
  const granted = async (grants: Partial<Tenant>) =>
    (await workspaces.tools("main", tenant("acme", grants)))
      .map(({ name }) => name)
      .filter((name) => /exec|__/.test(name));
  expect(await granted({ mcpServers: ["stub"] })).toEqual(["stub__ping"]);
  expect(await granted({ mcpServers: ["*"], unsandboxedExec: true })).toEqual(["exec", "stub__ping"]);
  expect(await granted({ mcpServers: ["other"] })).toEqual([]);
  expect(await granted({})).toEqual([]);
  expect(await workspaces.tools("main", tenant("acme", { weight: 2 }))).toBe(await workspaces.tools("main", acme));
  expect(await runFor(acme, "whose")).toBe("acme");
  expect(existsSync(join(outside, "state"))).toBe(false);
});

describe("erasing a tenant", () => {
  test.for([
    ["sandboxed", {}],
    ["bare", BARE],
  ] as const)("ends its %s commands first, and leaves the others' folders", async ([kind, options], { skip }) => {
    skip(kind === "sandboxed" && !hasSandbox);
    const { workspaces, runFor, config } = await setUp(options);
    const [old, later] = [tenant("acme", { unsandboxedExec: true }), tenant("acme", { createdAt: 2 })];
    await Promise.all([old, later, rival].map((each) => runFor(each, "write", { path: "a", content: "kept" })));
    const own = folderOf(config.tenantRoot.real(), old);
    execFileSync("mkfifo", [join(own, "up")]);
    const command = `echo > up; while :; do /bin/mkdir -p ${own}/again; done`;
    const running = runFor(old, "exec", { command }).catch((error: Error) => error.message);
    await once(createReadStream(join(own, "up")), "data");

    await Promise.all([workspaces.eraseTenant!(old), workspaces.eraseTenant!(old)]);
    expect(await running).toBe('The tenant "acme" has been deleted.');
    await expect(runFor(old, "ls")).rejects.toThrow("has been deleted");
    expect(existsSync(dirname(own))).toBe(false);
    expect(await workspaces.tenants!("acme")).toEqual([{ id: "acme", createdAt: 2 }]);
    expect((await workspaces.tenants!()).map(({ id }) => id).sort()).toEqual(["acme", "rival"]);
    expect(await runFor(later, "read", { path: "a" })).toBe("kept");
  });

  test.skipIf(process.platform !== "linux")(
    "removes locked, deep and oddly named folders, and follows no link",
    async () => {
      const { outside } = await setUp();
      const place = join(outside, "place");
      mkdirSync(place);
      const shape = `mkdir -p kept top/main/dark/inner top/main/fixed; echo kept > kept/a; cd top/main
      touch dark/inner/a fixed/a; ln -s ../../kept link; ln ../../kept/a hard; mkdir $'\\xff'; touch $'\\xff/\\xfe'
      chmod 0 dark/inner dark; chmod 555 fixed
      (for _ in {1..25}; do mkdir ${"d".repeat(200)}; cd dd*; done); chmod 0 .`;
      // Permissions do not bind root, so it works as another user.
      const script = `
      import { execFileSync } from "node:child_process";
      import { removeTree } from "@herdcall/node/adapters/tools/remove-tree";
      const [place, shape] = process.argv.slice(1);
      if (process.getuid() === 0) {
        execFileSync("chmod", ["777", place, place + "/.."]);
        process.setuid(65534);
      }
      execFileSync("bash", ["-ec", shape], { cwd: place });
      await Promise.all([removeTree(place + "/top"), removeTree(place + "/top")]);`;
      execFileSync(process.execPath, ["--input-type=module", "-e", script, place, shape], { cwd: import.meta.dirname });
      expect(readdirSync(place, { recursive: true })).toEqual(["kept", "kept/a"]);
    },
  );
});
