import { hash } from "node:crypto";
import { parseSlash, type Sessions } from "@herdcall/core";
import { type AgentId, HerdcallError, type Route } from "@herdcall/protocol";
import type { Logger } from "pino";
import { createSerializer } from "../../common/serializer.ts";
import type { AccountConfig } from "../../config/chat-accounts.ts";
import type { ChatConfig } from "../../config/chat-schema.ts";
import { commandDeniedBy, deniedBy, needsMention } from "./common/access.ts";
import type { Incoming, Receive } from "./common/types.ts";
import { boundAgent, isSilenced, sessionKeyFor } from "./routing.ts";

export interface InboundOptions {
  readonly account: AccountConfig;
  readonly chat: ChatConfig;
  readonly defaultAgent: AgentId;
  /** Throws `unavailable` while the node is not listening. */
  sessions(): Pick<Sessions, "message">;
  readonly log: Logger;
}

/** As in `ada (telegram:7)`. The id is written as the allow-lists take it. */
function nameOf({ service }: AccountConfig, { senderId, senderHandle }: Incoming): string {
  return senderHandle ? `${senderHandle} (${service}:${senderId})` : `${service}:${senderId}`;
}

/** Checks each of an account's messages against the access rules, and hands those that pass to their sessions. */
export function createReceiver(options: InboundOptions): Receive {
  const { account, chat, defaultAgent, log } = options;
  // The messages of a session must arrive in the order that they came.
  const inOrder = createSerializer();

  return async (message, onAdmitted) => {
    const { chatId, threadId, senderId } = message;
    const text = message.text.trim();
    if (text === "") return;
    const agentId = boundAgent(chat.bindings, account, message) ?? defaultAgent;
    const key = sessionKeyFor(agentId, account, message, chat.session);
    const silenced = isSilenced(chat.session, key, account.service, message);
    const isCommand = parseSlash(text) !== undefined;
    const setting =
      deniedBy(account, message) ??
      (silenced ? "session.sendPolicy" : undefined) ??
      (isCommand ? commandDeniedBy(chat.commands, account.service, message) : undefined);
    if (setting !== undefined) {
      // Operators find the ids to allow in this log. Group messages that are not for the bot would flood it.
      const level = message.kind === "direct" || message.mentioned ? "info" : "debug";
      log[level]({ senderId, chatId, setting }, "Ignored a message that the config does not admit");
      return;
    }
    // A command needs no mention: a stop must always get through.
    if (needsMention(account.settings, message) && !message.mentioned && !isCommand) return;

    const route: Route = { channel: account.service, accountId: account.id, to: chatId, ...(threadId && { threadId }) };
    const id = `${account.service}-${hash("sha256", `${account.id}\n${chatId}\n${message.id}`).slice(0, 32)}`;
    try {
      await inOrder(key, async () => {
        await onAdmitted?.(key);
        await options.sessions().message(key, text, { id, route, from: nameOf(account, message) });
      });
    } catch (error) {
      if (!(error instanceof HerdcallError) || error.retryable) throw error;
      // The session has this id already, with other text: the service delivered the message again after an edit.
      if (error.code === "conflict") return;
      log.error({ sessionKey: key, error: error.message }, "Dropped a message that its session will never accept");
    }
  };
}
