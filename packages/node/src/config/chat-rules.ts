import type { AccountConfig } from "./chat-accounts.ts";
import type { AccessConfig, ChatRule, ChatService } from "./chat-schema.ts";

/** OpenClaw's per-chat restrictions that Herdcall cannot enforce. The bot does not answer in a chat that has one. */
export const UNSUPPORTED_RULE_KEYS = ["tools", "toolsBySender", "skills"] as const;

const CHAT_ID: Record<ChatService, RegExp> = { slack: /^[CDG][A-Z0-9]+$/, telegram: /^-?\d+$/, matrix: /^!./ };

type Rules = Readonly<Record<string, ChatRule>>;

export function groupRules({ groups, channels, rooms }: AccessConfig): Rules {
  return { ...rooms, ...channels, ...groups };
}

/** Rules keyed by a name, such as `#general`. Messages carry only ids, so these never match. */
export function namedGroups({ service, settings }: AccountConfig): string[] {
  return Object.keys(groupRules(settings)).filter((key) => key !== "*" && !CHAT_ID[service].test(key));
}
