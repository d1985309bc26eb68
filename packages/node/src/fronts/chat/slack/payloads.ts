import { parseSlash } from "@herdcall/core";
import { z } from "zod";
import type { SlackConfig } from "../../../config/chat-schema.ts";
import type { Incoming } from "../common/types.ts";

const MessageEvent = z.object({
  team_id: z.string().optional(),
  event: z.object({
    type: z.enum(["message", "app_mention"]),
    // Other subtypes are edits, joins and the like.
    subtype: z.enum(["file_share", "thread_broadcast"]).optional(),
    bot_id: z.string().nullish(),
    user: z.string(),
    user_profile: z.object({ name: z.string().optional() }).nullish(),
    channel: z.string(),
    channel_type: z.string().optional(),
    text: z.string(),
    ts: z.string(),
    thread_ts: z.string().optional(),
    parent_user_id: z.string().optional(),
  }),
});

const SlashCommand = z.object({
  command: z.string(),
  text: z.string().default(""),
  team_id: z.string().optional(),
  user_id: z.string(),
  user_name: z.string().optional(),
  channel_id: z.string(),
  channel_name: z.string().optional(),
  trigger_id: z.string(),
  response_url: z.string().optional(),
});

export interface SlackIdentity {
  readonly id: string;
  readonly name: string;
}

export interface SlackMessage extends Incoming {
  /** Only a slash command has this. */
  readonly command?: { readonly responseUrl: string | undefined };
}

/** Reads an event or a slash command, which look the same over HTTP and Socket Mode. */
export function readPayload(payload: unknown, me: SlackIdentity, settings: SlackConfig): SlackMessage | undefined {
  const event = MessageEvent.safeParse(payload);
  if (event.success) return readEvent(event.data, me, settings);
  const command = SlashCommand.safeParse(payload);
  return command.success && settings.slashCommand?.enabled !== false ? readCommand(command.data) : undefined;
}

function readEvent(
  { team_id, event }: z.infer<typeof MessageEvent>,
  me: SlackIdentity,
  { replyToMode, dm }: SlackConfig,
): Incoming | undefined {
  if (event.bot_id || event.user === me.id || event.user === "USLACKBOT") return undefined;
  // An `app_mention` does not say whether it is from a group DM. Slack also sends a `message` for it, which does.
  const limitsGroupDms = dm?.groupEnabled === false || dm?.groupChannels !== undefined;
  if (event.type === "app_mention" && limitsGroupDms) return undefined;

  const kind = kindOf(event.channel);
  const mention = `<@${me.id}(\\|[^>]*)?>`;
  const text = unescape(event.text.replace(new RegExp(`^\\s*${mention}[\\s,:]*`), ""));
  const opensThread = kind !== "direct" && (replyToMode === "all" || replyToMode === "first");
  return {
    // A mention comes as two events with one `ts`.
    id: event.ts,
    kind,
    groupDm: event.channel_type === "mpim",
    chatId: event.channel,
    threadId: event.thread_ts ?? (opensThread ? event.ts : undefined),
    teamId: team_id,
    senderId: event.user,
    senderHandle: event.user_profile?.name,
    text: pastedCommand(text, me) ?? text,
    mentioned: new RegExp(mention).test(event.text) || event.parent_user_id === me.id,
  };
}

/** A command that was copied from the bot's message may keep its code marks, and name the bot in plain text. */
function pastedCommand(text: string, { name }: SlackIdentity): string | undefined {
  const unmarked = text.trim().replace(/^`([^`]+)`/, "$1");
  const command = unmarked.startsWith(`@${name} `) ? unmarked.slice(name.length + 2) : unmarked;
  return parseSlash(command) && command;
}

function readCommand(payload: z.infer<typeof SlashCommand>): SlackMessage {
  const text = unescape(payload.text);
  return {
    id: payload.trigger_id,
    kind: kindOf(payload.channel_id),
    groupDm: payload.channel_name?.startsWith("mpdm-") ?? false,
    chatId: payload.channel_id,
    teamId: payload.team_id,
    senderId: payload.user_id,
    senderHandle: payload.user_name,
    // Any other command is the app's own name, as in `/herdcall /subagents list`.
    text: parseSlash(payload.command) ? `${payload.command} ${text}` : text,
    mentioned: true,
    command: { responseUrl: payload.response_url },
  };
}

/** Goes by the channel id, the one field that every payload has, so that events and commands reach the same session. */
export function kindOf(channelId: string): Incoming["kind"] {
  return channelId.startsWith("D") ? "direct" : "channel";
}

/** Whether a link's label is just its address, as when Slack turns a typed `example.com` into a link. */
function labelIsAddress(label: string, url: string): boolean {
  return label === url || label === url.replace(/^\w+:(?:\/\/)?/, "");
}

function unescape(text: string): string {
  return text
    .replaceAll(/<((?:https?|mailto):[^<>|]*)(?:\|([^<>]*))?>/g, (_, url: string, label?: string) =>
      label === undefined || labelIsAddress(label, url) ? (label ?? url) : `${label} (${url})`,
    )
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">")
    .replaceAll("&amp;", "&");
}
