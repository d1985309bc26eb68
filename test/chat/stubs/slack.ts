import { createHmac } from "node:crypto";
import { WebSocketServer } from "ws";
import { type Answer, serve } from "./server.ts";

const BOT_TOKEN = "xoxb-bot-token-0123456789";
const APP_TOKEN = "xapp-app-token-0123456789";
export const SIGNING_SECRET = "signing-secret-0123456789";

/** What the emulator lacks: Socket Mode, and failures on demand. */
export async function startSlack() {
  let envelopes = 0;
  const stub = {
    sent: [] as Record<string, string>[],
    acknowledged: [] as string[],
    /** What was posted to response URLs. */
    responses: [] as Record<string, string>[],
    onSend: undefined as ((message: Record<string, string>) => Answer | undefined) | undefined,
  };
  const server = await serve(({ url, headers, body }) => {
    if (url.pathname.startsWith("/commands/")) {
      if (stub.responses.filter(({ path }) => path === url.pathname).length === 5) return { status: 404 };
      stub.responses.push({ path: url.pathname, ...JSON.parse(body) });
      return {};
    }
    const opens = url.pathname === "/api/apps.connections.open";
    if (headers.authorization !== `Bearer ${opens ? APP_TOKEN : BOT_TOKEN}`) {
      return { json: { ok: false, error: "invalid_auth" } };
    }
    if (opens)
      return { json: { ok: true, url: `${headers.host!.startsWith("127.") ? "ws" : "wss"}://${headers.host}/link` } };
    if (url.pathname === "/api/auth.test") return { json: { ok: true, user_id: "UBOT", user: "herd" } };
    const message = Object.fromEntries(new URLSearchParams(body));
    const answer = stub.onSend?.(message);
    if (!answer) stub.sent.push(message);
    return answer ?? { json: { ok: true } };
  });
  const sockets = new WebSocketServer({ server: server.server }).on("connection", (socket) => {
    socket.on("message", (data: Buffer) => stub.acknowledged.push(JSON.parse(data.toString()).envelope_id));
    socket.send(JSON.stringify({ type: "hello" }));
  });
  const cutSockets = () => sockets.clients.forEach((socket) => socket.terminate());

  return Object.assign(stub, server, {
    config: { botToken: BOT_TOKEN, appToken: APP_TOKEN, apiUrl: `${server.url}/api/`, allowFrom: ["UANN"] },
    connections: () => sockets.clients.size,
    cutSockets,
    /** Sends the payload down every connection, where Slack would pick one, and gives the envelopes' ids. */
    push(payload: object, type = "events_api") {
      return [...sockets.clients].map((socket) => {
        const envelope_id = `envelope-${envelopes++}`;
        socket.send(JSON.stringify({ type, envelope_id, payload }));
        return envelope_id;
      });
    },
    async [Symbol.asyncDispose]() {
      cutSockets();
      await server[Symbol.asyncDispose]();
    },
  });
}

export function slackEvent(ts: string, text: string, fields: object = {}) {
  const event = { type: "message", channel: "C1", user: "UANN", ts, text, ...fields };
  return { type: "event_callback", team_id: "T1", event };
}

export function signedRequest(
  body: string,
  { secret = SIGNING_SECRET, ageSeconds = 0, type = "application/json" } = {},
) {
  const timestamp = String(Math.floor(Date.now() / 1000) - ageSeconds);
  const signature = `v0=${createHmac("sha256", secret).update(`v0:${timestamp}:${body}`).digest("hex")}`;
  const headers = { "content-type": type, "x-slack-request-timestamp": timestamp, "x-slack-signature": signature };
  return { method: "POST", headers, body };
}
