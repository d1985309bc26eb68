import type { Settings } from "@herdcall/core";
import type { AgentId, Lane } from "@herdcall/protocol";
import type { Env } from "../system/env.ts";
import type { ChatConfig } from "./chat-schema.ts";

/**
 * A credential from the config. It is read only when used, so that a host needs only its own agents' secrets,
 * and it prints as nothing. `reveal` throws a `config` error that names the missing variable.
 */
export interface Secret {
  reveal(): string;
}

export type ModelApi = "openai-completions" | "openai-responses" | "anthropic-messages" | "google-generative-ai";

/** USD per million tokens. */
export interface ModelCost {
  readonly input?: number;
  readonly output?: number;
  readonly cacheRead?: number;
  readonly cacheWrite?: number;
}

export interface ModelConfig {
  readonly id: string;
  readonly api?: ModelApi;
  readonly reasoning?: boolean;
  readonly input?: readonly string[];
  readonly contextWindow?: number;
  readonly maxTokens?: number;
  readonly cost?: ModelCost;
  readonly headers?: Readonly<Record<string, Secret>>;
  readonly compat?: Readonly<Record<string, unknown>>;
}

export interface ProviderConfig {
  readonly baseUrl?: string;
  readonly api?: ModelApi;
  /** The config gave `ollama` as the API, of the provider or of one of its models. */
  readonly isOllama?: boolean;
  readonly maxConcurrent?: number;
  readonly apiKey?: Secret;
  readonly headers?: Readonly<Record<string, Secret>>;
  readonly models: readonly ModelConfig[];
}

export interface ModelsConfig {
  readonly providers: ReadonlyMap<string, ProviderConfig>;
  /** Lower-cased alias to `provider/model`. */
  readonly aliases: ReadonlyMap<string, string>;
  /** How long a stream may be silent before it counts as stalled. */
  readonly stallTimeoutMs: number;
}

export interface AgentConfig {
  readonly id: AgentId;
  /** An absolute path. Throws a `config` error when it needs a variable that this host lacks. */
  workspace(): string;
  /** The folder that holds `auth-profiles.json`. Throws as `workspace` does. */
  agentDir(): string;
  readonly isolatedAuth: boolean;
  /** The workspace and `agentDir` with their links not followed, as far as this host knows them. */
  readonly namedFolders: readonly string[];
  readonly pinned: boolean;
  /** The workspace is hidden from other agents, even if it lies inside one of theirs. */
  readonly privateWorkspace: boolean;
  readonly workspaceAccess: "rw" | "ro" | "none";
  /** On a host with no sandbox, `sandboxed` turns `exec` off, and `unsandboxed-fallback` runs commands without one. */
  readonly exec: "off" | "sandboxed" | "unsandboxed-fallback";
  readonly execLimits: ExecLimits;
}

/** For one command, with all that it starts. */
export interface ExecLimits {
  readonly maxMemoryMb: number;
  /** Threads count too. */
  readonly maxProcesses: number;
  readonly maxTmpMb: number;
}

/** Globs over the names that a server gives its tools. An empty `include` admits all. */
export interface ToolFilter {
  readonly include: readonly string[];
  readonly exclude: readonly string[];
}

export type McpServerConfig = { readonly filter: ToolFilter } & (
  | {
      readonly command: string;
      readonly args: readonly string[];
      readonly env: Readonly<Record<string, Secret>>;
      readonly cwd?: string;
    }
  | {
      readonly url: string;
      readonly headers: Readonly<Record<string, Secret>>;
      /** The older HTTP+SSE transport is tried first. */
      readonly sse: boolean;
    }
);

export interface Config {
  /** Absent when there is no file. */
  readonly file?: string;
  /** Its file, its includes and its files of secrets. Work tools must not see them. */
  readonly files?: readonly string[];
  /** A hash of the config as written, before variables are filled in. Nodes compare it to see whether theirs differ. */
  readonly hash: string;
  readonly warnings: readonly string[];
  /** The config's `env` and the process's environment together. The process's values win. */
  readonly env: Env;
  readonly settings: Settings;
  readonly quotas: Readonly<Record<Lane, number>>;
  readonly agents: ReadonlyMap<AgentId, AgentConfig>;
  /** The folder that holds the tenants' workspaces. */
  readonly tenantRoot: {
    /** With its links not followed. Absent when it needs a variable that this host lacks. */
    readonly named?: string;
    /** Throws as an agent's `workspace` does. */
    real(): string;
  };
  readonly models: ModelsConfig;
  /** Provider to profile ids, from `auth.order`. */
  readonly authOrder: ReadonlyMap<string, readonly string[]>;
  /** Fills in a `${VAR}` or follows a `{ source, id }` that stands at `path` in another file. Throws as `reveal` does. */
  readSecret(written: unknown, file: string, path: readonly string[]): string | undefined;
  readonly mcpServers: ReadonlyMap<string, McpServerConfig>;
  readonly chat: ChatConfig;
}

export interface ConfigOptions {
  /** A file's path, or the config itself. Default: `HERDCALL_CONFIG`, else `herdcall.json5` in `cwd` if it is there. */
  readonly source?: string | object;
  readonly stateDir: string;
  readonly env: Env;
  readonly cwd: string;
  /** Replaces the default model, and that of the default agent. */
  readonly model?: string;
  /** Ids of agents that exist even if the config does not list them. */
  readonly extraAgents?: readonly string[];
}
