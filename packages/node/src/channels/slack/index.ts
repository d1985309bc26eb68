import type { Route } from "@herdcall/protocol";
import { WebClient } from "@slack/web-api";
import { type AccountConfig, DEFAULT_ACCOUNT, fallbackVariable } from "../accounts.ts";
import type { SlackConfig } from "../config.ts";
import { renderParts } from "../markup/split.ts";
import { remember } from "../remember.ts";
import type { Bot, BotContext } from "../types.ts";
import { classify, clientOptions } from "./api.ts";
import { slackFormat } from "./format.ts";
import { mountEvents } from "./http.ts";
import { readPayload } from "./payloads.ts";

const rethrowFor = (tokenKey: string) => (error: unknown) => Promise.reject(classify(error, tokenKey));

export function createBot(account: AccountConfig<SlackConfig>, context: BotContext): Bot {
  const { key, settings } = account;
  const { credentials } = context;
  const botTokenKey = `${key}.botToken`;
  const botToken = credentials.required(botTokenKey, settings.botToken, fallbackVariable(account, "SLACK_BOT_TOKEN"));
  const web = new WebClient(botToken, clientOptions(settings.apiUrl, context.env));
  const me = remember(() => web.auth.test().catch(rethrowFor(botTokenKey)));

  async function handle(payload: unknown): Promise<void> {
    const message = readPayload(payload, (await me()).user_id ?? "", settings);
    if (message) await context.receive(message);
  }

  async function send({ to, threadId }: Route, text: string): Promise<void> {
    await web.chat
      .postMessage({
        channel: to.replace(/^(channel|user):/, ""),
        text,
        thread_ts: threadId,
        parse: "none",
        // A preview would have Slack fetch whatever URL a model wrote.
        unfurl_links: false,
        unfurl_media: false,
      })
      .catch(rethrowFor(botTokenKey));
  }

  const bot: Bot = {
    verify: me,
    intervalMs: () => 1000,
    parts: ({ route, text }) => renderParts(text, slackFormat).map((part) => () => send(route, part)),
  };

  if ((settings.mode ?? (settings.signingSecret && !settings.appToken ? "http" : "socket")) === "http") {
    const signingSecretKey = `${key}.signingSecret`;
    const signingSecret = credentials.required(signingSecretKey, settings.signingSecret);
    const suffix = account.id === DEFAULT_ACCOUNT ? "" : `/${encodeURIComponent(account.id)}`;
    const path = settings.webhookPath ?? `/slack/events${suffix}`;
    return { ...bot, mount: (app) => mountEvents(app, { path, signingSecret, signingSecretKey, handle }, context) };
  }

  const appTokenKey = `${key}.appToken`;
  const appToken = credentials.optional(settings.appToken, fallbackVariable(account, "SLACK_APP_TOKEN"));
  if (appToken === undefined) {
    context.log.warn(`${key} has no appToken for Socket Mode, so the bot sends messages and receives none.`);
    return bot;
  }
  return {
    ...bot,
    async verify() {
      const app = new WebClient(appToken, clientOptions(settings.apiUrl, context.env));
      await Promise.all([me(), app.apps.connections.open({}).catch(rethrowFor(appTokenKey))]);
    },
    async listen(signal) {
      const { listenOnSocket } = await import("./socket.ts");
      await listenOnSocket({ appToken, appTokenKey, apiUrl: settings.apiUrl, handle }, context, signal);
    },
  };
}
