import { z } from "zod";
import type { Incoming } from "../common/types.ts";

/** Anyone in a room can send an event of any shape, so each is read on its own and may be skipped. */
const TextEvent = z.object({
  type: z.literal("m.room.message"),
  event_id: z.string(),
  sender: z.string(),
  content: z.object({
    // Bots write `m.notice`, and leaving that unanswered is how Matrix avoids loops.
    msgtype: z.enum(["m.text", "m.image", "m.file", "m.audio", "m.video"]),
    body: z.string(),
    filename: z.string().optional(),
    formatted_body: z.string().optional(),
    "m.mentions": z.object({ user_ids: z.array(z.string()).optional() }).optional(),
    "m.relates_to": z
      .object({
        rel_type: z.string().optional(),
        event_id: z.string().optional(),
        "m.in_reply_to": z.unknown().optional(),
      })
      .optional(),
  }),
});

const MemberEvent = z.object({
  type: z.literal("m.room.member"),
  sender: z.string(),
  state_key: z.string(),
  content: z.object({ membership: z.string() }),
  unsigned: z.object({ prev_content: z.object({ membership: z.string() }).optional() }).optional(),
});

function ownMembership(event: unknown, me: string): z.infer<typeof MemberEvent> | undefined {
  const { data } = MemberEvent.safeParse(event);
  return data?.state_key === me ? data : undefined;
}

export function inviterOf(events: readonly unknown[], me: string): string | undefined {
  return events.map((event) => ownMembership(event, me)).findLast((own) => own?.content.membership === "invite")
    ?.sender;
}

/** A newly joined room comes with some of its history. Keeps only the events after the bot's invitation. */
export function sinceInvited(events: readonly unknown[], me: string): readonly unknown[] {
  const own = events.map((event) => ownMembership(event, me));
  const before = (index: number): string | undefined => own[index]?.unsigned?.prev_content?.membership;
  const joined = own.findLastIndex((event, index) => event?.content.membership === "join" && before(index) !== "join");
  if (joined === -1) return events;
  if (before(joined) !== "invite") return events.slice(joined);
  return events.slice(
    own.findLastIndex((event, index) => index < joined && event?.content.membership === "invite") + 1,
  );
}

/** Reads a person's text. Whether its room is a direct chat is for the caller to find out. */
export function readEvent(event: unknown, roomId: string, me: string): Incoming | undefined {
  const { data } = TextEvent.safeParse(event);
  if (!data || data.sender === me) return undefined;
  const { content } = data;
  const relation = content["m.relates_to"];
  if (relation?.rel_type === "m.replace") return undefined;
  // An attachment's body is a caption only when the file has another name.
  if (content.msgtype !== "m.text" && (content.filename ?? content.body) === content.body) return undefined;

  // Older clients open a reply with a quotation of what it answers.
  const quotes = relation?.["m.in_reply_to"] !== undefined && content.body.startsWith("> <");
  const body = quotes ? content.body.replace(/^(>.*\n)+\n?/, "") : content.body;
  const html = content.formatted_body?.split("</mx-reply>").at(-1) ?? "";
  // In the plain body, a mention is just the display name. Only the link in the HTML shows that it is a mention.
  const [, target, label] = /^(?:<p>)?<a href="https:\/\/matrix\.to\/#\/([^"]+)">([^<]+)<\/a>/.exec(html) ?? [];
  const linksToBot = target === me || target === encodeURIComponent(me);
  const address = [me, ...(linksToBot && label ? [label] : [])].find((name) => body.startsWith(name));
  return {
    id: data.event_id,
    kind: "channel",
    chatId: roomId,
    threadId: relation?.rel_type === "m.thread" ? relation.event_id : undefined,
    senderId: data.sender,
    text: address === undefined ? body : body.slice(address.length).replace(/^[\s,:]+/, ""),
    mentioned: linksToBot || content.body.includes(me) || (content["m.mentions"]?.user_ids?.includes(me) ?? false),
  };
}
