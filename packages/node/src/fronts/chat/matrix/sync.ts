import { errorMessage } from "@herdcall/protocol";
import { z } from "zod";
import type { AccountConfig } from "../../../config/chat-accounts.ts";
import { groupRules } from "../../../config/chat-rules.ts";
import type { MatrixConfig } from "../../../config/chat-schema.ts";
import { allowsSender } from "../common/access.ts";
import { ChatError } from "../common/errors.ts";
import type { Batch, Source } from "../common/poller.ts";
import type { BotContext, Incoming } from "../common/types.ts";
import type { MatrixClient } from "./client.ts";
import { inviterOf, readEvent, sinceInvited } from "./events.ts";

const LONG_POLL_MS = 20_000;
const PAGE_EVENTS = 50;
const TIMELINE_FILTER = { types: ["m.room.message", "m.room.member", "m.room.encrypted"], limit: PAGE_EVENTS };
const NOTHING = { types: [] };
const SYNC_FILTER = JSON.stringify({
  presence: NOTHING,
  account_data: NOTHING,
  room: { timeline: TIMELINE_FILTER, state: NOTHING, ephemeral: NOTHING, account_data: NOTHING },
});

const events = z.array(z.unknown()).default([]);
const Timeline = z.object({ events, limited: z.boolean().optional(), prev_batch: z.string().optional() });
const Sync = z.object({
  next_batch: z.string(),
  rooms: z
    .object({
      join: z.record(z.string(), z.object({ timeline: Timeline.optional() })).optional(),
      invite: z.record(z.string(), z.object({ invite_state: z.object({ events }).optional() })).optional(),
    })
    .optional(),
});
const Page = z.object({ chunk: events, end: z.string().optional() });
const Members = z.object({ joined: z.record(z.string(), z.unknown()) });
const Aged = z.object({ unsigned: z.object({ age: z.number() }) });
const Encrypted = z.object({ type: z.literal("m.room.encrypted") });

/** A bot's rooms as one stream of messages, with the sync token for a cursor. */
export class MatrixSync implements Source<string> {
  readonly #client: MatrixClient;
  readonly #account: AccountConfig<MatrixConfig>;
  readonly #me: () => Promise<string>;
  readonly #context: BotContext;
  readonly #startedAt = performance.now();

  constructor(
    client: MatrixClient,
    account: AccountConfig<MatrixConfig>,
    me: () => Promise<string>,
    context: BotContext,
  ) {
    this.#client = client;
    this.#account = account;
    this.#me = me;
    this.#context = context;
  }

  async name(): Promise<string> {
    return `matrix/${await this.#me()}`;
  }

  async fetch(since: string | undefined, signal: AbortSignal): Promise<Batch<string>> {
    const query = { filter: SYNC_FILTER, ...(since !== undefined && { since, timeout: String(LONG_POLL_MS) }) };
    const { next_batch, rooms } = Sync.parse(await this.#client.call(["sync"], { query, signal }));
    for (const [roomId, { invite_state }] of Object.entries(rooms?.invite ?? {})) {
      await this.#unlessRefused(roomId, this.#answerInvite(roomId, invite_state?.events ?? [], signal));
    }
    const batches: Incoming[][] = [];
    for (const [roomId, { timeline }] of Object.entries(rooms?.join ?? {})) {
      if (timeline)
        batches.push((await this.#unlessRefused(roomId, this.#read(roomId, timeline, since, signal))) ?? []);
    }
    return { messages: batches.flat(), cursor: next_batch === since ? undefined : next_batch };
  }

  /** Skips a room that refuses the bot, so that the other rooms are still read. */
  async #unlessRefused<Result>(roomId: string, work: Promise<Result>): Promise<Result | undefined> {
    try {
      return await work;
    } catch (error) {
      if (!(error instanceof ChatError) || error.kind !== "refused") throw error;
      this.#context.log.warn({ roomId, error: this.#context.credentials.describe(error) }, "Skipped a room");
      return undefined;
    }
  }

  async #answerInvite(roomId: string, state: readonly unknown[], signal: AbortSignal): Promise<void> {
    const { autoJoin, autoJoinAllowlist = [] } = this.#account.settings;
    const senderId = inviterOf(state, await this.#me()) ?? "";
    const roomAllowed =
      autoJoin !== "allowlist" || autoJoinAllowlist.some((entry) => entry === "*" || entry === roomId);
    if (
      autoJoin === "off" ||
      !roomAllowed ||
      !allowsSender(this.#account, { kind: "channel", chatId: roomId, senderId })
    ) {
      this.#context.log.info({ roomId, senderId }, "Ignored an invitation that the config does not admit");
      return;
    }
    try {
      await this.#client.call(["rooms", roomId, "join"], { method: "POST", body: {}, signal });
    } catch (error) {
      // Joining needs the room's own servers, which may be gone for good, and retrying would block every other room. So
      // give up after an error or a timeout. Retry only after a rate limit, or when our homeserver is unreachable.
      const timedOut = error instanceof DOMException && error.name === "TimeoutError";
      if (!timedOut && (!(error instanceof ChatError) || error.afterMs !== undefined)) throw error;
      throw new ChatError("refused", `Could not join (${errorMessage(error)}). Invite the bot again.`);
    }
  }

  async #read(
    roomId: string,
    timeline: z.infer<typeof Timeline>,
    since: string | undefined,
    signal: AbortSignal,
  ): Promise<Incoming[]> {
    const me = await this.#me();
    const recent =
      since === undefined
        ? timeline.events.filter((event) => this.#cameAfterStart(event))
        : [
            ...(timeline.limited ? await this.#missedEvents(roomId, timeline.prev_batch, since, signal) : []),
            ...timeline.events,
          ];
    if (recent.some((event) => Encrypted.safeParse(event).success)) {
      this.#context.log.warn({ roomId }, "Cannot read an encrypted room. Write to the bot in one without encryption.");
    }
    const messages = sinceInvited(recent, me).flatMap((event) => readEvent(event, roomId, me) ?? []);
    const admissible = messages.some((message) => allowsSender(this.#account, message));
    const direct = admissible && (await this.#isDirect(roomId, signal));
    return direct ? messages.map((message) => ({ ...message, kind: "direct" })) : messages;
  }

  /** The very first sync returns old history, which nobody is waiting to have answered. */
  #cameAfterStart(event: unknown): boolean {
    return (Aged.safeParse(event).data?.unsigned.age ?? Infinity) <= performance.now() - this.#startedAt;
  }

  /** A sync holds only a room's latest events. This fetches those between the cursor and them, oldest first. */
  async #missedEvents(
    roomId: string,
    start: string | undefined,
    since: string,
    signal: AbortSignal,
  ): Promise<unknown[]> {
    const newestFirst: unknown[] = [];
    for (let from = start; from !== undefined;) {
      const query = { dir: "b", from, to: since, limit: String(PAGE_EVENTS), filter: JSON.stringify(TIMELINE_FILTER) };
      const { chunk, end } = Page.parse(await this.#client.call(["rooms", roomId, "messages"], { query, signal }));
      newestFirst.push(...chunk);
      from = end === from ? undefined : end;
    }
    return newestFirst.toReversed();
  }

  /** Matrix has only rooms. One with two members is a direct chat, unless the config lists it as a group. */
  async #isDirect(roomId: string, signal: AbortSignal): Promise<boolean> {
    if (Object.hasOwn(groupRules(this.#account.settings), roomId)) return false;
    const { joined } = Members.parse(await this.#client.call(["rooms", roomId, "joined_members"], { signal }));
    return Object.keys(joined).length === 2;
  }
}
