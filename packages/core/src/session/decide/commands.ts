import type { Command, Replies } from "@herdcall/protocol";
import type { Facts } from "../state/questions.ts";
import type { TurnCommand } from "./steps.ts";

/** From an actor to itself: the store now has the older answers, up to this number. */
interface AnswersStored {
  readonly type: "answersStored";
  readonly sessionId: string;
  readonly through: number;
}

export type AnyCommand = (Command | TurnCommand | AnswersStored) & { readonly facts?: Facts };

export interface AnyReplies extends Replies {
  start: { started: boolean };
  park: unknown;
  /** Where the step was stored, if that is known. */
  step: { readonly revision?: number };
  answersStored: unknown;
}
