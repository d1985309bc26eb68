// Runners for the simulator and the chaos run. A program is JSON, so every call of its runner follows the same one.
import type { Child, RunnerContext } from "@herdcall/core";
import { errorMessage, type SpawnParams } from "@herdcall/protocol";
import type { Sighting, ToolCall } from "../checker/index.ts";
import type { Dice } from "./dice.ts";

export type Program = readonly Operation[];

type Operation =
  | { readonly type: "step"; readonly idempotent: boolean; readonly fails: boolean }
  | { readonly type: "spawn"; readonly children: SpawnParams[]; readonly waits: boolean; readonly until?: number }
  | { readonly type: "sleep"; readonly ms: number }
  /** Asks a person, and takes a step if they approve. */
  | { readonly type: "ask" }
  | { readonly type: "race" | "all"; readonly branches: readonly Program[] };

interface Ingredients {
  readonly maxSleepMs: number;
  /** What to spawn at once. It may be nothing. */
  children(): SpawnParams[];
}

export function makeProgram(dice: Dice, ingredients: Ingredients, mayBranch = true): Program {
  return Array.from({ length: dice.int(1, mayBranch ? 3 : 2) }, (): Operation => {
    const kinds = ["step", "step", "spawn", "spawn", "sleep", "ask"] as const;
    const type = mayBranch && dice.chance(0.35) ? dice.pick(["race", "race", "all"] as const) : dice.pick(kinds);
    switch (type) {
      case "step":
        return { type, idempotent: dice.chance(0.5), fails: dice.chance(0.2) };
      case "spawn": {
        const children = ingredients.children();
        const until = dice.chance(0.4) ? dice.int(1, 2) : undefined;
        return { type, children, waits: dice.chance(0.8), until };
      }
      case "sleep":
        return { type, ms: dice.ms(ingredients.maxSleepMs) };
      case "ask":
        return { type };
      default:
        return { type, branches: Array.from({ length: dice.int(2, 3) }, () => makeProgram(dice, ingredients, false)) };
    }
  });
}

/** The world outside a runner. */
export interface Stage {
  /** Does a step's work, and throws if it is aborted. No two tries give the same value. */
  perform(step: Pick<ToolCall, "id" | "idempotent" | "isStep" | "guardedArguments">): Promise<string>;
  see(sighting: Omit<Sighting, "at">): void;
}

/** Tells the turns of a session apart, and is the same in every call for one turn. */
export function turnOf({ tenant, sessionKey, messages }: RunnerContext): string {
  return `${tenant}/${sessionKey}/${messages.length}/${messages.at(-1)?.timestamp}`;
}

export function replyOf({ outputSchema }: RunnerContext, name: string): string {
  return outputSchema ? JSON.stringify({ id: name }) : `${name} is done.`;
}

/** Every step and child is named after its place in the program, and `name` is unique to the turn. */
export async function runProgram(run: RunnerContext, stage: Stage, name: string, program: Program): Promise<void> {
  for (const [index, operation] of program.entries()) {
    const id = `${name}.${index}`;
    const got = await runOperation(run, stage, id, operation).catch(errorMessage);
    stage.see({ id, got: JSON.stringify(got ?? null) });
  }
}

async function runOperation(run: RunnerContext, stage: Stage, id: string, operation: Operation): Promise<unknown> {
  switch (operation.type) {
    case "step": {
      const { idempotent, fails } = operation;
      const work = async (): Promise<string> => {
        const value = await stage.perform({ id, idempotent, isStep: true });
        if (fails) throw new Error(`${value} failed.`);
        return value;
      };
      return run.step(id, work, { idempotent });
    }
    case "spawn": {
      const spawns = operation.children.map((params, i) => run.spawn(`${id}.${i}`, { ...params, label: `${id}.${i}` }));
      const settled = await Promise.allSettled(spawns);
      const children = settled.flatMap((each): Child[] => (each.status === "fulfilled" ? [each.value] : []));
      if (!operation.waits) return children;
      const announces = await run.wait(children, { until: operation.until });
      const runIds = (runs: readonly { runId: string }[]): string => runs.map(({ runId }) => runId).join();
      stage.see({ id: `${id} order`, got: runIds(announces), expected: runIds(children) });
      return announces.map(({ runId, status, result }) => [runId, status, result]);
    }
    case "sleep":
      stage.see({ id, sleepsMs: operation.ms });
      return run.sleep(id, operation.ms);
    case "ask": {
      const guardedArguments = { id };
      if (!(await run.approval(id, guardedArguments))) return "denied";
      return run.step(id, () => stage.perform({ id, idempotent: false, isStep: true, guardedArguments }));
    }
    default: {
      const branches = operation.branches.map((branch, i) =>
        runProgram(run, stage, `${id}.${i}`, branch).then(() => i),
      );
      return operation.type === "race" ? Promise.race(branches) : Promise.all(branches);
    }
  }
}
