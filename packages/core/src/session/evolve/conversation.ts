import { type Input, LIMITS, type Message, textOf, toolCallsOf, type Usage } from "@herdcall/protocol";
import { addModelUsage, tokensOf } from "../../usage.ts";
import { estimateTokens } from "../estimate.ts";
import { inboxOf, withInput } from "../inbox.ts";
import type { OpenSession } from "../state.ts";
import { type Evolvers, keepLast, withRun, withWork } from "./common.ts";

function withMessages(session: OpenSession, messages: readonly Message[], reportedTokens = 0): OpenSession {
  const contextTokens = Math.max(session.contextTokens + estimateTokens(messages), reportedTokens);
  return { ...session, context: session.context.concat(messages), contextTokens };
}

function withSpending(session: OpenSession, model: string, usage: Usage): OpenSession {
  if (tokensOf(usage) === 0 && !usage.costUsd) return session;
  return session.run
    ? withRun(session, (run) => ({ byModel: addModelUsage(run.byModel, model, usage) }))
    : withWork(session, (work) => ({ byModel: addModelUsage(work.byModel, model, usage) }));
}

export function messageIdsOf(inputs: readonly Input[]): string[] {
  return inputs.filter((input) => input.wakes && input.message.kind !== "announce").map((input) => input.id);
}

export const conversation: Evolvers<"received" | "drained" | "silenced" | "messageAdded" | "spent" | "compacted"> = {
  received: (session, { input }) => {
    const next = { ...session, inbox: withInput(session.inbox, input) };
    return input.message.kind === "message" ? withRun(next, (run) => ({ heard: [...run.heard, input.id] })) : next;
  },

  drained: (session, { ids }) => {
    const wanted = new Set(ids);
    const taken = session.inbox.inputs.filter((input) => wanted.has(input.id));
    const waking = taken.filter((input) => input.wakes);
    const inbox = inboxOf(session.inbox.inputs.filter((input) => !wanted.has(input.id)));
    const messages = taken.map((input) => input.message);
    return withWork(withMessages({ ...session, inbox }, messages), (work) => ({
      inputs: work.inputs.concat(waking),
      route: work.route ?? waking.find((input) => input.route)?.route,
      metadata: work.metadata ?? waking.find((input) => input.metadata)?.metadata,
    }));
  },

  silenced: (session, { error }) => ({
    ...session,
    inbox: inboxOf(session.inbox.inputs.map((input) => ({ ...input, wakes: false }))),
    replies: keepLast(
      session.replies,
      [{ messageIds: messageIdsOf(session.inbox.inputs), result: { error } }],
      LIMITS.rememberedReplies,
    ),
  }),

  messageAdded: (session, { message }) => {
    if (message.role === "user") return withMessages(session, [message]);
    if (message.role === "toolResult") {
      const next = withMessages(session, [message]);
      return withWork(next, (work) => ({ calls: work.calls.slice(1), callStarted: false, resumes: 0 }));
    }
    const spent = withSpending(withMessages(session, [message], tokensOf(message.usage)), message.model, message.usage);
    const next = withWork(spent, (work) => ({ steps: work.steps + 1, calls: toolCallsOf(message), resumes: 0 }));
    const text = textOf(message);
    return withRun(next, (run) => ({
      steps: run.steps + 1,
      lastText: run.phase === "active" && /\S/.test(text) ? text : run.lastText,
    }));
  },

  spent: (session, { model, usage }) => withSpending(session, model, usage),

  compacted: (session, { summary, keep }) => {
    const context = [summary, ...session.context.slice(session.context.length - keep)];
    return { ...session, context, contextTokens: estimateTokens(context) };
  },
};
