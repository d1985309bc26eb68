import { pino } from "pino";
import { expect, test } from "vitest";
import { accountsOf } from "../../config/chat-accounts.ts";
import { checkChat } from "../../config/chat-check.ts";
import { ChatConfig } from "../../config/chat-schema.ts";
import type { Incoming } from "./common/types.ts";
import { createReceiver } from "./inbound.ts";

const inChannel = { id: "1", kind: "channel", chatId: "C1", senderId: "U1", text: "hi", mentioned: true } as const;
const direct = { kind: "direct", chatId: "D1" } as const;

/** The session that a message reaches, if any. */
async function destination(config: object, fields: Partial<Incoming>) {
  const chat = ChatConfig.parse(config);
  let reached: string | undefined;
  const message = async (key: string) => ({ messageId: (reached = key) });
  const account = accountsOf(chat.channels, "slack")[0]!;
  const log = pino({ enabled: false });
  await createReceiver({ account, chat, defaultAgent: "main", sessions: () => ({ message }), log })({
    ...inChannel,
    ...fields,
  });
  return reached;
}

const slack = (settings: object) => ({ channels: { slack: { allowFrom: ["U1"], ...settings } } });

test.each<[object, Partial<Incoming>, boolean]>([
  [{}, {}, true],
  [{}, { senderId: "U2" }, false],
  [{ allowFrom: [] }, direct, false],
  [{ allowFrom: undefined, dmPolicy: "open", groupPolicy: "open" }, direct, false],
  [{ allowFrom: ["*"] }, { senderId: "U2" }, true],
  [{ allowFrom: ["user:u1"] }, {}, true],
  [{ allowFrom: undefined, dm: { allowFrom: ["U1"] } }, direct, true],
  [{ dm: { allowFrom: ["U2"] } }, direct, false],
  [{ dmPolicy: "disabled" }, direct, false],
  [{ dm: { enabled: false } }, direct, false],
  [{ dm: { groupEnabled: false } }, { groupDm: true }, false],
  [{ dm: { groupChannels: ["C2"] } }, { groupDm: true }, false],
  [{ direct: { D1: { enabled: false } } }, direct, false],
  [{ groupPolicy: "disabled" }, {}, false],
  [{ groupPolicy: "allowlist" }, {}, false],
  [{ groupPolicy: "allowlist" }, direct, true],
  [{ groupAllowFrom: ["U2"] }, {}, false],
  [{ groupAllowFrom: ["U2"] }, { senderId: "U2" }, false],
  [{ channels: { C1: {} } }, {}, true],
  [{ channels: { C2: {} } }, {}, false],
  [{ channels: { C2: {} }, groupPolicy: "open" }, {}, true],
  [{ channels: { "*": {}, C1: { allow: false } } }, {}, false],
  [{ channels: { "*": {}, "#secret": { allow: false } } }, {}, false],
  [{ channels: { C1: { users: ["U2"] } } }, {}, false],
  [{ channels: { C1: { tools: { deny: ["exec"] } } } }, {}, false],
  [{ channels: { C1: { topics: { 5: { enabled: false } } } } }, { threadId: "5" }, false],
  [{}, { mentioned: false }, true],
  [{ requireMention: true }, { mentioned: false }, false],
  [{ requireMention: true }, { mentioned: false, ...direct }, true],
  [{ channels: { C1: {} } }, { mentioned: false }, false],
  [{ channels: { C1: { requireMention: false } } }, { mentioned: false }, true],
  [{ groupPolicy: "disabled", accounts: { work: {} } }, {}, false],
])("with %j, %j is admitted: %s", async (settings, fields, admitted) => {
  expect((await destination(slack(settings), fields)) !== undefined).toBe(admitted);
});

test.each<[object, boolean]>([
  [{}, true],
  [{ allowFrom: { "*": ["U2"] } }, false],
  [{ allowFrom: { slack: [] } }, false],
  [{ allowFrom: { "*": ["U2"], slack: ["user:U1"] } }, true],
  [{ allowFrom: { telegram: ["5"] } }, true],
  [{ allowFrom: { "*": ["U1"] }, ownerAllowFrom: ["U2"] }, true],
  [{ ownerAllowFrom: ["slack:U1"] }, true],
  [{ ownerAllowFrom: ["slack:U2", "telegram:U1"] }, false],
  [{ ownerAllowFrom: ["discord:5"] }, true],
])("with commands %j, a command is admitted: %s, and other text always", async (commands, admitted) => {
  const config = { ...slack({}), commands };
  expect((await destination(config, { text: "/subagents kill all" })) !== undefined).toBe(admitted);
  expect(await destination(config, {})).toBeDefined();
});

test("a send policy that denies a kind of chat closes it", async () => {
  const session = { sendPolicy: { rules: [{ action: "deny", match: { channel: "slack", chatType: "group" } }] } };
  expect(await destination({ ...slack({}), session }, {})).toBeUndefined();
  expect(await destination({ ...slack({}), session }, direct)).toBe("agent:main:slack:direct:U1");
});

test.each<[Partial<Incoming>, string]>([
  [{ chatId: "C9" }, "agent:service:slack:channel:C9"],
  [{ chatId: "C9", teamId: "T1" }, "agent:team:slack:channel:C9"],
  [{ teamId: "T1" }, "agent:room:slack:channel:C1"],
  [{ threadId: "1.0" }, "agent:room:slack:channel:C1:thread:1.0"],
  [{ threadId: "2.0" }, "agent:thread:slack:channel:C1:thread:2.0"],
  [direct, "agent:person:slack:direct:U1"],
])("the closest binding takes %j", async (fields, key) => {
  const bindings = [
    { agentId: "other", match: { channel: "telegram" } },
    { agentId: "other", match: { channel: "slack", accountId: "work" } },
    { agentId: "Service", channel: "slack", accountId: "*" },
    { agentId: "team", match: { channel: "slack", teamId: "T1" } },
    { agentId: "room", match: { channel: "slack", peer: { kind: "channel", id: "C1" } } },
    { agentId: "thread", match: { channel: "slack", peer: { kind: "channel", id: "C1:thread:2.0" } } },
    { agentId: "person", match: { channel: "slack", peer: { kind: "dm", id: "U1" } } },
  ];
  expect(await destination({ ...slack({}), bindings }, fields)).toBe(key);
});

test.each([
  ["main", {}, "agent:main:slack:direct:U1"],
  ["per-peer", {}, "agent:main:direct:U1"],
  ["per-account-channel-peer", {}, "agent:main:slack:default:direct:U1"],
  ["per-peer", { accounts: { work: {} } }, "agent:main:slack:work:direct:U1"],
])("dmScope %s with %j", async (dmScope, settings, key) => {
  expect(await destination({ ...slack(settings), session: { dmScope } }, direct)).toBe(key);
});

test("the check names what will not work as written", () => {
  const chat = ChatConfig.parse({
    channels: { discord: {}, telegram: { dmPolicy: "pairing", groups: { "-5": { tools: {} } } } },
    bindings: [
      { agentId: "ghost", match: { channel: "discord" } },
      { agentId: "ghost", match: { channel: "telegram" } },
    ],
  });
  const { errors, warnings } = checkChat(chat, ["main"]);
  expect(errors).toEqual(['bindings[1].agentId: there is no agent "ghost". Use one of: main.']);
  expect(warnings.map((warning) => warning.split(/:? /)[0])).toEqual([
    "channels.discord",
    "channels.telegram.allowFrom",
    "channels.telegram.dmPolicy",
    "channels.telegram.groups.-5.tools",
  ]);
});
