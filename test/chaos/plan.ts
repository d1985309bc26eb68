import type { SpawnParams } from "@herdcall/protocol";
import type { Dice } from "../sim/dice.ts";

export const MAX_DEPTH = 3;

/** What the model is to do with a task. It travels as the task's text, so that any node can carry it on. */
export interface Plan {
  readonly callMs: number;
  /** `pay` has a side effect, and `look` has none. */
  readonly tools: readonly ("pay" | "look")[];
  readonly children: readonly Plan[];
  /** A run that hangs can end only by its timeout or by a stop. */
  readonly fate: "answer" | "hang" | "fail";
  readonly params: Partial<SpawnParams>;
}

export function makePlan(dice: Dice, depth: number): Plan {
  const some = <T>(odds: number, most: number, make: () => T): T[] =>
    Array.from({ length: dice.chance(odds) ? dice.int(1, most) : 0 }, make);
  const fate = depth > 0 && dice.chance(0.06) ? dice.pick(["hang", "fail"] as const) : "answer";
  return {
    callMs: dice.chance(0.03) ? dice.int(200, 800) : dice.int(0, 40),
    tools: some(0.4, 2, () => dice.pick(["pay", "pay", "look"] as const)),
    children: some(depth < MAX_DEPTH ? 0.8 / (depth + 1) : 0, 3, () => makePlan(dice, depth + 1)),
    fate,
    params: {
      announceStep: dice.chance(0.15),
      ...((fate === "hang" || dice.chance(0.03)) && { runTimeoutSeconds: dice.int(3, 12) / 10 }),
      ...(dice.chance(0.2) && { cleanup: "delete" }),
      ...(dice.chance(0.04) && { maxTokens: dice.int(100, 600) }),
    },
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
  return { ...plan.params, label, task: textOfPlan(label, plan) };
}
