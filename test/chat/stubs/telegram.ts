import { EventEmitter, once } from "node:events";
import { type Answer, serve } from "./server.ts";

export const TELEGRAM_TOKEN = "4242:telegram-token-0123456789";
export const BOT = { id: 4242, is_bot: true, first_name: "Herd", username: "herd_bot" };

export const telegramError = (code: number, description: string, parameters?: object): Answer => ({
  status: code,
  json: { ok: false, error_code: code, description, parameters },
});

/** The Bot API as far as a polling bot sees it: confirmed updates are forgotten, and a second poller ends the first. */
export async function startTelegram() {
  const changes = new EventEmitter();
  let updates: { update_id: number; message: object }[] = [];
  let nextId = 100;
  let poller: AbortSignal | undefined;
  const stub = {
    sent: [] as any[],
    offsets: [] as (number | undefined)[],
    conflicts: 0,
    /** Answers a `sendMessage` in place of accepting it. */
    onSend: undefined as ((message: any) => Answer | undefined | Promise<Answer | undefined>) | undefined,
    /** A person writes. By default it is user 7, in their direct chat. */
    write(text: string, fields: object = {}) {
      const id = nextId++;
      const message = { message_id: id, date: 1, from: { id: 7, is_bot: false }, chat: { id: 7, type: "private" } };
      updates.push({ update_id: id, message: { ...message, text, ...fields } });
      changes.emit("change");
      return id;
    },
    unconfirmed: () => updates.length,
  };

  async function getUpdates(offset: number | undefined, signal: AbortSignal): Promise<Answer> {
    stub.offsets.push(offset);
    updates = updates.filter(({ update_id }) => update_id >= (offset ?? 0));
    poller = signal;
    changes.emit("change");
    while (updates.length === 0 && poller === signal) await once(changes, "change", { signal });
    if (poller === signal) return { json: { ok: true, result: updates } };
    stub.conflicts += 1;
    return telegramError(409, "Conflict: terminated by other getUpdates request");
  }

  const server = await serve(async ({ url, body, signal }) => {
    const [, bot, method] = url.pathname.split("/");
    if (bot !== `bot${TELEGRAM_TOKEN}`) return telegramError(401, "Unauthorized");
    const args = JSON.parse(body || "{}");
    if (method === "getMe") return { json: { ok: true, result: BOT } };
    if (method === "getUpdates") return getUpdates(args.offset, signal);
    if (args.text.length > 4096) return telegramError(400, "Bad Request: message is too long");
    const answer = await stub.onSend?.(args);
    if (answer) return answer;
    stub.sent.push(args);
    return { json: { ok: true, result: { message_id: nextId++ } } };
  });
  return Object.assign(stub, server, { config: { botToken: TELEGRAM_TOKEN, apiRoot: server.url, allowFrom: [7] } });
}

export const inTopic = (topic: number) => ({
  chat: { id: -1001, type: "supergroup", is_forum: true },
  is_topic_message: true,
  message_thread_id: topic,
  reply_to_message: { message_id: topic, from: BOT, forum_topic_created: { name: "A topic" } },
});
