import { openSync, readFileSync, writeSync } from "node:fs";
import type { Call, ModelCall, Sighting } from "../checker/index.ts";

type Line =
  | { n: number; call: Call }
  | { n: number; endedAt: number; usage?: ModelCall["usage"] }
  | { sighting: Sighting };

export interface LedgerContents {
  readonly calls: Call[];
  readonly sightings: Sighting[];
}

/** One process's record of its calls, and of what its runners saw. Each line is written before the call goes on, so it survives kill -9. */
export class Ledger {
  readonly #file: number;
  #calls = 0;

  constructor(path: string) {
    this.#file = openSync(path, "a");
  }

  /** Returns the function that records the call's end. */
  begin(call: Call): (usage?: ModelCall["usage"]) => void {
    const n = this.#calls++;
    this.#write({ n, call });
    return (usage) => this.#write({ n, endedAt: Date.now(), usage });
  }

  see(sighting: Sighting): void {
    this.#write({ sighting });
  }

  #write(line: Line): void {
    writeSync(this.#file, `${JSON.stringify(line)}\n`);
  }
}

/** The calls that were open when the process was killed end there. */
export function readLedger(path: string, killedAt: number | undefined): LedgerContents {
  const calls: Call[] = [];
  const sightings: Sighting[] = [];
  for (const text of readFileSync(path, "utf8").split("\n").slice(0, -1)) {
    const line = JSON.parse(text) as Line;
    if ("sighting" in line) sightings.push(line.sighting);
    else if ("call" in line)
      calls[line.n] = { ...line.call, endedAt: killedAt && Math.max(killedAt, line.call.startedAt) };
    else Object.assign(calls[line.n]!, { endedAt: line.endedAt, usage: line.usage });
  }
  return { calls, sightings };
}
