// A repeated command gets its first answer. The latest answers are in the session's state. Older ones to ids that a
// caller chose are moved to the store, so that they last a day however busy the session is.
import { hash } from "node:crypto";
import { LIMITS } from "@herdcall/protocol";

export interface Answer {
  readonly commandId: string;
  /** Tells a repeat from another command under the same id. */
  readonly digest?: string;
  readonly reply: unknown;
}

interface RecentAnswer extends Answer {
  /** Its place among all the answers that the session has given. */
  readonly number: number;
  readonly at: number;
}

export interface Answers {
  readonly given: number;
  /** Spread by a hash of the id, so that each command touches only a few. */
  readonly buckets: readonly (readonly RecentAnswer[])[];
  /** Answers up to this number are in the store, if they are to be kept. */
  readonly storedThrough: number;
  /** When the last of those expires. */
  readonly storedUntil: number;
}

const BUCKETS = 64;
/** Answers are moved to the store when this many are due, and looked for as often. */
export const ANSWERS_PER_MOVE = 500;

export const NO_ANSWERS: Answers = {
  given: 0,
  buckets: Array.from({ length: BUCKETS }, () => []),
  storedThrough: 0,
  storedUntil: 0,
};

/** Begins the id of a command whose caller gave none. Only the runtime's own retries repeat it, within seconds. */
export const AUTO_ID_PREFIX = "auto-";
export const AUTO_ID_CHARS = 20;
const AUTO_ID = new RegExp(`^${AUTO_ID_PREFIX}[a-z0-9]{${AUTO_ID_CHARS}} `);

export function isCallersId(commandId: string): boolean {
  return !AUTO_ID.test(commandId);
}

/** The same for equal values, whatever the order of their keys. */
export function digestOf(value: unknown): string {
  const sorted = JSON.stringify(value, (_, part: unknown) =>
    part?.constructor === Object
      ? Object.fromEntries(Object.entries(part).toSorted(([a], [b]) => (a < b ? -1 : 1)))
      : part,
  );
  return hash("sha256", sorted, "base64url").slice(0, 11);
}

function bucketOf(commandId: string): number {
  let bucket = 0;
  for (let i = 0; i < commandId.length; i++) bucket = (bucket * 37 + commandId.charCodeAt(i)) % BUCKETS;
  return bucket;
}

function isRecent({ given }: Answers, { number }: RecentAnswer): boolean {
  return given - number < LIMITS.rememberedCommands;
}

function awaitsStoring({ storedThrough }: Answers, { commandId, number, at }: RecentAnswer, now: number): boolean {
  return number > storedThrough && now - at < LIMITS.commandIdMs && isCallersId(commandId);
}

export function findAnswer(answers: Answers, commandId: string, now: number): Answer | undefined {
  return answers.buckets[bucketOf(commandId)]?.find(
    (answer) => answer.commandId === commandId && (isRecent(answers, answer) || awaitsStoring(answers, answer, now)),
  );
}

export function withAnswer(answers: Answers, { commandId, digest, reply }: Answer, at: number): Answers {
  const given = answers.given + 1;
  const bucket = bucketOf(commandId);
  const kept =
    answers.buckets[bucket]?.filter((each) => isRecent(answers, each) || awaitsStoring(answers, each, at)) ?? [];
  const added = { commandId, digest, reply, number: given, at };
  return { ...answers, given, buckets: answers.buckets.with(bucket, kept.concat(added)) };
}

/** The answers that stay in the state only because the store does not have them yet. */
export function answersToStore(answers: Answers, now: number): { due: Answer[]; through: number } {
  const due = answers.buckets.flat().filter((each) => !isRecent(answers, each) && awaitsStoring(answers, each, now));
  return { due, through: answers.given - LIMITS.rememberedCommands };
}
