import { createCipheriv, createDecipheriv, createHmac, randomBytes } from "node:crypto";
import type { SharedValues } from "@herdcall/core";
import type { SessionKey } from "@herdcall/protocol";
import { describeError } from "../../../common/describe-error.ts";
import { type Fetch, fetchFor } from "../../../system/proxy.ts";
import { ChatError, isTransientStatus, retryAfterMs } from "../common/errors.ts";
import type { BotContext } from "../common/types.ts";
import { NO_PREVIEWS } from "./api.ts";
import type { SlackText } from "./format.ts";
import { kindOf, type SlackMessage } from "./payloads.ts";

const SLACK_ORIGINS = ["https://hooks.slack.com", "https://hooks.slack-gov.com"];
/** Slack takes five messages at a response URL, for this long. */
const URL_LIFETIME_MS = 30 * 60_000;
/** After this long, the person may no longer be in the chat, and is not sent its messages. */
const COMMAND_LIFETIME_MS = 7 * 24 * 3_600_000;
const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export interface LastCommand {
  readonly chatId: string;
  readonly userId: string;
  readonly at: number;
  readonly responseUrl?: string;
}

/**
 * The latest slash command of each session in each chat. It is kept in NATS, because any gateway may send the answer.
 * Whoever has a response URL can post as the app, so records are encrypted with a key made from the bot's token.
 */
export class LastCommands {
  readonly #secret: Buffer;
  readonly #origins: readonly string[];
  readonly #values: SharedValues;
  readonly #fetch: Fetch;

  constructor(botToken: string, apiUrl: string | undefined, { values, env }: BotContext) {
    this.#secret = createHmac("sha256", botToken).update("slash commands").digest();
    this.#origins = apiUrl === undefined ? SLACK_ORIGINS : [...SLACK_ORIGINS, new URL(apiUrl).origin];
    this.#values = values;
    this.#fetch = fetchFor(env);
  }

  /** Does nothing for a message that is not a slash command. A response URL on any other host is left out. */
  async save(sessionKey: SessionKey, { command, chatId, senderId }: SlackMessage): Promise<void> {
    if (!command) return;
    const url = URL.parse(command.responseUrl ?? "");
    const responseUrl = url && this.#origins.includes(url.origin) ? url.origin + url.pathname + url.search : undefined;
    const key = this.#keyOf(sessionKey, chatId);
    const record = this.#encrypt({ chatId, userId: senderId, at: Date.now(), responseUrl });
    // If this write loses a race, the winner is a command just as recent, and serves as well.
    await this.#values.set(key, record, (await this.#values.get(key)).revision);
  }

  async find(sessionKey: SessionKey, chatId: string): Promise<LastCommand | undefined> {
    const { value } = await this.#values.get(this.#keyOf(sessionKey, chatId));
    const command = typeof value === "string" ? this.#decrypt(value) : undefined;
    return command && Date.now() - command.at < COMMAND_LIFETIME_MS ? command : undefined;
  }

  /** Posts to the command's response URL. False when it has none, or Slack takes no more messages there. */
  async respond({ chatId, at, responseUrl }: LastCommand, part: SlackText, signal: AbortSignal): Promise<boolean> {
    if (responseUrl === undefined || Date.now() - at >= URL_LIFETIME_MS) return false;
    // A command in a direct chat acts on the person's own session, which the other person there must not see.
    const visibility = kindOf(chatId) === "direct" ? "ephemeral" : "in_channel";
    const response = await this.#fetch(responseUrl, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ ...part, response_type: visibility, ...NO_PREVIEWS }),
      redirect: "manual",
      signal,
    }).catch((error: unknown) => {
      throw new ChatError(
        "transient",
        `Slack is unreachable: ${describeError(error).replaceAll(responseUrl, "[secret]")}`,
      );
    });
    await response.body?.cancel();
    if (!isTransientStatus(response.status)) return response.ok;
    throw new ChatError("transient", `Slack's response URL answered HTTP ${response.status}.`, retryAfterMs(response));
  }

  /** The key depends on the token, so a new token finds no records, where it would find ones that it cannot read. */
  #keyOf(sessionKey: SessionKey, chatId: string): string {
    return `command.${createHmac("sha256", this.#secret).update(`${chatId}\n${sessionKey}`).digest("hex").slice(0, 32)}`;
  }

  #encrypt(command: LastCommand): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.#secret, nonce);
    const body = [cipher.update(JSON.stringify(command)), cipher.final()];
    return Buffer.concat([nonce, ...body, cipher.getAuthTag()]).toString("base64");
  }

  #decrypt(record: string): LastCommand {
    const bytes = Buffer.from(record, "base64");
    const decipher = createDecipheriv(CIPHER, this.#secret, bytes.subarray(0, NONCE_BYTES));
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    const body = [decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()];
    return JSON.parse(Buffer.concat(body).toString()) as LastCommand;
  }
}
