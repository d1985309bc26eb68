import { LIMITS } from "@herdcall/protocol";

interface Answer {
  readonly commandId: string;
  readonly reply: unknown;
  /** Its place among all the answers that the session has given. */
  readonly number: number;
}

/** The first answers to a session's latest commands, in buckets so that each command touches only a few. */
export interface Answers {
  readonly given: number;
  readonly buckets: readonly (readonly Answer[])[];
}

const BUCKETS = 64;

export const NO_ANSWERS: Answers = { given: 0, buckets: Array.from({ length: BUCKETS }, () => []) };

function bucketOf(commandId: string): number {
  let bucket = 0;
  for (let i = 0; i < commandId.length; i++) bucket = (bucket * 37 + commandId.charCodeAt(i)) % BUCKETS;
  return bucket;
}

function isRemembered({ given }: Answers, { number }: Answer): boolean {
  return given - number < LIMITS.rememberedCommands;
}

export function findAnswer(answers: Answers, commandId: string): Answer | undefined {
  return answers.buckets[bucketOf(commandId)]?.find(
    (answer) => answer.commandId === commandId && isRemembered(answers, answer),
  );
}

export function withAnswer(answers: Answers, commandId: string, reply: unknown): Answers {
  const given = answers.given + 1;
  const bucket = bucketOf(commandId);
  const kept = answers.buckets[bucket]?.filter((answer) => isRemembered(answers, answer)) ?? [];
  return { given, buckets: answers.buckets.with(bucket, kept.concat({ commandId, reply, number: given })) };
}
