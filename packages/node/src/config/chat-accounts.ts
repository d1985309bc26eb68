import type { AccessConfig, ChannelsConfig, ChatService } from "./chat-schema.ts";

export const DEFAULT_ACCOUNT = "default";

/** One bot on one service, with the service's settings merged under its own. */
export interface AccountConfig<Settings extends AccessConfig = AccessConfig> {
  readonly service: ChatService;
  readonly id: string;
  /** Where it stands in the config, as in `channels.slack.accounts.work`. */
  readonly key: string;
  readonly settings: Settings;
}

/** A token identifies one bot, so a named account never inherits these keys from its service. */
const NOT_INHERITED = { botToken: undefined, appToken: undefined, tokenFile: undefined, accessToken: undefined };

/** The enabled accounts of a service. The first is the one for a route that names none. */
export function accountsOf<Service extends ChatService>(
  channels: ChannelsConfig,
  service: Service,
): AccountConfig<NonNullable<ChannelsConfig[Service]>>[] {
  const section = channels[service];
  if (!section || section.enabled === false) return [];
  const shared = { groupPolicy: channels.defaults?.groupPolicy, ...section };
  const named = Object.entries<AccessConfig>(section.accounts ?? {});
  const accounts = named.map(([id, own]) => ({
    service,
    id,
    key: `channels.${service}.accounts.${id}`,
    settings: {
      ...shared,
      ...(id !== DEFAULT_ACCOUNT && { ...NOT_INHERITED, webhookPath: undefined }),
      ...own,
      dm: { ...shared.dm, ...own.dm },
    } as typeof section,
  }));
  const hasOwnToken = Object.keys(NOT_INHERITED).some((name) => section[name] !== undefined);
  if ((named.length === 0 || hasOwnToken) && !accounts.some(({ id }) => id === DEFAULT_ACCOUNT)) {
    accounts.push({ service, id: DEFAULT_ACCOUNT, key: `channels.${service}`, settings: shared });
  }
  const preferred = section.defaultAccount ?? DEFAULT_ACCOUNT;
  return accounts
    .filter(({ settings }) => settings.enabled !== false)
    .toSorted((a, b) => Number(b.id === preferred) - Number(a.id === preferred));
}

/** Variables such as `SLACK_BOT_TOKEN` apply only to the default account, as in OpenClaw. */
export function fallbackVariable({ id }: AccountConfig, variable: string): string | undefined {
  return id === DEFAULT_ACCOUNT ? variable : undefined;
}
