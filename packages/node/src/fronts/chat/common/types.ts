import type { Outgoing, SharedValues } from "@herdcall/core";
import type { Route, SessionKey } from "@herdcall/protocol";
import type { Logger } from "pino";
import type { Env } from "../../../system/env.ts";
import type { HttpApp } from "../../http/common/app.ts";
import type { Credentials } from "./credentials.ts";

/** A person's message, in the terms that all services share. */
export interface Incoming {
  /** Unique within the chat, and the same each time that the service delivers the message. */
  readonly id: string;
  readonly kind: "direct" | "group" | "channel";
  /** A Slack direct message among several people. */
  readonly groupDm?: boolean;
  readonly chatId: string;
  readonly threadId?: string;
  readonly teamId?: string;
  readonly senderId: string;
  /** A Telegram or Slack username. Its owner can change it. */
  readonly senderHandle?: string;
  /** Without a leading mention of the bot. */
  readonly text: string;
  /** It mentions the bot, or replies to it. */
  readonly mentioned: boolean;
}

/**
 * Resolves once the message is stored or ignored. Rejects when the service should deliver it again.
 * `onAdmitted` runs when the message has passed the access rules, before its session sees it.
 */
export type Receive = (message: Incoming, onAdmitted?: (key: SessionKey) => Promise<void>) => Promise<void>;

/** Sends one part of a message in one request. It rejects with a `ChatError`. */
export type SendPart = (signal: AbortSignal) => Promise<void>;

export interface Sender {
  /** The least time between two messages to a chat, after the first few. */
  intervalMs(route: Route): number;
  /** How a person must type a command such as `/approve` in this chat, for it to reach the bot. */
  typed?(command: string, route: Route): Promise<string>;
  /** The same text must always give the same parts: another node may send the rest. */
  parts(outgoing: Outgoing): SendPart[];
}

/** One bot's connection to its service. */
export interface Bot extends Sender {
  /** Tries the credentials. Rejects with a `ChatError`. */
  verify(): Promise<unknown>;
  /** Takes in messages until the signal aborts. */
  listen?(signal: AbortSignal): Promise<void>;
  mount?(app: Pick<HttpApp, "post">): void;
}

export interface BotContext {
  readonly credentials: Credentials;
  /** For the proxy variables. */
  readonly env: Env;
  readonly receive: Receive;
  readonly values: SharedValues;
  readonly log: Logger;
}
