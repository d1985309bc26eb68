import { type Input, LIMITS } from "@herdcall/protocol";

/** What waits for the model's next step. The counts spare every command a pass over the inputs. */
export interface Inbox {
  readonly inputs: readonly Input[];
  readonly waking: number;
  readonly quietAnnounces: number;
}

function isQuietAnnounce(input: Input): boolean {
  return !input.wakes && input.message.kind === "announce";
}

export function inboxOf(inputs: readonly Input[]): Inbox {
  const waking = inputs.filter((input) => input.wakes).length;
  return { inputs, waking, quietAnnounces: inputs.filter(isQuietAnnounce).length };
}

export const EMPTY_INBOX: Inbox = inboxOf([]);

export function withInput({ inputs, waking, quietAnnounces }: Inbox, input: Input): Inbox {
  const all = inputs.concat(input);
  if (!isQuietAnnounce(input)) return { inputs: all, waking: waking + Number(input.wakes), quietAnnounces };
  if (quietAnnounces < LIMITS.quietAnnounces) return { inputs: all, waking, quietAnnounces: quietAnnounces + 1 };
  // A root that only ever spawns would otherwise gather announces for ever. The transcript keeps them all.
  all.splice(all.findIndex(isQuietAnnounce), 1);
  return { inputs: all, waking, quietAnnounces };
}

export function messageIdsOf(inputs: readonly Input[]): string[] {
  return inputs.filter((input) => input.wakes && input.message.kind !== "announce").map((input) => input.id);
}
