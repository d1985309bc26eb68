import { addAbortListener } from "node:events";
import { SocketModeClient } from "@slack/socket-mode";
import { dispatcherFor } from "../../../system/proxy.ts";
import { repeat } from "../common/repeat.ts";
import type { BotContext } from "../common/types.ts";
import { classify, clientOptions, silentLogger } from "./api.ts";

/** A connection that ends sooner counts as a failure, and is reopened with backoff. */
const HEALTHY_CONNECTION_MS = 10_000;

export interface SocketOptions {
  readonly appToken: string;
  readonly appTokenKey: string;
  readonly apiUrl: string | undefined;
  handle(payload: unknown): Promise<void>;
}

interface Envelope {
  readonly body: unknown;
  ack(): Promise<void>;
}

/** Every gateway keeps a connection. Slack gives each event to one, and sends it again if it is not acknowledged. */
export function listenOnSocket(options: SocketOptions, context: BotContext, signal: AbortSignal): Promise<void> {
  async function take(envelope: Envelope): Promise<void> {
    try {
      await options.handle(envelope.body);
      await envelope.ack();
    } catch (error) {
      context.log.warn({ error: context.credentials.describe(error) }, "Left an event for Slack to send again");
    }
  }

  return repeat("Socket Mode", context, signal, async () => {
    const dispatcher = await dispatcherFor(context.env);
    if (signal.aborted) return;
    // The client's own reconnection ends in an unhandled rejection when Slack is unreachable.
    const client = new SocketModeClient({
      appToken: options.appToken,
      autoReconnectEnabled: false,
      logger: silentLogger,
      clientOptions: clientOptions(options.apiUrl, context.env),
      dispatcher,
    });
    client.on("slack_event", (envelope: Envelope) => void take(envelope));
    const closed = new Promise((resolve) => client.once("disconnected", resolve));
    const onAbort = addAbortListener(signal, () => void client.disconnect());
    const openedAt = performance.now();
    try {
      await Promise.race([client.start(), closed]);
      await closed;
    } catch (error) {
      throw classify(error ?? "the connection closed", options.appTokenKey);
    } finally {
      onAbort[Symbol.dispose]();
    }
    if (performance.now() - openedAt < HEALTHY_CONNECTION_MS) throw new Error("Slack closed the connection.");
  });
}
