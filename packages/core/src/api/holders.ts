import { addresses, type Holder } from "@herdcall/protocol";
import { z } from "zod";
import type { Bus } from "../ports/index.ts";
import { ASK_TIMEOUT_MS } from "./router.ts";

export const HolderQuestion = z.object({ ticket: z.string(), abort: z.boolean() });
const HolderAnswer = z.object({ running: z.boolean() });

/**
 * Asks a node whether it is working on a ticket. A node that does not answer is dead, frozen or cut off.
 * `abort` tells it that the turn is over.
 */
export async function askHolder(bus: Bus, { node, ticket }: Holder, { abort = false } = {}): Promise<boolean> {
  const response = await bus.request(addresses.holder(node), { ticket, abort }, ASK_TIMEOUT_MS);
  return response.type === "reply" && HolderAnswer.safeParse(response.body).data?.running === true;
}
