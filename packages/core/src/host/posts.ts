import { addresses, type Effect, errorMessage, PostResult, Route, SessionKey, targetOf } from "@herdcall/protocol";
import { z } from "zod";
import type { Router } from "../api/router.ts";
import { type Cancel, type Channel, type Outgoing, POST_TIMEOUT_MS } from "../ports/index.ts";
import { foundNoGateway } from "../session/decide/outbox.ts";
import type { HostOptions } from "./options.ts";

const REPORT_TIMEOUT_MS = 5000;

const PostRequest = z.object({
  route: Route,
  text: z.string(),
  idempotencyKey: z.string(),
  sentParts: z.number(),
  sessionKey: SessionKey.optional(),
});

type Ports = Pick<HostOptions, "bus" | "channels" | "log" | "tenant">;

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
  const outgoing = {
    route,
    text,
    idempotencyKey: id,
    sentParts,
    sessionKey: ports.tenant === undefined ? key : undefined,
  };
  // Older gateways do not say which targets they have, so the last resort is to ask any gateway of the channel.
  const tried = (await sendToTarget(ports, outgoing)) ?? (await ask(ports, addresses.post(route.channel), outgoing));
  let result = tried ?? noGateway(outgoing);
  const missing = foundNoGateway(result);
  // A later attempt is reported too, because it may end a wait that the cluster's status shows.
  if (missing || attempt > 1) result = await report(ports, outgoing, missing ? noGateway(outgoing) : result, missing);
  if (result.type !== "sent") {
    const fields = { sessionKey: key, runIds: post.runIds, channel: route.channel, attempt, error: result.error };
    ports.log.warn(fields, result.type === "retry" ? "a post failed; trying again" : "a post was refused");
  }
  await router.send(key, { type: "posted", id, attempt, result });
}

/** Sends the posts of nodes that lack a webhook or account which this node has. */
export function servePosts(ports: Ports): Cancel[] {
  async function answer(body: unknown): Promise<PostResult> {
    const outgoing = PostRequest.safeParse(body).data;
    if (!outgoing) return { type: "refused", error: "The post is malformed." };
    return (await sendToTarget(ports, outgoing)) ?? noGateway(outgoing);
  }
  return [...ports.channels]
    .flatMap(([name, { targets = [] }]) => [addresses.post(name), ...targets.map((to) => addresses.postVia(name, to))])
    .map((address) => ports.bus.serve(address, answer));
}

/** Sends from this node if it has the route's target, or else from one that does. Absent when there is none. */
function sendToTarget(ports: Ports, outgoing: Outgoing): Promise<PostResult | undefined> {
  const { route } = outgoing;
  const target = targetOf(route);
  const channel = ports.channels.get(route.channel);
  if (channel && (channel.targets?.includes(target) ?? true)) return sendHere(channel, outgoing);
  return ask(ports, addresses.postVia(route.channel, target), outgoing);
}

async function sendHere(channel: Channel, outgoing: Outgoing): Promise<PostResult> {
  try {
    return await channel.send(outgoing);
  } catch (error) {
    return retry(outgoing, errorMessage(error));
  }
}

/** Absent when no node serves the address. */
async function ask({ bus }: Ports, address: string, outgoing: Outgoing): Promise<PostResult | undefined> {
  const response = await bus.request(address, outgoing, POST_TIMEOUT_MS);
  if (response.type === "absent") return undefined;
  if (response.type === "reply") return PostResult.parse(response.body);
  return retry(outgoing, `The gateway for ${outgoing.route.channel} did not answer.`);
}

/** Whoever takes the report tracks how long a target has been missing, and turns a retry into a refusal at the limit. */
async function report({ bus }: Ports, outgoing: Outgoing, result: PostResult, missing: boolean): Promise<PostResult> {
  const { idempotencyKey: id, route } = outgoing;
  const response = await bus.request(addresses.postReport, { id, route, result, missing }, REPORT_TIMEOUT_MS);
  return response.type === "reply" ? PostResult.parse(response.body) : result;
}

function noGateway(outgoing: Outgoing): PostResult {
  const { channel } = outgoing.route;
  const target = targetOf(outgoing.route);
  const section = target === "" ? channel : `${channel}.${channel === "webhook" ? "" : "accounts."}${target}`;
  const error = `No live node has channels.${section} configured.`;
  return { type: "retry", sentParts: outgoing.sentParts, error, noGateway: true };
}

function retry({ sentParts }: Outgoing, error: string): PostResult {
  return { type: "retry", sentParts, error };
}
