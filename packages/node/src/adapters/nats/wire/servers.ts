import type { Inbox } from "./inbox.ts";
import { decodeJson } from "./json.ts";

export interface Server {
  readonly id: string;
  /** The `server_metadata` of its config. */
  readonly metadata?: Readonly<Record<string, string>>;
}

/** The servers that answer in time. Unlike most monitoring, this request is open to an ordinary login. */
export async function pingServers(
  inbox: Inbox,
  timeoutMs: number,
  isEnough: (servers: Server[]) => boolean,
): Promise<Server[]> {
  const servers: Server[] = [];
  const request = { subject: "$SYS.REQ.ACCOUNT.PING.STATZ", body: '{"include_unused":true}' };
  await inbox.gather(request, timeoutMs, ({ data }) => {
    const server = (decodeJson(data) as { server?: Server } | undefined)?.server;
    if (server) servers.push(server);
    return isEnough(servers);
  });
  return servers;
}
