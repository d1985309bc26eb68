import type { Delivery } from "@herdcall/protocol";
import type { EndedChild, OpenSession, PendingPost } from "../state/session.ts";
import type { Evolvers } from "./common.ts";

/** Records a post's delivery state on the runs whose results it carries, for `/subagents info` to show. */
function withDelivery(session: OpenSession, runIds: readonly string[], delivery: Delivery): OpenSession {
  if (runIds.length === 0) return session;
  const mark = (child: EndedChild): EndedChild => (runIds.includes(child.spec.runId) ? { ...child, delivery } : child);
  const { ended, archived } = session.children;
  return { ...session, children: { ...session.children, ended: ended.map(mark), archived: archived.map(mark) } };
}

function withPost(session: OpenSession, id: string, change: Partial<PendingPost>): OpenSession {
  return { ...session, outbox: session.outbox.map((post) => (post.id === id ? { ...post, ...change } : post)) };
}

export const outbox: Evolvers<"postQueued" | "postDeferred" | "postDue" | "postSettled"> = {
  postQueued: (session, { post }) =>
    withDelivery({ ...session, outbox: [...session.outbox, { ...post, attempt: 1, sentParts: 0 }] }, post.runIds, {
      state: "pending",
      attempts: 0,
    }),

  postDeferred: (session, { id, until, sentParts, error }) => {
    const post = session.outbox.find((other) => other.id === id);
    if (!post) return session;
    const next = withPost(session, id, { attempt: post.attempt + 1, sentParts, retryAt: until });
    return withDelivery(next, post.runIds, { state: "pending", attempts: post.attempt, error });
  },

  postDue: (session, { id }) => withPost(session, id, { retryAt: undefined }),

  postSettled: (session, { id, refusal }) => {
    const post = session.outbox.find((other) => other.id === id);
    if (!post) return session;
    return withDelivery({ ...session, outbox: session.outbox.filter((other) => other !== post) }, post.runIds, {
      state: refusal === undefined ? "delivered" : "refused",
      attempts: post.attempt,
      error: refusal,
    });
  },
};
