import { EventEmitter, once } from "node:events";
import { type Answer, serve } from "./server.ts";

const MATRIX_TOKEN = "syt_matrix_token_0123456789";
export const MATRIX_BOT = "@bot:stub";

/** A homeserver with one log of events, whose positions are its sync tokens. */
export async function startMatrix() {
  const changes = new EventEmitter();
  const log: { roomId: string; event: object }[] = [];
  const stub = {
    /** By transaction id. */
    sent: new Map<string, any>(),
    syncs: [] as (string | null)[],
    onSend: undefined as (() => Answer | undefined) | undefined,
    write(roomId: string, content: object, sender = "@ann:stub") {
      const event = { type: "m.room.message", event_id: `$${log.length}`, sender, unsigned: { age: 60_000 } };
      log.push({ roomId, event: { ...event, content: { msgtype: "m.text", ...content } } });
      changes.emit("change");
    },
  };

  async function sync(since: string | null, signal: AbortSignal): Promise<Answer> {
    stub.syncs.push(since);
    if (since === String(log.length)) await once(changes, "change", { signal });
    const join: Record<string, { timeline: { events: object[] } }> = {};
    for (const { roomId, event } of log.slice(Number(since))) {
      (join[roomId] ??= { timeline: { events: [] } }).timeline.events.push(event);
    }
    return { json: { next_batch: String(log.length), rooms: { join } } };
  }

  const server = await serve(({ url, headers, body, signal }) => {
    if (headers.authorization !== `Bearer ${MATRIX_TOKEN}`)
      return { status: 401, json: { errcode: "M_UNKNOWN_TOKEN" } };
    const [kind, roomId, action, , transaction] = url.pathname.split("/").slice(4).map(decodeURIComponent);
    if (kind === "account") return { json: { user_id: MATRIX_BOT } };
    if (kind === "sync") return sync(url.searchParams.get("since"), signal);
    if (roomId === "!left:stub") return { status: 403, json: { errcode: "M_FORBIDDEN", error: "Not in the room" } };
    if (action === "state") return { status: 404, json: { errcode: "M_NOT_FOUND" } };
    if (action === "joined_members") {
      return {
        json: { joined: { [MATRIX_BOT]: {}, "@ann:stub": {}, ...(roomId !== "!dm:stub" && { "@bo:stub": {} }) } },
      };
    }
    const answer = stub.onSend?.();
    if (answer === undefined || answer === "drop") stub.sent.set(transaction!, { roomId, ...JSON.parse(body) });
    return answer ?? { json: { event_id: `$${transaction}` } };
  });
  const config = { homeserver: server.url, accessToken: MATRIX_TOKEN, allowFrom: ["@ann:stub"] };
  return Object.assign(stub, server, { config });
}
