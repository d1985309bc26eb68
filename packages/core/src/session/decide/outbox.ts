import type { PeerCommand, Post, PostResult, Replies } from "@herdcall/protocol";
import { backoffMs } from "../../common/backoff.ts";
import { type OpenSession, type PendingPost, sameRoute } from "../state/session.ts";
import type { Draft } from "./draft.ts";

const POST_BACKOFF = { firstMs: 500, maxMs: 30_000 };

type Attempt = { readonly id: string; readonly attempt: number };

/** Only the oldest post of each conversation is ever in flight, which keeps them in order. */
function sendOldest(draft: Draft, { route }: Post): void {
  const oldest = draft.session.outbox.find((post) => sameRoute(post.route, route));
  if (oldest) draft.order({ type: "post", id: oldest.id, attempt: oldest.attempt });
}

export function queuePost(draft: Draft, post: Post): void {
  const behindAnother = draft.session.outbox.some(({ route }) => sameRoute(route, post.route));
  draft.emit({ type: "postQueued", post });
  if (!behindAnother) sendOldest(draft, post);
}

/** Sends each post in flight again, in case the record of its outcome was lost. It keeps its idempotency key. */
export function resendPosts(draft: Draft): void {
  for (const post of draft.session.outbox) {
    const oldest = draft.session.outbox.find(({ route }) => sameRoute(route, post.route));
    if (post === oldest && post.retryAt === undefined) sendOldest(draft, post);
  }
}

function inFlight(session: OpenSession, { id, attempt }: Attempt): PendingPost | undefined {
  return session.outbox.find((post) => post.id === id && post.attempt === attempt);
}

export function claimPost(draft: Draft, command: Attempt): Replies["claimPost"] {
  return { post: inFlight(draft.session, command) };
}

/** Whether a try failed only because it reached no node with the route's webhook or account. */
export function foundNoGateway(result: PostResult): boolean {
  if (result.type === "retry") return result.noGateway === true;
  // A node of release 0.1.0 refuses a target that its own config lacks, and only these words say so.
  return result.type === "refused" && result.error.startsWith("The route names channels.");
}

export function posted(draft: Draft, command: Extract<PeerCommand, { type: "posted" }>): void {
  const post = inFlight(draft.session, command);
  if (!post) return;
  const { id } = command;
  // One node's config is not the cluster's: another node may have the target, or get it in a rolling change.
  const result: PostResult =
    command.result.type === "refused" && foundNoGateway(command.result)
      ? { type: "retry", error: command.result.error, sentParts: 0 }
      : command.result;
  if (result.type === "retry") {
    const waitMs = result.afterMs ?? backoffMs(POST_BACKOFF, post.attempt - 1, draft.env.ids.random());
    const sentParts = Math.max(post.sentParts, result.sentParts);
    draft.emit({ type: "postDeferred", id, until: Math.ceil(draft.env.now + waitMs), sentParts, error: result.error });
    return;
  }
  draft.emit({ type: "postSettled", id, refusal: result.type === "refused" ? result.error : undefined });
  sendOldest(draft, post);
}

export function retryDuePosts(draft: Draft, now: number): void {
  for (const { id, attempt, retryAt } of draft.session.outbox) {
    if (retryAt === undefined || retryAt > now) continue;
    draft.emit({ type: "postDue", id });
    draft.order({ type: "post", id, attempt });
  }
}
