import type { Bus } from "./bus.ts";
import type { Journal } from "./journal.ts";
import type { Announces, Archive } from "./records.ts";

export * from "./agent.ts";
export type * from "./bus.ts";
export * from "./journal.ts";
export type * from "./records.ts";
export type * from "./system.ts";
export type * from "./tickets.ts";

/** What every process needs to reach sessions, be it a node or a client. */
export interface Store {
  readonly journal: Journal;
  readonly bus: Bus;
  readonly announces: Announces;
  readonly archive: Archive;
}
