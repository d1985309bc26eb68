import { openSync, readFileSync, writeSync } from "node:fs";
import type { Call, ModelCall } from "../checker/index.ts";

type Line = { n: number; call: Call } | { n: number; endedAt: number; usage?: ModelCall["usage"] };

/** One process's record of its model and tool calls. Each line is written before the call goes on, so it survives kill -9. */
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

  #write(line: Line): void {
    writeSync(this.#file, `${JSON.stringify(line)}\n`);
  }
}

/** The calls that were open when the process was killed end there. */
export function readLedger(path: string, killedAt: number | undefined): Call[] {
  const calls: Call[] = [];
  for (const text of readFileSync(path, "utf8").split("\n").slice(0, -1)) {
    const { n, ...line } = JSON.parse(text) as Line;
    if ("call" in line) calls[n] = { ...line.call, endedAt: killedAt && Math.max(killedAt, line.call.startedAt) };
    else Object.assign(calls[n]!, line);
  }
  return calls;
}
