import type { AccountConfig } from "../../../config/chat-accounts.ts";
import { groupRules, namedGroups, UNSUPPORTED_RULE_KEYS } from "../../../config/chat-rules.ts";
import type { AccessConfig, ChatRule, ChatService, CommandsConfig } from "../../../config/chat-schema.ts";
import type { Secret } from "../../../config/types.ts";
import type { Incoming } from "./types.ts";

type Source = Pick<Incoming, "kind" | "chatId" | "threadId" | "senderId" | "senderHandle" | "groupDm">;

/** Every list of senders that the account has, at any level. */
export function senderLists(settings: AccessConfig): Secret[][] {
  const rules = [...Object.values(groupRules(settings)), ...Object.values(settings.direct ?? {})];
  return [
    settings.allowFrom,
    settings.dm?.allowFrom,
    settings.groupAllowFrom,
    ...rules
      .flatMap((rule) => [rule, ...Object.values(rule.topics ?? {})])
      .flatMap(({ allowFrom, users }) => [allowFrom, users]),
  ].filter((list) => list !== undefined);
}

/** The rule for a message. A topic's settings override its chat's, which override those under `*`. */
export function ruleFor(settings: AccessConfig, { kind, chatId, threadId }: Source): ChatRule {
  const rules = kind === "direct" ? (settings.direct ?? {}) : groupRules(settings);
  const chat = { ...rules["*"], ...rules[chatId] };
  return threadId === undefined ? chat : { ...chat, ...chat.topics?.["*"], ...chat.topics?.[threadId] };
}

function includesSender(service: ChatService, list: readonly Secret[], { senderId, senderHandle }: Source): boolean {
  return list.some((entry) => {
    const name = entry
      .reveal()
      .trim()
      .replace(/^(slack|telegram|tg|matrix|user):/i, "");
    if (name === "*" || name === senderId) return true;
    // Matrix ids are case-sensitive. Slack ids and Telegram usernames are not.
    if (service === "slack") return name.toUpperCase() === senderId;
    return senderHandle !== undefined && name.replace(/^@/, "").toLowerCase() === senderHandle.toLowerCase();
  });
}

export function allowsSender({ service, settings }: AccountConfig, source: Source): boolean {
  return includesSender(service, settings.allowFrom ?? settings.dm?.allowFrom ?? [], source);
}

/** The list of who may use slash commands on a service. It can still hold entries for other services. */
export function commandSenders({ allowFrom, ownerAllowFrom = [] }: CommandsConfig, service: ChatService): Secret[] {
  return allowFrom?.[service] ?? allowFrom?.["*"] ?? ownerAllowFrom;
}

/**
 * The config key that forbids this sender's slash commands, if any. `ownerAllowFrom` restricts a service only when it
 * lists somebody on that service.
 */
export function commandDeniedBy(commands: CommandsConfig, service: ChatService, source: Source): string | undefined {
  const prefixes = ["user", service, ...(service === "telegram" ? ["tg"] : [])];
  const own = commandSenders(commands, service).filter((entry) =>
    prefixes.includes(/^\s*([a-z]+):/i.exec(entry.reveal())?.[1]?.toLowerCase() ?? service),
  );
  if (includesSender(service, own, source)) return undefined;
  if (commands.allowFrom?.[service] ?? commands.allowFrom?.["*"]) return "commands.allowFrom";
  return own.length > 0 ? "commands.ownerAllowFrom" : undefined;
}

function groupIsListed(account: AccountConfig, chatId: string): boolean {
  const { groupPolicy } = account.settings;
  const rules = groupRules(account.settings);
  if (Object.hasOwn(rules, chatId)) return true;
  // A rule keyed by name may be meant to restrict this chat, and names cannot be matched. So stay out.
  if (namedGroups(account).length > 0) return false;
  if (Object.hasOwn(rules, "*")) return true;
  if (Object.keys(rules).length === 0) return groupPolicy !== "allowlist";
  // OpenClaw reads Telegram's `groups` as an allow list under every policy.
  return groupPolicy === "open" && account.service !== "telegram";
}

/** The config key that forbids this message, if any. The sender must be in `allowFrom`; other keys only restrict. */
export function deniedBy(account: AccountConfig, source: Source): string | undefined {
  const { service, settings } = account;
  const { dm } = settings;
  const excludesSender = (list: readonly Secret[] | undefined): boolean =>
    list !== undefined && !includesSender(service, list, source);

  if (!allowsSender(account, source)) return "allowFrom";
  if (source.kind === "direct" || source.groupDm) {
    if (dm?.enabled === false || dm?.policy === "disabled" || settings.dmPolicy === "disabled") return "dmPolicy";
    if (excludesSender(dm?.allowFrom)) return "dm.allowFrom";
  }
  if (source.groupDm && dm?.groupEnabled === false) return "dm.groupEnabled";
  if (source.groupDm && dm?.groupChannels?.includes(source.chatId) === false) return "dm.groupChannels";
  if (source.kind !== "direct") {
    if (settings.groupPolicy === "disabled" || !groupIsListed(account, source.chatId)) return "groupPolicy";
    if (excludesSender(settings.groupAllowFrom)) return "groupAllowFrom";
  }

  const rule = ruleFor(settings, source);
  const closed =
    rule.enabled === false ||
    rule.allow === false ||
    (source.kind === "direct" ? rule.dmPolicy : rule.groupPolicy) === "disabled" ||
    UNSUPPORTED_RULE_KEYS.some((key) => rule[key] !== undefined) ||
    excludesSender(rule.allowFrom) ||
    excludesSender(rule.users);
  if (!closed) return undefined;
  return source.kind === "direct" ? "direct" : "groups";
}

/** A config that sets up groups gets OpenClaw's default, which is to answer there only when mentioned. */
export function needsMention(settings: AccessConfig, source: Source): boolean {
  if (source.kind === "direct") return false;
  const setsUpGroups = settings.groupPolicy !== undefined || Object.keys(groupRules(settings)).length > 0;
  return ruleFor(settings, source).requireMention ?? settings.requireMention ?? setsUpGroups;
}
