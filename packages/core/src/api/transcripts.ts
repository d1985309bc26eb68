import {
  type Entry,
  fileIdsOf,
  HerdcallError,
  logIdOf,
  messagesOf,
  type SessionKey,
  splitAddress,
  type Transcript,
} from "@herdcall/protocol";
import { entryOf, type Store } from "../ports/index.ts";

/** Adds an entry to the transcript of the session that a log now holds, which it may begin or end. */
export function extendTranscript(before: Transcript | undefined, entry: Entry): Transcript | undefined {
  let transcript = before;
  for (const event of entry.events) {
    if (event.type === "buried") transcript = undefined;
    else if (event.type === "opened" || !transcript) {
      const [{ key: sessionKey, tenant }, createdAt] = [splitAddress(entry.key), entry.at];
      // When the opening entry is unreadable and has no outline, the session goes by its log's id.
      const sessionId = event.type === "opened" ? event.sessionId : logIdOf(entry.key);
      transcript = { v: 1, sessionKey, ...(tenant && { tenant }), sessionId, ancestors: [], createdAt, messages: [] };
    }
    if (event.type === "runAssigned" && transcript) {
      transcript.ancestors = event.spec.ancestors.map(({ key }) => key);
      if (event.spec.batch) transcript.batch = { plan: event.spec.batch, items: [] };
    }
    if (event.type === "itemEnded") transcript?.batch?.items.push(event.item);
  }
  const fileIds = fileIdsOf(entry.events);
  if (transcript && fileIds.length > 0) (transcript.fileIds ??= []).push(...fileIds);
  transcript?.messages.push(...messagesOf(entry));
  return transcript;
}

export async function readTranscript(
  { journal, archive }: Pick<Store, "journal" | "archive">,
  key: SessionKey,
): Promise<Transcript | undefined> {
  let transcript: Transcript | undefined;
  for await (const stored of journal.read(key, 0)) {
    if (stored.type === "newer")
      throw new HerdcallError("unavailable", `${key} was written by a newer Herdcall. Upgrade this one.`);
    const entry = entryOf(stored);
    if (entry) transcript = extendTranscript(transcript, entry);
  }
  // The archive is written before the log is erased, so a transcript is always in one of them.
  return transcript ?? (await archive.load(key)).at(-1);
}
