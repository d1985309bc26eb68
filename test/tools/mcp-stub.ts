// An MCP server on the official SDK. Run as a program, it serves stdio in the newest protocol revision only.
import { Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

export const tool = (name: string, rest = {}) => ({ name, inputSchema: { type: "object" }, ...rest });

/** Lists `pages` as they are, valid or not. A call is answered with its name and arguments. */
export function createServer(pages: unknown[][], instructions?: string) {
  const server = new Server({ name: "stub", version: "1" }, { capabilities: { tools: {} }, instructions });
  server.setRequestHandler("tools/list", ({ params }) => {
    const at = Number(params?.cursor ?? 0);
    return { tools: pages[at] as never, ...(at + 1 < pages.length && { nextCursor: String(at + 1) }) };
  });
  server.setRequestHandler("tools/call", ({ params }) => ({
    content: [{ type: "text", text: `${params.name} ${JSON.stringify(params.arguments)}` }],
  }));
  return server;
}

if (process.argv[1] === import.meta.filename) serveStdio(() => createServer([[tool("ping")]]), { legacy: "reject" });
