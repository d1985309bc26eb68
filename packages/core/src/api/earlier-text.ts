// A run's final reply is stored once, in its own log. The entries that would repeat it point there instead.
import { type Announce, type Effect, type SessionKey, textOf } from "@herdcall/protocol";
import type { Revision, Store, Stored } from "../ports/index.ts";

function replyIn(stored: Stored): string | undefined {
  const events = stored.type === "entry" ? stored.entry.events : [];
  const reply = events.find((event) => event.type === "messageAdded" && event.message.role === "assistant");
  return reply?.type === "messageAdded" ? textOf(reply.message) : undefined;
}

/** The reply in the entry at this revision, for as long as the log has it. */
export async function replyAt(
  { journal }: Pick<Store, "journal">,
  key: SessionKey,
  revision: Revision,
): Promise<string | undefined> {
  for await (const stored of journal.read(key, revision - 1))
    return stored.revision === revision ? replyIn(stored) : undefined;
  return undefined;
}

/** The announce that an effect orders, with its `output`. A child's log is kept until its announce is stored. */
export async function wholeAnnounce(
  store: Pick<Store, "journal" | "announces">,
  { announce, outputAt }: Extract<Effect, { type: "announce" }>,
): Promise<Announce> {
  if (outputAt === undefined || announce.output !== "") return announce;
  const output = await replyAt(store, announce.childSessionKey, outputAt);
  if (output !== undefined) return { ...announce, output };
  return (await store.announces.get(announce.runId)) ?? { ...announce, output: announce.result };
}
