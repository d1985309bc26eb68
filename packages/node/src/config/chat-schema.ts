import { z } from "zod";
import type { CHAT_SERVICES } from "../common/channel-names.ts";
import { secret, secretOf } from "./secret.ts";

export type ChatService = (typeof CHAT_SERVICES)[number];

const id = z.union([z.string(), z.number().transform(String)]);
/** Sender ids are read only when used, like secrets, so a node that serves no chat need not have their variables. */
const senders = z.array(z.union([z.number().transform((value) => secretOf(String(value))), secret]));
const httpUrl = z.url({ protocol: /^https?$/, error: "must be an http or https URL" });
const dmPolicy = z.enum(["pairing", "allowlist", "open", "disabled"]);
const groupPolicy = z.enum(["allowlist", "open", "disabled"]);

const ruleShape = {
  enabled: z.boolean().optional(),
  allow: z.boolean().optional(),
  requireMention: z.boolean().optional(),
  allowFrom: senders.optional(),
  users: senders.optional(),
  groupPolicy: groupPolicy.optional(),
  dmPolicy: dmPolicy.optional(),
  agentId: z.string().optional(),
};

/** What is allowed in one chat, or in one topic of it. */
const ChatRule = z.looseObject({ ...ruleShape, topics: z.record(z.string(), z.looseObject(ruleShape)).optional() });
export type ChatRule = z.infer<typeof ChatRule>;
const rules = z.record(z.string(), ChatRule).optional();

const AccessConfig = z.looseObject({
  enabled: z.boolean().optional(),
  allowFrom: senders.optional().describe('Ids of the senders to admit, or "*". Empty admits nobody.'),
  dmPolicy: dmPolicy.optional(),
  dm: z
    .looseObject({
      enabled: z.boolean().optional(),
      policy: dmPolicy.optional(),
      allowFrom: senders.optional(),
      groupEnabled: z.boolean().optional(),
      groupChannels: z.array(id).optional(),
    })
    .optional(),
  direct: rules,
  groupPolicy: groupPolicy.optional(),
  groupAllowFrom: senders.optional(),
  requireMention: z.boolean().optional(),
  groups: rules,
  channels: rules,
  rooms: rules,
});
export type AccessConfig = z.infer<typeof AccessConfig>;

const SlackConfig = AccessConfig.extend({
  mode: z.enum(["socket", "http"]).optional(),
  botToken: secret.optional(),
  appToken: secret.optional(),
  signingSecret: secret.optional(),
  webhookPath: z
    .string()
    .regex(/^(?!\/v1(\/|$))(\/[\w.-]+)+$/, "must be a path outside /v1, such as /slack/events")
    .optional(),
  replyToMode: z.string().optional(),
  slashCommand: z.looseObject({ enabled: z.boolean().optional() }).optional(),
  apiUrl: httpUrl.optional(),
});
export type SlackConfig = z.infer<typeof SlackConfig>;

const TelegramConfig = AccessConfig.extend({
  botToken: secret.optional(),
  tokenFile: secret.optional(),
  apiRoot: httpUrl.optional(),
});
export type TelegramConfig = z.infer<typeof TelegramConfig>;

const MatrixConfig = AccessConfig.extend({
  homeserver: secret.optional(),
  accessToken: secret.optional(),
  autoJoin: z.enum(["always", "allowlist", "off"]).optional(),
  autoJoinAllowlist: z.array(z.string()).optional(),
});
export type MatrixConfig = z.infer<typeof MatrixConfig>;

const WebhookConfig = z.looseObject({ enabled: z.boolean().optional(), url: secret, secret: secret.optional() });
export type WebhookConfig = z.infer<typeof WebhookConfig>;

function accountsShape<Account extends z.ZodType>(account: Account) {
  return { accounts: z.record(z.string(), account).optional(), defaultAccount: z.string().optional() };
}

export const ChannelsConfig = z.looseObject({
  defaults: z.looseObject({ groupPolicy: groupPolicy.optional() }).optional(),
  slack: SlackConfig.extend(accountsShape(SlackConfig)).optional(),
  telegram: TelegramConfig.extend(accountsShape(TelegramConfig)).optional(),
  matrix: MatrixConfig.extend(accountsShape(MatrixConfig)).optional(),
  webhook: z.record(z.string(), WebhookConfig).optional(),
});
export type ChannelsConfig = z.infer<typeof ChannelsConfig>;

const matchShape = {
  channel: z.string().optional(),
  accountId: id.optional(),
  teamId: z.string().optional(),
  peer: z.looseObject({ kind: z.string().optional(), id }).optional(),
};

/** The conditions go under `match`. Some configs write them beside `agentId`, which means the same. */
const Binding = z.looseObject({ agentId: z.string(), match: z.looseObject(matchShape).optional(), ...matchShape });
export type Binding = z.infer<typeof Binding>;

const BindingsConfig = z.array(Binding);

const sendAction = z.enum(["allow", "deny"]);

export const SessionConfig = z.looseObject({
  dmScope: z.enum(["main", "per-peer", "per-channel-peer", "per-account-channel-peer"]).optional(),
  sendPolicy: z
    .looseObject({
      default: sendAction.optional(),
      rules: z
        .array(
          z.looseObject({
            action: sendAction,
            match: z
              .looseObject({
                channel: z.string().optional(),
                chatType: z.string().optional(),
                keyPrefix: z.string().optional(),
                rawKeyPrefix: z.string().optional(),
              })
              .optional(),
          }),
        )
        .optional(),
    })
    .optional(),
});
export type SessionConfig = z.infer<typeof SessionConfig>;

export const CommandsConfig = z.looseObject({
  allowFrom: z.record(z.string(), senders).optional().describe('Who may use slash commands, by service or under "*"'),
  ownerAllowFrom: senders.optional().describe("Who may use them where allowFrom has no list, as in slack:U0123ABCD"),
});
export type CommandsConfig = z.infer<typeof CommandsConfig>;

/** The top-level keys that concern chat. */
export const ChatConfig = z.object({
  channels: ChannelsConfig.default({}),
  bindings: BindingsConfig.default([]),
  session: SessionConfig.default({}),
  commands: CommandsConfig.default({}),
});
export type ChatConfig = z.infer<typeof ChatConfig>;
