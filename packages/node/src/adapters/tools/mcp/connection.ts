import { unlessAborted } from "@herdcall/core";
import {
  Client,
  isJSONRPCResultResponse,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport, type StdioServerParameters } from "@modelcontextprotocol/client/stdio";
import { z } from "zod";
import type { Tree } from "../../../config/findings.ts";
import type { Fetch } from "../../../system/proxy.ts";
import { VERSION } from "../../../system/version.ts";
import { resultImages, resultText } from "./result.ts";

/** Long enough for `npx` to install a server. */
const CONNECT_TIMEOUT_MS = 60_000;
const MAX_PAGES = 1000;

export type Target =
  | (StdioServerParameters & { onStderr(text: string): void })
  | { readonly url: URL; readonly headers: Record<string, string>; readonly sse: boolean; readonly fetch: Fetch };

export interface Hooks {
  /** Gets each client before it connects, so that it can be closed meanwhile. Throws to give up. */
  onClient(client: Client): void;
  onToolsChanged(client: Client): void;
}

interface Attempt {
  transport(): Transport;
  /** `legacy` opens with `initialize`, as revisions up to 2025 do. `auto` first asks which revisions the server has. */
  readonly mode: "legacy" | "auto";
}

/** `initialize` comes first: most servers take it, and asking a stdio server for its revisions starts it twice. */
function attemptsFor(target: Target): Attempt[] {
  const inBothModes = (transport: () => Transport): Attempt[] => [
    { transport, mode: "legacy" },
    { transport, mode: "auto" },
  ];
  if ("command" in target) {
    const { command, args, cwd, env } = target;
    return inBothModes(() => {
      // Besides `env`, the client passes on only a few harmless variables such as PATH and HOME.
      const transport = new StdioClientTransport({ command, args, cwd, env, stderr: "pipe" });
      transport.stderr?.on("data", (chunk: Buffer) => target.onStderr(chunk.toString()));
      return transport;
    });
  }
  const options = { requestInit: { headers: target.headers }, fetch: target.fetch };
  const streamable = inBothModes(() => new StreamableHTTPClientTransport(target.url, options));
  const sse: Attempt = { transport: () => new SSEClientTransport(target.url, options), mode: "legacy" };
  return target.sse ? [sse, ...streamable] : [...streamable, sse];
}

/** Whether the server is there, and may only want to be addressed in another way. */
function isRefusal(error: unknown): boolean {
  if (error instanceof SdkError) return error.code !== SdkErrorCode.ConnectionClosed;
  return error instanceof ProtocolError || error instanceof SseError;
}

/** Connects with whichever transport and protocol revision the server has. */
export async function connect(target: Target, hooks: Hooks): Promise<Client> {
  const errors: unknown[] = [];
  for (const attempt of attemptsFor(target)) {
    const client: Client = new Client(
      { name: "herdcall", version: VERSION },
      {
        versionNegotiation: { mode: attempt.mode },
        listChanged: { tools: { autoRefresh: false, onChanged: () => hooks.onToolsChanged(client) } },
      },
    );
    hooks.onClient(client);
    const transport = attempt.transport();
    try {
      // The client's own timeout does not cover the wait for an SSE stream's first event.
      const connected = client.connect(transport, { timeout: CONNECT_TIMEOUT_MS }).then(() => true);
      if (!(await unlessAborted(connected, AbortSignal.timeout(CONNECT_TIMEOUT_MS)))) {
        throw new SdkError(SdkErrorCode.RequestTimeout, "It did not answer.");
      }
    } catch (error) {
      await Promise.all([client.close(), transport.close()]);
      errors.push(error);
      if (isRefusal(error)) continue;
      break;
    }
    readResultsLeniently(transport);
    // An SSE session ends with its stream. Left alone, the transport would open another and skip the handshake.
    client.onerror = (error) => void (error instanceof SseError && client.close());
    return client;
  }
  throw errors[0];
}

/**
 * The client refuses a whole listing for one faulty tool, and a whole result for one faulty part. So a listing's tools
 * are moved to a key that it does not check, and a call's result reaches it already as text, with its images under such a key.
 */
function readResultsLeniently(transport: Transport): void {
  const [send, deliver] = [transport.send.bind(transport), transport.onmessage];
  const methods = new Map<unknown, string>();
  transport.send = (message, options) => {
    if ("method" in message && "id" in message) methods.set(message.id, message.method);
    else if ("method" in message && message.method === "notifications/cancelled")
      methods.delete(message.params?.requestId);
    return send(message, options);
  };
  transport.onmessage = (message, extra) => {
    const id = "method" in message ? undefined : message.id;
    const method = methods.get(id);
    methods.delete(id);
    const result = isJSONRPCResultResponse(message) ? rewrite(method, message.result) : undefined;
    deliver?.(result ? ({ ...message, result } as typeof message) : message, extra);
  };
}

function rewrite(method: string | undefined, result: Tree): Tree | undefined {
  const { resultType = "complete", isError, tools, nextCursor } = result;
  if (resultType !== "complete") return undefined;
  if (method === "tools/list")
    return { ...result, resultType, tools: [], listed: tools, nextCursor: nextCursor || undefined };
  if (method !== "tools/call") return undefined;
  const content = [{ type: "text", text: resultText(result) }];
  return { resultType, content, images: resultImages(result), isError: String(isError) === "true" };
}

const Page = z.object({ listed: z.array(z.unknown()), nextCursor: z.string().optional() });

/** Every page of a server's tools, unchecked. If a later page fails, the earlier ones come with the reason. */
export async function listTools(client: Client): Promise<{ listed: unknown[]; cutShort?: unknown }> {
  const pages: unknown[][] = [];
  const seen = new Set<string | undefined>();
  let cursor: string | undefined;
  try {
    do {
      if (seen.has(cursor) || seen.size === MAX_PAGES) throw new Error("Its pages do not end.");
      seen.add(cursor);
      const request = { method: "tools/list", ...(cursor !== undefined && { params: { cursor } }) };
      const page = await client.request(request, Page, { timeout: CONNECT_TIMEOUT_MS });
      pages.push(page.listed);
      cursor = page.nextCursor;
    } while (cursor !== undefined);
  } catch (error) {
    if (pages.length > 0) return { listed: pages.flat(), cutShort: error };
    if (client.getServerCapabilities()?.tools) throw error;
  }
  return { listed: pages.flat() };
}

/** An HTTP server that has restarted closes nothing: it just no longer knows our session. */
export function isConnectionLost(error: unknown): boolean {
  return error instanceof SdkHttpError || error instanceof TypeError;
}
