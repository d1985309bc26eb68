import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import type { Tool, ToolContext, ToolHistory, Upload } from "@herdcall/core";
import { createWorkspaces } from "@herdcall/node/adapters/tools/index";
import { loadConfig } from "@herdcall/node/config/index";
import type { FileRef, Tenant } from "@herdcall/protocol";
import { onTestFinished } from "vitest";

export function context(signal = new AbortController().signal): ToolContext {
  return { agentId: "main", sessionKey: "agent:main:main", callId: "c1", maxResultChars: 64_000, metadata: {}, signal };
}

export function named(tools: readonly Tool[], name: string): Tool {
  const tool = tools.find((candidate) => candidate.name === name);
  if (!tool) throw new Error(`There is no tool ${name}.`);
  return tool;
}

/** Stands in for a session's files. */
function fileStore() {
  const stored = new Map<string, { file: FileRef; bytes: () => AsyncIterable<Uint8Array> }>();
  const [attached, shown]: [FileRef[], FileRef[]] = [[], []];
  function put(
    content: Buffer | (() => AsyncIterable<Uint8Array>),
    type = "application/octet-stream",
    name = "../name",
  ) {
    const file = { fileId: String(stored.size).padStart(24, "f"), name, type, size: content.length };
    stored.set(file.fileId, { file, bytes: Buffer.isBuffer(content) ? () => ReadableStream.from([content]) : content });
    return file;
  }
  async function keep(list: FileRef[], given: Upload | FileRef) {
    if ("fileId" in given) list.push(given);
    else
      list.push(
        put(
          await buffer(ReadableStream.from(given.bytes instanceof Uint8Array ? [given.bytes] : given.bytes)),
          given.type,
          given.name,
        ),
      );
    return list.at(-1)!;
  }
  return {
    attached,
    shown,
    add: (...args: Parameters<typeof put>) => `file:${put(...args).fileId}`,
    attach: (upload: Upload) => keep(attached, upload),
    show: (image: Upload | FileRef) => keep(shown, image),
    async open(fileId: string) {
      const found = stored.get(fileId);
      if (!found) throw new Error("no such file");
      return { file: found.file, bytes: found.bytes() };
    },
  };
}

interface Options {
  /** By path from the workspace. `..` leads to a folder that is also the test's own. */
  files?: Record<string, string | Buffer>;
  /** By path from the workspace, to what each points to. */
  links?: Record<string, string>;
  config?: object | string;
  stateDir?: string;
  env?: Record<string, string>;
  extraTools?: Tool[];
}

export async function setUp({
  files = {},
  links = {},
  config: source,
  stateDir = "../state",
  env,
  extraTools,
}: Options = {}) {
  const outside = realpathSync(mkdtempSync(join(tmpdir(), "herdcall-tools-")));
  const root = join(outside, "work");
  const put = (path: string, content: string | Buffer) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  };
  mkdirSync(root);
  for (const [path, content] of Object.entries(files)) put(path, content);
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(root, path));

  const state = join(root, stateDir);
  const config = await loadConfig({ source, stateDir: state, cwd: root, env: { PATH: process.env.PATH, ...env } });
  const warnings: object[] = [];
  const ignore = () => {};
  const log = { debug: ignore, info: ignore, warn: (fields: object) => warnings.push(fields), error: ignore };
  const workspaces = createWorkspaces({ config, stateDir: state, extraTools, log });
  onTestFinished(async () => {
    await workspaces.close();
    rmSync(outside, { recursive: true });
  });

  const store = fileStore();
  const runAs = async (
    agentId: string,
    name: string,
    args: Record<string, unknown>,
    signal?: AbortSignal,
    history?: ToolHistory,
  ) => named(await workspaces.tools(agentId), name).run(args, { ...context(signal), history, files: store });
  const runFor = async (tenant: Tenant, name: string, args: Record<string, unknown> = {}, agentId = "main") =>
    named(await workspaces.tools(agentId, tenant), name).run(args, { ...context(), tenant: tenant.id, files: store });
  return {
    config,
    runFor,
    root,
    outside,
    workspaces,
    warnings,
    put,
    store,
    runAs,
    run: (name: string, args: Record<string, unknown> = {}, signal?: AbortSignal) => runAs("main", name, args, signal),
    names: async (agentId = "main") => (await workspaces.tools(agentId)).map(({ name }) => name),
  };
}

/** Runs commands with no sandbox. */
export const BARE = { config: { tools: { exec: { unsandboxed: true } } }, env: { PATH: "" } };

/** A workspace that holds every kind of file that the node keeps secrets in. */
export const WITH_SECRETS = {
  config: "conf/app.json5",
  stateDir: "var/state",
  files: {
    "conf/app.json5":
      '{ $include: "more.json5", secrets: { providers: { vault: { source: "file", path: "vault.json" } } } } // SECRET',
    "conf/more.json5": '{ agents: { list: [{ id: "main", agentDir: "../keys" }, { id: "ops" }] } } // SECRET',
    "conf/vault.json": '{ "key": "SECRET" }',
    "conf/.env": "KEY=SECRET",
    "keys/auth-profiles.json": "SECRET",
    "var/state/token": "SECRET",
    "notes.txt": "open",
  },
};
