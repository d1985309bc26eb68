import type { ContenderName, Options } from "../options.ts";

export const HOST = "127.0.0.1";
export const PARENTS = 64;
/** Delegations in flight, and also the cap on children that run at once. */
export const IN_FLIGHT = 256;

export interface Task {
  readonly id: string;
  readonly parent: string;
  readonly text: string;
}

export interface Server<Address> extends AsyncDisposable {
  /** What the worker and the client need to find it, as JSON. */
  readonly address: Address;
  readonly pids: readonly number[];
  /** Versions and durability. */
  readonly description: string;
}

/** Each method runs in a process of its own. */
export interface Contender<Address> {
  server(directory: string, options: Options): Promise<Server<Address>>;
  /** Resolves once it takes work. A parent's handler calls `consumed`, unless the client has its own way to learn of it. */
  worker(address: Address, consumed: (id: string) => void): Promise<void>;
  /** Gives the function for one delegation: it is over once the task is acknowledged and its parent has the result. */
  client(address: Address, consumed: (id: string) => Promise<void>): Promise<(task: Task) => Promise<unknown>>;
}

/** So that no process carries the code of another contender. */
export async function loadContender(name: ContenderName): Promise<Contender<unknown>> {
  return ((await import(`./${name}.ts`)) as { contender: Contender<unknown> }).contender;
}
