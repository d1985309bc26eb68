import { serveMcpStdio } from "../../mcp/index.ts";
import { type AttachFlags, attach } from "../attach.ts";
import { quietLogger, using } from "../cluster.ts";
import { sessionKeyOf } from "../input.ts";
import { interrupted } from "../process.ts";

export async function mcp(flags: AttachFlags): Promise<void> {
  const signal = interrupted();
  await using(await attach(flags), ({ sessions, agentId }) =>
    serveMcpStdio({ sessions, sessionKey: sessionKeyOf(flags, agentId), signal, log: quietLogger() }),
  );
}
