import { type Logger, type Tool, unlessAborted } from "@herdcall/core";
import { errorMessage, HerdcallError } from "@herdcall/protocol";
import type { CallToolResult, Client, Tool as ListedTool, Transport } from "@modelcontextprotocol/client";
import type { McpServerConfig, Secret } from "../config/types.ts";
import { VERSION } from "../runtime/version.ts";
import { mcpToolName } from "./mcp-tool-name.ts";
import { bounded, head } from "./output.ts";

/** Long enough for `npx` to install a server. */
const CONNECT_TIMEOUT_MS = 60_000;
const CALL_TIMEOUT_MS = 300_000;
const MAX_RETRY_DELAY_MS = 60_000;
const MAX_DESCRIPTION_CHARS = 2000;
const SECRET_NAME = /key|token|secret|pass|auth|credential|cookie/i;

/** One configured MCP server. It connects when first needed, and again after it has gone away. */
export class McpServer {
  /** The last list that the server gave. It outlives a connection, so that prompts stay stable through a restart. */
  tools: readonly Tool[] = [];

  readonly #name: string;
  readonly #config: McpServerConfig;
  readonly #log: Logger;
  readonly #onChange: () => void;
  readonly #secrets = new Set<string>();
  #connection?: Promise<Client>;
  #client?: Client;
  #listed = "";
  #stderr = "";
  #failures = 0;
  #retryAt = 0;
  #closed = false;

  constructor(name: string, config: McpServerConfig, log: Logger, onChange: () => void) {
    this.#name = name;
    this.#config = config;
    this.#log = log;
    this.#onChange = onChange;
  }

  /** Connects if it is not connected and a retry is due. Never rejects. */
  async refresh(): Promise<void> {
    if (!this.#connection && Date.now() >= this.#retryAt) await this.#connect().catch(() => undefined);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#client?.close();
  }

  #connect(): Promise<Client> {
    this.#connection ??= this.#open().catch((error: unknown) => {
      this.#connection = undefined;
      this.#retryAt = Date.now() + Math.min(1000 * 2 ** this.#failures++, MAX_RETRY_DELAY_MS);
      const cause = this.#redact(errorMessage(error));
      if (!this.#closed) {
        const fields = { server: this.#name, cause, stderr: this.#redact(this.#stderr).slice(-500) };
        this.#log.warn(fields, "an MCP server cannot be reached; check its entry in the config");
      }
      throw new HerdcallError("unavailable", `The MCP server "${this.#name}" cannot be reached: ${cause}`);
    });
    return this.#connection;
  }

  async #open(): Promise<Client> {
    const { Client } = await import("@modelcontextprotocol/client");
    const transport = await this.#transport();
    if (this.#closed) throw new Error("the node is closing");
    const onChanged = (_: unknown, listed: ListedTool[] | null): void => {
      if (listed) this.#adopt(listed);
    };
    const client = new Client({ name: "herdcall", version: VERSION }, { listChanged: { tools: { onChanged } } });
    this.#client = client;
    try {
      await client.connect(transport, { timeout: CONNECT_TIMEOUT_MS });
      this.#adopt((await client.listTools(undefined, { timeout: CONNECT_TIMEOUT_MS })).tools);
    } catch (error) {
      await client.close();
      throw error;
    }
    this.#failures = 0;
    client.onclose = () => this.#forget(client);
    return client;
  }

  #forget(client: Client): void {
    if (this.#client === client) this.#connection = this.#client = undefined;
  }

  async #transport(): Promise<Transport> {
    const config = this.#config;
    if ("url" in config) {
      const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
      return new StreamableHTTPClientTransport(new URL(config.url), {
        requestInit: { headers: this.#reveal(config.headers) },
      });
    }
    // Besides `env`, the client passes on only a few harmless variables such as PATH and HOME.
    const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
    const { command, args, cwd } = config;
    const transport = new StdioClientTransport({
      command,
      args: [...args],
      cwd,
      env: this.#reveal(config.env),
      stderr: "pipe",
    });
    this.#stderr = "";
    transport.stderr?.on("data", (chunk: Buffer) => (this.#stderr = (this.#stderr + chunk.toString()).slice(-8000)));
    return transport;
  }

  #reveal(values: Readonly<Record<string, Secret>>): Record<string, string> {
    const revealed = Object.entries(values).map(([name, value]) => [name, value.reveal()] as const);
    for (const [name, value] of revealed) {
      const secret = SECRET_NAME.test(name)
        ? value.replace(/^(Bearer|Basic) /i, "")
        : (URL.parse(value)?.password ?? "");
      if (secret.length >= 6) this.#secrets.add(secret);
    }
    return Object.fromEntries(revealed);
  }

  /** A server may echo the credentials that it was given. */
  #redact(text: string): string {
    return [...this.#secrets].reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text);
  }

  #adopt(listed: readonly ListedTool[]): void {
    const sorted = listed.toSorted((a, b) => (a.name < b.name ? -1 : 1));
    const fingerprint = JSON.stringify(sorted);
    if (fingerprint === this.#listed) return;
    this.#listed = fingerprint;
    this.tools = sorted.map(
      ({ name, description = name, inputSchema: { $schema: _, ...parameters }, annotations }) => ({
        name: mcpToolName(this.#name, name.replaceAll("*", "_")),
        description: head(description, MAX_DESCRIPTION_CHARS),
        parameters: { properties: {}, ...parameters },
        idempotent: annotations?.readOnlyHint === true,
        run: (args, { signal }) => this.#call(name, args, signal),
      }),
    );
    this.#onChange();
  }

  async #call(name: string, args: Record<string, unknown>, signal: AbortSignal): Promise<string> {
    const client = await unlessAborted(this.#connect(), signal);
    if (!client) throw signal.reason as Error;
    let result: CallToolResult;
    try {
      result = await client.callTool({ name, arguments: args }, { signal, timeout: CALL_TIMEOUT_MS });
    } catch (error) {
      signal.throwIfAborted();
      // An HTTP server that has restarted closes nothing: it just no longer knows our session.
      const { SdkHttpError } = await import("@modelcontextprotocol/client");
      if (error instanceof SdkHttpError || error instanceof TypeError) {
        this.#forget(client);
        await client.close();
      }
      throw new HerdcallError(
        "unavailable",
        bounded(`The MCP server "${this.#name}" failed: ${this.#redact(errorMessage(error))}`),
      );
    }
    const text = bounded(this.#redact(resultText(result)));
    if (result.isError) throw new HerdcallError("invalid", text);
    return text;
  }
}

function resultText({ content, structuredContent }: CallToolResult): string {
  const parts = content.map((part) => {
    if (part.type === "text") return part.text;
    if (part.type === "resource_link") return `[Resource ${part.uri}]`;
    if (part.type !== "resource") return `[${part.mimeType} omitted]`;
    return "text" in part.resource ? part.resource.text : `[Binary resource ${part.resource.uri} omitted]`;
  });
  return parts.join("\n") || JSON.stringify(structuredContent) || "(no output)";
}
