import { setTimeout as sleep } from "node:timers/promises";
import type { Channel, Outgoing, SharedValues } from "@herdcall/core";
import { type PostResult, targetOf } from "@herdcall/protocol";
import type { Logger } from "pino";
import { refusals } from "../../../common/refusals.ts";
import type { Credentials } from "./credentials.ts";
import { ChatError } from "./errors.ts";
import { Pacer } from "./pacer.ts";
import type { Sender } from "./types.ts";

export const REQUEST_TIMEOUT_MS = 30_000;
/**
 * After this long, a try sends no further part of a long message. It returns, so that the session records how many
 * parts were sent. A crash can therefore repeat only the parts of these few seconds.
 */
const MAX_TRY_MS = 10_000;

export interface ChannelOptions {
  /** By the name that `targetOf` gives. */
  readonly senders: ReadonlyMap<string, Sender>;
  readonly credentials: Credentials;
  readonly values: SharedValues;
  readonly log: Logger;
  readonly signal: AbortSignal;
}

/**
 * An approval request ends by showing the two commands that answer it, as inline code. This rewrites them as the chat
 * needs them typed. The arguments above them hold no backtick, so they are never changed.
 */
async function withTypedHint({ text, route }: Outgoing, sender: Sender): Promise<string> {
  let hinted = text;
  for (const command of ["/approve", "/deny"]) {
    const hint = `\`${command} `;
    if (!sender.typed || !text.includes(hint)) continue;
    const typed = await sender.typed(command, route);
    hinted = hinted.replaceAll(hint, () => `\`${typed} `);
  }
  return hinted;
}

/**
 * What sending has in common on every service: it sends a message's parts in order, keeps within rate limits, and turns
 * errors into results.
 */
export function createChannel(options: ChannelOptions): Channel {
  const { senders, credentials, values, log, signal } = options;
  const pacers = new Map<Sender, Pacer>();

  async function sendParts(outgoing: Outgoing, progress: { sentParts: number }): Promise<void> {
    const { route } = outgoing;
    const sender = senders.get(targetOf(route));
    if (!sender) throw new ChatError("transient", "This node lacks the route's webhook or account.");
    const pacer = pacers.get(sender) ?? new Pacer();
    pacers.set(sender, pacer);
    const intervalMs = sender.intervalMs(route);
    const parts = sender.parts({ ...outgoing, text: await withTypedHint(outgoing, sender) }).slice(progress.sentParts);
    const deadline = performance.now() + MAX_TRY_MS;
    for (const send of parts) {
      const { waitMs, booked } = pacer.book(route.to, intervalMs, deadline - performance.now());
      if (!booked) throw new ChatError("transient", `Keeping within the rate limit of ${route.channel}.`, waitMs);
      if (waitMs > 0) await sleep(waitMs, undefined, { signal });
      signal.throwIfAborted();
      try {
        await send(AbortSignal.timeout(REQUEST_TIMEOUT_MS));
      } catch (error) {
        if (error instanceof ChatError && error.afterMs) pacer.pause(route.to, intervalMs, error.afterMs);
        throw error;
      }
      progress.sentParts += 1;
    }
  }

  return {
    targets: [...senders.keys()],
    async send(outgoing): Promise<PostResult> {
      const { route, idempotencyKey } = outgoing;
      const progress = { sentParts: outgoing.sentParts };
      try {
        await sendParts(outgoing, progress);
        return { type: "sent" };
      } catch (cause) {
        const error = credentials.describe(cause);
        const { kind, afterMs } = cause instanceof ChatError ? cause : new ChatError("transient", error);
        if (kind !== "refused") {
          // A revoked token is retried too: the message goes out once the token is replaced.
          log[kind === "credentials" ? "error" : "debug"](
            { route, error },
            "A message was not sent, and will be tried again",
          );
          return { type: "retry", error, ...progress, ...(afterMs !== undefined && { afterMs }) };
        }
        log.warn({ route, error }, "A message was refused for good");
        await refusals.record(values, { id: idempotencyKey, at: Date.now(), route, error }).catch((err: unknown) => {
          log.warn({ err }, "The refusal will not show in the cluster's status");
        });
        return { type: "refused", error };
      }
    },
  };
}
