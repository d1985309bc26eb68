import type { SpawnParams } from "@herdcall/protocol";
import type { Dice } from "../sim/dice.ts";
import { makeProgram, type Program } from "../sim/program.ts";

export const MAX_DEPTH = 3;
export const MAX_CHILDREN = 5;
/** A second provider, which only some runs use. */
export const NARROW = { model: "narrow/model", maxConcurrent: 2 };
/** Users are spread evenly over these and no tenant, and use the same keys in each. */
export const TENANTS = [
  { id: "acme", weight: 3 },
  { id: "bolt", weight: 1, maxConcurrent: 3 },
];

/** What the model is to do with a task. It travels as the task's text, so that any node can carry it on. */
export interface Plan {
  readonly callMs: number;
  /** `pay` has a side effect, `look` has none, and `deploy` needs approval. */
  readonly tools: readonly ("pay" | "look" | "deploy")[];
  readonly children: readonly Plan[];
  /** A run that hangs can end only by its timeout or by a stop. */
  readonly fate: "answer" | "hang" | "fail";
  /** For how long after the task was given the provider refuses its calls. */
  readonly outageMs?: number;
  /** A runner follows this, in place of the model. */
  readonly program?: Program;
  readonly params: Partial<SpawnParams>;
}

export function makePlan(dice: Dice, depth: number): Plan {
  const some = <T>(odds: number, most: number, make: () => T): T[] =>
    Array.from({ length: dice.chance(odds) ? dice.int(1, most) : 0 }, make);
  if (depth > 0 && dice.chance(0.1)) return makeRunnersPlan(dice, depth);
  const fate = depth > 0 && dice.chance(0.06) ? dice.pick(["hang", "fail"] as const) : "answer";
  return {
    callMs: dice.chance(0.03) ? dice.int(200, 800) : dice.int(0, 40),
    tools: some(0.4, 2, () => dice.pick(["pay", "pay", "pay", "look", "look", "deploy"] as const)),
    children: some(depth < MAX_DEPTH ? 0.8 / (depth + 1) : 0, 3, () => makePlan(dice, depth + 1)),
    fate,
    ...(dice.chance(0.01) && { outageMs: dice.int(1000, 7000) }),
    params: {
      announceStep: dice.chance(0.15),
      ...((fate === "hang" || dice.chance(0.03)) && { runTimeoutSeconds: dice.int(3, 12) / 10 }),
      ...(dice.chance(0.15) && { model: NARROW.model }),
      ...(dice.chance(0.2) && { cleanup: "delete" }),
      ...(dice.chance(0.04) && { maxTokens: dice.int(100, 600) }),
    },
  };
}

function makeRunnersPlan(dice: Dice, depth: number): Plan {
  // Now and then there are more than may run at once.
  const children = (): SpawnParams[] =>
    Array.from({ length: depth < MAX_DEPTH ? dice.pick([1, 1, 2, 2, MAX_CHILDREN + 1]) : 0 }, () =>
      spawnParams("child", makePlan(dice, depth + 2)),
    );
  return {
    callMs: dice.int(0, 40),
    tools: [],
    children: [],
    fate: "answer",
    program: makeProgram(dice, { maxSleepMs: 1000, children }),
    params: dice.chance(0.2) ? { runTimeoutSeconds: dice.int(5, 20) / 10 } : {},
  };
}

export function textOfPlan(label: string, plan: Plan): string {
  return `${label} PLAN ${JSON.stringify(plan)}`;
}

export function planIn(text: string): Plan | undefined {
  const json = / PLAN (\{.*\})/.exec(text)?.[1];
  return json === undefined ? undefined : JSON.parse(json);
}

export function spawnParams(label: string, plan: Plan): SpawnParams {
  return { ...plan.params, label, agentId: plan.program ? "durable" : "main", task: textOfPlan(label, plan) };
}
