import { addresses, type Effect, errorMessage, PostResult, Route, type SessionKey } from "@herdcall/protocol";
import { z } from "zod";
import { type Cancel, type Channel, POST_TIMEOUT_MS } from "../ports/index.ts";
import type { Router } from "../sessions/router.ts";
import type { HostOptions } from "./api.ts";

const Outgoing = z.object({ route: Route, text: z.string(), idempotencyKey: z.string(), sentParts: z.number() });

type Ports = Pick<HostOptions, "bus" | "channels" | "log">;

/** Makes one try at a post in the session's outbox, and tells the session how it went. */
export async function sendPost(
  ports: Ports,
  router: Router,
  key: SessionKey,
  { id, attempt }: Extract<Effect, { type: "post" }>,
): Promise<void> {
  const { post } = await router.send(key, { type: "claimPost", id, attempt });
  if (!post) return;
  const { route, text, sentParts } = post;
  const outgoing = { route, text, idempotencyKey: id, sentParts };
  const channel = ports.channels.get(route.channel);
  const result = channel ? await deliver(channel, outgoing) : await postElsewhere(ports, outgoing);
  if (result.type !== "sent") {
    const fields = { sessionKey: key, runIds: post.runIds, channel: route.channel, attempt, error: result.error };
    ports.log.warn(fields, result.type === "retry" ? "a post failed; trying again" : "a post was refused");
  }
  await router.send(key, { type: "posted", id, attempt, result });
}

/** Only gateways have a chat service's secrets. */
async function postElsewhere({ bus }: Ports, outgoing: z.infer<typeof Outgoing>): Promise<PostResult> {
  const { channel } = outgoing.route;
  const response = await bus.request(addresses.post(channel), outgoing, POST_TIMEOUT_MS);
  if (response.type === "reply") return PostResult.parse(response.body);
  return { type: "retry", sentParts: outgoing.sentParts, error: `No live node has channels.${channel} configured.` };
}

/** Posts for the nodes that lack one of this node's channels. */
export function servePosts({ bus, channels }: Ports): Cancel[] {
  return [...channels].map(([name, channel]) =>
    bus.serve(addresses.post(name), async (body): Promise<PostResult> => {
      const outgoing = Outgoing.safeParse(body).data;
      return outgoing ? deliver(channel, outgoing) : { type: "refused", error: "The post is malformed." };
    }),
  );
}

async function deliver(channel: Channel, outgoing: z.infer<typeof Outgoing>): Promise<PostResult> {
  try {
    return await channel.send(outgoing);
  } catch (error) {
    return { type: "retry", sentParts: outgoing.sentParts, error: errorMessage(error) };
  }
}
