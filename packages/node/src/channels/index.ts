import { once } from "node:events";
import type { Backend, Channel, Sessions } from "@herdcall/core";
import { HerdcallError, type Route } from "@herdcall/protocol";
import type { HttpApp } from "../http/app.ts";
import type { Logger } from "pino";
import type { Config } from "../config/types.ts";
import { fetchFor } from "../runtime/proxy.ts";
import { commandSenders, senderLists } from "./access.ts";
import { type AccountConfig, accountsOf, DEFAULT_ACCOUNT } from "./accounts.ts";
import { createChannel } from "./channel.ts";
import type { AccessConfig, ChatService } from "./config.ts";
import { Credentials, MissingCredential } from "./credentials.ts";
import { ChatError } from "./errors.ts";
import { createReceiver } from "./inbound.ts";
import type { Bot, BotContext, Sender } from "./types.ts";
import { createWebhook } from "./webhook.ts";

/** How long a start waits for a service to judge a token, and a stop for the listeners to finish. */
const PATIENCE_MS = 5000;

export interface ChannelsOptions {
  readonly config: Pick<Config, "chat" | "env"> & { readonly settings: Pick<Config["settings"], "defaultAgent"> };
  readonly backend: Pick<Backend, "values">;
  readonly log: Logger;
}

export interface Channels {
  /** By the `channel` of a route. */
  readonly senders: Map<string, Channel>;
  /** Starts taking in messages. Comes after `mount`, on a node that serves HTTP. */
  listen(sessions: Pick<Sessions, "message">): void;
  /** Adds the routes on which services call in. They check signatures, and must not need the API's token. */
  mount(app: Pick<HttpApp, "post">): void;
  close(): Promise<void>;
}

type Adapter<Settings extends AccessConfig> = { createBot(account: AccountConfig<Settings>, context: BotContext): Bot };

/** Connects to the configured chat services. A token that a service rejects is a `config` error. */
export async function openChannels({ config, backend: { values }, log }: ChannelsOptions): Promise<Channels> {
  const { chat } = config;
  const credentials = new Credentials(config.env);
  const closing = new AbortController();
  const senders = new Map<string, Channel>();
  const bots: Bot[] = [];
  let sessions: Pick<Sessions, "message"> | undefined;
  let listeners: Promise<void>[] = [];
  let mounted = false;

  function currentSessions(): Pick<Sessions, "message"> {
    if (!sessions) throw new HerdcallError("unavailable", "This node is not taking messages now.");
    return sessions;
  }

  function contextFor(account: AccountConfig): BotContext {
    // Fails now for a variable that is not set, and not at the first message.
    const lists = [...senderLists(account.settings), commandSenders(chat.commands, account.service)];
    for (const entry of lists.flat()) credentials.setting(entry);
    const own = log.child({ channel: account.service, accountId: account.id });
    const { defaultAgent } = config.settings;
    const receive = createReceiver({ account, chat, defaultAgent, sessions: currentSessions, log: own });
    return { credentials, env: config.env, values, receive, log: own };
  }

  /** Any node with a channel may be handed any of its messages, so a node has all of a channel or none. */
  async function open(name: string, connect: () => Promise<(route: Route) => Sender>): Promise<void> {
    try {
      const senderFor = await connect();
      senders.set(name, createChannel({ senderFor, credentials, values, log, signal: closing.signal }));
    } catch (error) {
      if (!(error instanceof MissingCredential)) throw error;
      log.warn(`This node is a worker and not a gateway for ${name}: ${error.message}`);
    }
  }

  async function openService<Settings extends AccessConfig>(
    service: ChatService,
    accounts: readonly AccountConfig<Settings>[],
    load: () => Promise<Adapter<Settings>>,
  ): Promise<void> {
    if (accounts.length === 0) return;
    await open(service, async () => {
      const adapter = await load();
      const byId = new Map(accounts.map((account) => [account.id, adapter.createBot(account, contextFor(account))]));
      await Promise.all(byId.values().map((bot) => verify(service, bot, credentials, log)));
      bots.push(...byId.values());
      return ({ accountId = accounts[0]?.id ?? DEFAULT_ACCOUNT }) =>
        byId.get(accountId) ?? refuseUnknown(`channels.${service}.accounts.${accountId}`);
    });
  }

  async function openWebhooks(): Promise<void> {
    const enabled = Object.entries(chat.channels.webhook ?? {}).filter(([, settings]) => settings.enabled !== false);
    if (enabled.length === 0) return;
    await open("webhook", async () => {
      const byName = new Map(
        enabled.map(([name, settings]) => [name, createWebhook(name, settings, credentials, fetchFor(config.env))]),
      );
      return ({ to }) => byName.get(to) ?? refuseUnknown(`channels.webhook.${to}`);
    });
  }

  await Promise.all([
    openService("slack", accountsOf(chat.channels, "slack"), () => import("./slack/index.ts")),
    openService("telegram", accountsOf(chat.channels, "telegram"), () => import("./telegram/index.ts")),
    openService("matrix", accountsOf(chat.channels, "matrix"), () => import("./matrix/index.ts")),
    openWebhooks(),
  ]);

  return {
    senders,
    listen(given) {
      sessions = given;
      if (!mounted && bots.some((bot) => bot.mount !== undefined)) {
        log.warn(
          'channels.slack has mode "http" and this node serves no HTTP, so it receives no Slack messages. ' +
            'Serve HTTP, as herdcall start does, or use mode "socket".',
        );
      }
      listeners = bots.map(async (bot) => {
        await bot.listen?.(closing.signal).catch((error: unknown) => {
          log.error({ error: credentials.describe(error) }, "A chat service is no longer listened to");
        });
      });
    },
    mount(app) {
      mounted = true;
      for (const bot of bots) bot.mount?.(app);
    },
    async close() {
      closing.abort();
      sessions = undefined;
      await Promise.race([Promise.all(listeners), once(AbortSignal.timeout(PATIENCE_MS), "abort")]);
    },
  };
}

function refuseUnknown(key: string): never {
  throw new ChatError("refused", `The route names ${key}, which the config does not have or has disabled.`);
}

async function verify(service: ChatService, bot: Bot, credentials: Credentials, log: Logger): Promise<void> {
  const timedOut = once(AbortSignal.timeout(PATIENCE_MS), "abort").then(() => Promise.reject(new Error("No answer.")));
  try {
    await Promise.race([bot.verify(), timedOut]);
  } catch (cause) {
    const error = credentials.describe(cause);
    if (cause instanceof ChatError && cause.kind === "credentials") throw new HerdcallError("config", error);
    log.warn({ error }, `Could not check the token for ${service}. Its messages wait until it answers.`);
  }
}
