import { z } from "zod";
import type { Incoming } from "../common/types.ts";

export interface TelegramIdentity {
  readonly id: number;
  readonly username: string;
}

const User = z.object({ id: z.number(), is_bot: z.boolean().optional(), username: z.string().optional() });

const Message = z.object({
  message_id: z.number(),
  from: User,
  sender_chat: z.unknown().optional(),
  chat: z.object({ id: z.number(), type: z.string() }),
  text: z.string().optional(),
  caption: z.string().optional(),
  message_thread_id: z.number().optional(),
  is_topic_message: z.boolean().optional(),
  reply_to_message: z.object({ from: User.optional(), forum_topic_created: z.unknown().optional() }).optional(),
});

/** Reads an update's message. Absent when it is not a person's text, or is a command for another bot. */
export function readMessage(value: unknown, me: TelegramIdentity): Incoming | undefined {
  const { data: message } = Message.safeParse(value);
  // With `sender_chat`, a channel or an anonymous admin wrote it, and `from` is a placeholder.
  if (!message || message.from.is_bot || message.sender_chat !== undefined) return undefined;
  const written = (message.text ?? message.caption ?? "").trim();
  const unaddressed = written.replace(new RegExp(`^@${me.username}\\b[\\s,:]*`, "i"), "");
  const addressee = /^\/\w+@(\w+)/.exec(unaddressed)?.[1];
  if (addressee !== undefined && addressee.toLowerCase() !== me.username.toLowerCase()) return undefined;

  // Telegram marks every message in a topic as a reply to the topic's creation. That is not a reply to the bot.
  const replied = message.reply_to_message;
  const repliesToBot = replied?.from?.id === me.id && replied.forum_topic_created === undefined;
  return {
    id: String(message.message_id),
    kind: message.chat.type === "private" ? "direct" : "group",
    chatId: String(message.chat.id),
    // An ordinary reply has a `message_thread_id` too, but only a topic's id can be sent to.
    threadId: message.is_topic_message ? message.message_thread_id?.toString() : undefined,
    senderId: String(message.from.id),
    senderHandle: message.from.username,
    text: unaddressed.replace(/^(\/\w+)@\w+/, "$1"),
    mentioned: repliesToBot || new RegExp(`@${me.username}\\b`, "i").test(written),
  };
}
