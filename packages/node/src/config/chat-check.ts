import { type AgentId, normalizeAgentId } from "@herdcall/protocol";
import { CHAT_SERVICES } from "../common/channel-names.ts";
import { type AccountConfig, accountsOf } from "./chat-accounts.ts";
import { groupRules, namedGroups, UNSUPPORTED_RULE_KEYS } from "./chat-rules.ts";
import type { ChatConfig, ChatRule } from "./chat-schema.ts";

export interface ChatProblems {
  readonly errors: readonly string[];
  readonly warnings: readonly string[];
}

const KNOWN_CHANNEL_KEYS: ReadonlySet<string> = new Set([...CHAT_SERVICES, "webhook", "defaults"]);

/** What the schema cannot see: agents that do not exist, and settings that will not do what they do in OpenClaw. */
export function checkChat({ channels, bindings, session }: ChatConfig, agentIds: readonly AgentId[]): ChatProblems {
  const accounts = CHAT_SERVICES.flatMap((service): AccountConfig[] => accountsOf(channels, service));
  const served = new Set<string | undefined>(accounts.map(({ service }) => service));

  const agentReferences = [
    ...bindings.flatMap((binding, index) =>
      served.has((binding.match?.channel ?? binding.channel)?.toLowerCase())
        ? [{ key: `bindings[${index}]`, agentId: binding.agentId }]
        : [],
    ),
    ...accounts.flatMap(rulesOf).map(({ key, rule }) => ({ key, agentId: rule.agentId })),
  ];
  const errors = agentReferences
    .filter(({ agentId }) => agentId !== undefined && !agentIds.includes(normalizeAgentId(agentId)))
    .map(({ key, agentId }) => `${key}.agentId: there is no agent "${agentId}". Use one of: ${agentIds.join(", ")}.`);

  const warnings = [
    ...Object.keys(channels)
      .filter((name) => !KNOWN_CHANNEL_KEYS.has(name) && !/^[_$]/.test(name))
      .map((name) => `channels.${name} is ignored: the channels are slack, telegram, matrix and webhook.`),
    ...accounts.flatMap(accountWarnings),
    ...Object.entries(channels.webhook ?? {})
      .filter(([, { secret, enabled }]) => secret === undefined && enabled !== false)
      .map(([name]) => `channels.webhook.${name} has no secret, so its requests are not signed.`),
  ];
  if (session.dmScope === "main" && accounts.length > 0) {
    warnings.push('session.dmScope "main" is ignored: each person who writes to a bot has a session of their own.');
  }
  return { errors, warnings };
}

function rulesOf({ key, settings }: AccountConfig): { key: string; rule: ChatRule }[] {
  return (["groups", "channels", "rooms", "direct"] as const).flatMap((section) =>
    Object.entries(settings[section] ?? {}).flatMap(([chat, rule]) => [
      { key: `${key}.${section}.${chat}`, rule },
      ...Object.entries(rule.topics ?? {}).map(([topic, own]) => ({
        key: `${key}.${section}.${chat}.topics.${topic}`,
        rule: own,
      })),
    ]),
  );
}

function accountWarnings(account: AccountConfig): string[] {
  const { key, settings } = account;
  const warnings: string[] = [];
  if ((settings.allowFrom ?? settings.dm?.allowFrom ?? []).length === 0) {
    warnings.push(`${key}.allowFrom is empty, so nobody can write to this bot. List the ids of the senders to admit.`);
  }
  if ((settings.dmPolicy ?? settings.dm?.policy) === "pairing") {
    warnings.push(`${key}.dmPolicy: there is no pairing. Only the senders in allowFrom are admitted.`);
  }
  if (settings.groupPolicy === "allowlist" && Object.keys(groupRules(settings)).length === 0) {
    warnings.push(`${key}.groupPolicy is "allowlist" and no group is listed, so the bot answers in none.`);
  }
  for (const name of namedGroups(account)) {
    warnings.push(`${key}: "${name}" is not a chat id. Until it is one, only groups listed by id are answered.`);
  }
  for (const { key: ruleKey, rule } of rulesOf(account)) {
    const limit = UNSUPPORTED_RULE_KEYS.find((name) => rule[name] !== undefined);
    if (limit === undefined) continue;
    warnings.push(
      `${ruleKey}.${limit} cannot be enforced per chat, so that chat is closed. Remove it, and bind the chat to an agent with those limits.`,
    );
  }
  if (settings["encryption"] === true) {
    warnings.push(`${key}.encryption is not supported: encrypted rooms are neither read nor written.`);
  }
  if (settings["webhookUrl"] !== undefined) warnings.push(`${key}.webhookUrl is ignored: updates are polled.`);
  return warnings;
}
