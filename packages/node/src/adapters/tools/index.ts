import { setTimeout as delay } from "node:timers/promises";
import type { Logger, Tool, Workspaces } from "@herdcall/core";
import { type AgentId, HerdcallError } from "@herdcall/protocol";
import type { AgentConfig, Config } from "../../config/types.ts";
import { attachTool } from "./attach.ts";
import { ContextFiles } from "./context-files.ts";
import { execTool } from "./exec.ts";
import { Folder } from "./folder.ts";
import { grepTool } from "./grep.ts";
import { offerMcpTools } from "./mcp/offer.ts";
import { McpServer } from "./mcp/server.ts";
import { protectedPaths } from "./protected-paths.ts";
import { lsTool, readTool } from "./read.ts";
import { type Bubblewrap, findSandbox } from "./sandbox.ts";
import { webFetchTool } from "./web-fetch.ts";
import { editTool, writeTool } from "./write.ts";

/** How long a node's first turns wait for MCP servers. The tools of a slower one appear when it is up. */
const MCP_WAIT_MS = 10_000;

export interface WorkspaceOptions {
  readonly config: Config;
  readonly stateDir: string;
  /** Tools from code, for every agent. One that has the name of a built-in tool replaces it. */
  readonly extraTools?: readonly Tool[];
  readonly log: Logger;
}

export function createWorkspaces({
  config,
  stateDir,
  extraTools = [],
  log,
}: WorkspaceOptions): Workspaces & { close(): Promise<void> } {
  const twice = extraTools.find((tool, at) => extraTools.findIndex(({ name }) => name === tool.name) !== at);
  if (twice) throw new HerdcallError("config", `Two tools are named ${twice.name}. Rename one.`);

  const secrets = protectedPaths(config, stateDir);
  const checksSeen = !extraTools.some(({ name }) => name === "read");
  const closing = new AbortController();
  const toolsByAgent = new Map<AgentId, Promise<readonly Tool[]>>();
  const contextByWorkspace = new Map<string, ContextFiles>();
  const servers = [...config.mcpServers].map(
    ([name, server]) => new McpServer(name, server, config.env, log, () => toolsByAgent.clear()),
  );
  let firstConnections: Promise<unknown> | undefined;
  let sandbox: Promise<Bubblewrap | undefined> | undefined;

  function agentOf(agentId: AgentId): AgentConfig {
    const agent = config.agents.get(agentId);
    if (!agent) throw new HerdcallError("config", `No agent "${agentId}" is configured. Add it to agents.list.`);
    return agent;
  }

  async function findBwrap(): Promise<Bubblewrap | undefined> {
    const found = await findSandbox(config.env.PATH);
    if ("bwrap" in found) {
      const { path, limitsTmp } = found.bwrap;
      if (!limitsTmp) log.warn({ path }, "bubblewrap is older than 0.7, so tools.exec.maxTmpMb does not apply");
      return found.bwrap;
    }
    log.warn({ cause: found.missing }, "there is no sandbox, so exec is off unless tools.exec.unsandboxed is true");
    return undefined;
  }

  async function listTools(agent: AgentConfig): Promise<readonly Tool[]> {
    const access = agent.workspaceAccess;
    const settings = config.settings.agents.get(agent.id);
    const openFolder = async (): Promise<Folder> => {
      const folder = await Folder.open(agent.workspace(), secrets);
      await folder.create();
      return folder;
    };
    const bwrap = agent.exec === "off" ? undefined : await (sandbox ??= findBwrap());
    // Nothing could hold a bare command to `ro` or `none`.
    const mayRunBare = agent.exec === "unsandboxed-fallback" && access === "rw" && process.platform !== "win32";
    const tools = [
      ...(access === "none"
        ? []
        : [readTool(openFolder), lsTool(openFolder), grepTool(openFolder), attachTool(openFolder)]),
      ...(access === "rw" ? [writeTool(openFolder, { checksSeen }), editTool(openFolder, { checksSeen })] : []),
      ...(bwrap || mayRunBare
        ? [
            execTool({
              openFolder,
              access,
              limits: agent.execLimits,
              stateDir,
              bwrap,
              searchPath: config.env.PATH,
              closed: closing.signal,
            }),
          ]
        : []),
      webFetchTool(),
      ...(settings ? offerMcpTools(servers, settings, extraTools, log) : []),
      ...extraTools,
    ];
    return [...new Map(tools.map((tool) => [tool.name, tool])).values()];
  }

  return {
    async tools(agentId) {
      if (servers.length > 0) {
        const refreshed = Promise.all(servers.map((server) => server.refresh()));
        await (firstConnections ??= Promise.race([refreshed, delay(MCP_WAIT_MS, undefined, { ref: false })]));
      }
      const tools = toolsByAgent.get(agentId) ?? listTools(agentOf(agentId));
      toolsByAgent.set(agentId, tools);
      return tools;
    },

    async contextFiles(agentId, role) {
      const workspace = agentOf(agentId).workspace();
      const files = contextByWorkspace.get(workspace) ?? new ContextFiles(workspace, secrets, log);
      contextByWorkspace.set(workspace, files);
      return (await files.get())[role];
    },

    async close() {
      closing.abort();
      await Promise.all(servers.map((server) => server.close()));
    },
  };
}
