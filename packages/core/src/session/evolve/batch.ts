import type { Items, OpenSession } from "../state/session.ts";
import { type Evolvers, withRun } from "./common.ts";

function withItems(session: OpenSession, change: (items: Items) => Partial<Items>): OpenSession {
  return withRun(session, ({ items }) => ({ items: { ...items, ...change(items) } }));
}

export const batch: Evolvers<"itemsAsked" | "itemsArrived" | "itemEnded"> = {
  itemsAsked: (session) => withItems(session, () => ({ isAsking: true })),

  itemsArrived: (session) => withItems(session, () => ({ isAsking: false })),

  itemEnded: (session, { item, stopped }) => {
    const count = stopped ? "stopped" : item.status === "success" ? "succeeded" : "failed";
    // What the item spent is in the batch's `descendants` from now on.
    const uncharged = withRun(session, ({ charges }) => ({
      charges: Object.fromEntries(Object.entries(charges).filter(([, charge]) => charge.item !== item.runId)),
    }));
    return withItems(uncharged, (items) => ({ [count]: items[count] + 1 }));
  },
};
